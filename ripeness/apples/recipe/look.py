"""`python -m ripeness.apples.recipe.look DATA OUT` trains the second look."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
import typer
from scipy.optimize import minimize
from torch import Tensor, nn

from ripeness import checkpoints
from ripeness.apples import names
from ripeness.apples.look.networks import LookNetwork, lesion_features
from ripeness.apples.look.second_look import Look
from ripeness.apples.recipe.look_outliner import train_outliner
from ripeness.apples.recipe.look_set import LookSet, look_set
from ripeness.apples.sighting import FAINT, first_odds, logit
from ripeness.nn.probe import LinearProbe
from ripeness.training.devices import keep_freed_memory

CLASSES = [*names.GRADES, names.OTHER]
FOLDS = 5


def main(data: Path, out: Path, steps: int = 1500) -> None:
    """Write OUT/checkpoint from DATA's apples/ and produce/. OUT also keeps the crops' features."""
    if (out / "checkpoint").exists():
        raise typer.BadParameter(f"{out} already holds a checkpoint. Choose a new folder.")
    keep_freed_memory()
    train, val = (look_set(data, split, out) for split in ("train", "val"))
    torch.manual_seed(0)
    network = LookNetwork()
    train_outliner(network.outliner, train, steps)
    # Every ssda apple has a blemish and a black ground, so a head would learn the ground.
    grades = np.array([CLASSES.index(grade) if grade else -1 for grade in train.grades])
    rows = np.flatnonzero((grades >= 0) & (train.sources != "ssda"))
    _fit(network.grade, torch.from_numpy(train.summaries[rows]), grades[rows], [1, 1, 1, 1], 0.01)
    rows = np.flatnonzero(((decayed := _decayed(train)) >= 0) & (train.sources != "ssda"))
    with torch.no_grad():
        lesions = [lesion_features(network.outliner(*seen[:2]), *seen[1:]) for seen in _inputs(train, rows)]
    _fit(network.decay, torch.cat(lesions), decayed[rows], [1, 1.5], 0.03)

    with torch.no_grad():
        outputs = (network(*seen) for seen in _inputs(val, range(len(val.names))))
        looks = [Look.of(*(logits[0].numpy() for logits in output)) for output in outputs]
    weights, scores = _weigh(val, looks)
    said, truth = np.array([look.decay > 0.5 for look in looks]), _decayed(val)
    scores |= {"decay_found": said[truth == 1].mean(), "blemishes_called_decay": said[truth == 0].mean()}
    print(json.dumps(scores := {name: round(float(value), 4) for name, value in scores.items()}))
    record = {"data": "apples", "steps": steps, "crops": len(train.names), "validation": scores}
    config = checkpoints.Config(task="second-look", model={"weights": weights}, training=[record])
    checkpoints.save(out / "checkpoint", config, network, "# apple-second-look\n")


def _inputs(data: LookSet, rows: Iterable[int]) -> Iterator[list[Tensor]]:
    for row in rows:
        yield [torch.from_numpy(part[[row]]).float() for part in (data.pixels, data.patches, data.summaries)]


def _fit(
    head: nn.Linear, features: Tensor, labels: np.ndarray, class_weights: list[float], penalty: float
) -> None:
    probe = LinearProbe(features, torch.from_numpy(labels), torch.tensor(class_weights).float(), penalty)
    weight = probe.weight / probe.spread
    head.load_state_dict({"weight": weight, "bias": probe.bias - weight @ probe.mean})


def _decayed(data: LookSet) -> np.ndarray:
    """1 for rot, 0 for a blemish, -1 if unknown. Some sound apples get 0, so a false defect is no decay."""
    listed = {
        key: text.split()
        for key, text in json.loads(Path(__file__).with_name("decay.json").read_text()).items()
    }
    labels = np.full(len(data.names), -1)
    for row, (name, source) in enumerate(zip(data.names, data.sources, strict=True)):
        own = name.removeprefix("rf100_")
        if source == "rf100" and data.grades[row] == names.DEFECTIVE and own not in listed["unclear"]:
            labels[row] = own in listed["decay"]
        elif source == "rot":
            labels[row] = "SCAB" not in name
        elif source == "ssda" or (source in ("bin", "sound") and row % 4 == 0):
            labels[row] = 0
    return labels


def _weigh(val: LookSet, looks: list[Look]) -> tuple[list[float], dict[str, Any]]:
    """Logistic regression on validation, since the networks know their training crops too well.

    Its scores are cross-validated.
    """
    apples = np.flatnonzero(val.grades != names.OTHER)
    grader = [logit(chances[2] / chances[:3].sum()) for chances in val.chances[apples]]
    excess = (val.strongest[apples] - FAINT).clip(0)
    evidence = np.array([looks[n].evidence(*each) for n, *each in zip(apples, grader, excess, strict=True)])
    pinpoint = val.sources[apples] == "ssda"
    signs = np.where(pinpoint | (val.grades[apples] == names.DEFECTIVE), 1, -1)

    def fitted(rows: np.ndarray) -> np.ndarray:
        def loss(weights: np.ndarray) -> float:
            errors = np.logaddexp(0, -signs * (evidence @ weights)) * np.where(pinpoint, 0.5, 1)
            return errors[rows].sum() + 0.5 * np.square(weights * evidence.std(0)).sum()

        return minimize(loss, np.zeros(evidence.shape[1])).x

    folds, after = np.arange(len(apples)) // 4 % FOLDS, np.zeros(len(apples))
    for fold in range(FOLDS):
        after[folds == fold] = evidence[folds == fold] @ fitted(folds != fold)
    before = np.array([first_odds(*each) for each in zip(grader, excess, strict=True)])
    scores = {}
    for name, odds in (("without", before), ("with", after)):
        scores[f"damage_accuracy_{name}"] = (signs * odds > 0).mean()
        scores[f"damage_log_loss_{name}"] = np.logaddexp(0, -signs * odds).mean()
    return fitted(folds >= 0).round(3).tolist(), scores


if __name__ == "__main__":
    typer.run(main)
