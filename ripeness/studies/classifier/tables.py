"""A classifier study's tables and method, as text."""

from typing import Any

from ripeness.ripening.methods.registry import METHODS
from ripeness.studies.classifier.options import ALL
from ripeness.studies.classifier.scores import FULL, ROWS
from ripeness.studies.results import Results
from ripeness.studies.table import Table, percent

BY_STAGE = {"precision": "Precision", "recall": "Recall", "f1": "F1"}
MATTE = (
    "All generators cut fruit out with the matte, and RipenessGAN's day estimator starts from its backbone. "
    "It learned outlines from training photos of some shipped crops, without their stages."
)


def rows_of(findings: dict[str, Any]) -> dict[str, Any]:
    """By the name that is shown."""
    return {name: findings["rows"][key] for key, name in ROWS.items() if key in findings["rows"]}


def summary(findings: dict[str, Any]) -> Table:
    rows = []
    for name, row in rows_of(findings).items():
        scores = (percent(**row[score]) for score in ("balanced_accuracy", "accuracy"))
        rows.append([name, *scores, f"{sum(row.get('images', [])):,}"])
    keys = [key for key in ROWS if key in findings["rows"]]
    rivals = (key for key in keys if key != FULL)
    best = max(rivals, key=lambda key: findings["rows"][key]["balanced_accuracy"]["mean"])
    header = ["Trained on", "Balanced accuracy, %", "Accuracy, %", "Generated images"]
    return Table(header, rows, {(keys.index(best), 1)})


def by_stage(findings: dict[str, Any], score: str) -> Table:
    scores = {name: row[score] for name, row in rows_of(findings).items()}
    rows = [[name, *map(percent, own["mean"], own["spread"])] for name, own in scores.items()]
    return Table([f"{BY_STAGE[score]}, %", *findings["stages"]], rows)


def method(found: Results) -> str:
    findings, photos = found.findings, found.findings["photos"]
    trained = " / ".join(f"{count:,}" for count in photos["train"])
    methods = [key for key in ALL if key in findings["rows"]]
    generators = [f"{METHODS[key].label}: {_weights(findings['rows'][key]['generator'])}." for key in methods]
    return " ".join(
        [
            f"Data: {found.data}, with {trained} training photos by stage, {sum(photos['val']):,} for "
            f"validation and {sum(photos['test']):,} for the test.",
            *([] if findings["own_splits"] else ["The missing splits were held out of the training photos."]),
            f"The classifier is a linear layer on a frozen ImageNet ResNet-18 at {findings['side']} px, with "
            "crops, flips and brightness changes throughout. Each row's strength and penalty are chosen on "
            f"validation. Figures are the mean and standard deviation of {findings['seeds']} classifier "
            "seeds, which share their photos and generated images.",
            *generators,
            *([MATTE] if findings["keep"] and generators else []),
            f"Measured on {found.hardware}.",
        ]
    )


def _weights(generator: dict[str, Any]) -> str:
    budget = f"{generator['steps']:,} steps, {generator['minutes']:.3g} minutes"
    if generator["weights"]:
        return f"the weights '{generator['weights']}' ({budget})"
    return f"trained on these photos alone ({budget} of processor time)"
