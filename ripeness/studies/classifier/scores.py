"""A classifier study's scores, and what they say in words. No torch here: the pages read this."""

from typing import Any

import numpy as np

from ripeness.ripening.methods.registry import METHODS
from ripeness.studies.classifier.options import ALL

ORIGINAL, FULL, MATCHED = "original", "full", "matched"
RIVALS = {ORIGINAL: "Original data", "oversampling": "Oversampling", "weights": "Class weights"}
ROWS = {
    **RIVALS,
    **{method: f"+ {METHODS[method].label}" for method in ALL},
    MATCHED: "+ RipenessGAN, as few as DDPM",
    FULL: "All the real data",
}
RESAMPLES = 2000


def score(truth: np.ndarray, answers: np.ndarray, stages: int) -> dict[str, Any]:
    """Each score's mean and standard deviation over the seeds, from seeds x photos answers."""
    confusion = np.stack([np.bincount(truth * stages + row, minlength=stages**2) for row in answers])
    confusion = confusion.reshape(-1, stages, stages)
    right, real, said = confusion.diagonal(0, 1, 2), confusion.sum(2), confusion.sum(1)
    by_seed = {
        "balanced_accuracy": (right / real).mean(1),
        "accuracy": right.sum(1) / len(truth),
        "precision": right / said.clip(1),
        "recall": right / real,
        "f1": 2 * right / (real + said),
        "confusion": confusion,  # a row for each true stage
    }
    return {
        name: {"mean": values.mean(0).round(4).tolist(), "spread": values.std(0, ddof=1).round(4).tolist()}
        for name, values in by_seed.items()
    }


def gain_interval(truth: np.ndarray, fruits: list[str], ours: np.ndarray, theirs: np.ndarray) -> list[float]:
    """The middle 95% of the gain in balanced accuracy, when the test fruits are drawn again."""
    group = np.unique(fruits, return_inverse=True)[1]
    gains, photos = np.zeros((2, group.max() + 1, truth.max() + 1))
    np.add.at(gains, (group, truth), (ours == truth).mean(0) - (theirs == truth).mean(0))
    np.add.at(photos, (group, truth), 1)
    counts = np.random.default_rng(0).multinomial(len(gains), np.full(len(gains), 1 / len(gains)), RESAMPLES)
    drawn = ((counts @ gains) / (counts @ photos).clip(1)).mean(1)
    return np.percentile(drawn, [2.5, 97.5]).round(4).tolist()


def best_rival(rows: dict[str, Any]) -> str:
    """The best row without a generator."""
    return max(RIVALS, key=lambda key: rows[key]["balanced_accuracy"]["mean"])


def verdicts(findings: dict[str, Any]) -> list[str]:
    """For each generator, whether its images beat the best that can be done without any."""
    rows = findings["rows"]
    rival = best_rival(rows)
    means = {key: 100 * row["balanced_accuracy"]["mean"] for key, row in rows.items()}
    lines = []
    for key in sorted(rows.keys() & METHODS.keys(), key=lambda key: -means[key]):
        gain, (low, high) = means[key] - means[rival], rows[key]["gain_interval"]
        spread = 100 * max(rows[each]["balanced_accuracy"]["spread"] for each in (key, rival))
        if high < 0:
            verb = "do not help here, and do harm"
        elif gain <= spread:
            verb = "do not help here"
        else:
            verb = "help here" if low > 0 else "may help, but this test set is too small to be sure"
        line = (
            f"{METHODS[key].label} images {verb}: {gain:+.1f} points of balanced accuracy against "
            f"{RIVALS[rival].lower()}, with a spread of {spread:.1f} between seeds "
            f"(95% interval over the test fruits: {100 * low:+.1f} to {100 * high:+.1f})."
        )
        if FULL in rows and gain > spread and means[FULL] > means[ORIGINAL]:
            closed = (means[key] - means[ORIGINAL]) / (means[FULL] - means[ORIGINAL])
            line += f" They close {closed:.0%} of the gap from the scarce data to all of it."
        lines.append(line)
    return lines
