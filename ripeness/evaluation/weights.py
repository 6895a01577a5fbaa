"""`ripeness.evaluate`: the scores that suit any weights."""

from pathlib import Path
from typing import Any

from ripeness import checkpoints
from ripeness.apples.config import SHIPPED_WEIGHTS
from ripeness.apples.inspector import Inspector
from ripeness.data.staged import read_staged
from ripeness.errors import InputError
from ripeness.evaluation.apples import evaluate_apples
from ripeness.evaluation.calendar import evaluate_calendar
from ripeness.evaluation.ripening import evaluate_ripening
from ripeness.ripening.calendar_fit import dated_series
from ripeness.ripening.methods.registry import TASK_OF, crop_of


def evaluate(
    weights: str | Path, data: str | Path, split: str = "test", *, networks: bool = True
) -> dict[str, Any]:
    """Score a crop or an apple model on the `val` or `test` photos, as `ripeness evaluate` does.

    A crop's scores include its `calendar`, if it has one and the photos are dated. `networks=False` leaves
    out LPIPS and FID, which download VGG-16 and Inception-v3.
    """
    folder, data = checkpoints.find(weights), Path(data)
    task = checkpoints.read_config(folder).task
    if task in SHIPPED_WEIGHTS:
        return evaluate_apples(Inspector(**{task: folder}), data, split)
    if task not in TASK_OF.values():
        raise InputError(f"{folder} holds '{task}' weights, which neither ripen nor grade.")
    scores = evaluate_ripening(folder, data, split, networks=networks)
    crop = crop_of(folder)
    if crop.calendar and dated_series(getattr(read_staged(data, crop.stages), split)):
        scores["calendar"] = evaluate_calendar(folder, data, split)
    return scores
