"""Score a crop's calendar on dated series, or fit one to weights that have none."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from ripeness import checkpoints
from ripeness.data.staged import Item, read_staged
from ripeness.errors import InputError
from ripeness.ripening.calendar import Calendar, no_calendar
from ripeness.ripening.calendar_fit import (
    FEWEST_FRUITS,
    Readings,
    Wait,
    dated_series,
    fit_calendar,
    ripe_stages,
    score_forecast,
    waits_until,
)
from ripeness.ripening.methods.registry import crop_of
from ripeness.ripening.ripener import age_all


def add_calendar(crop: str | Path, data: Path) -> Calendar:
    """Fit a calendar to the training and validation fruit, and save it in the crop's config.json."""
    folder = checkpoints.find(crop)
    staged = read_staged(data, crop_of(folder).stages)
    calendar = fit_calendar(staged, {}) and fit_calendar(staged, _read(folder, staged.val))
    if not calendar:
        raise InputError(
            f"A calendar needs dated photos of {FEWEST_FRUITS} or more fruits, each until it is ripe."
        )
    config = checkpoints.read_config(folder)
    config.model["calendar"] = calendar.model_dump()
    checkpoints.write_config(folder, config)
    return calendar


def evaluate_calendar(crop: str | Path, data: Path, split: str = "test") -> dict[str, Any]:
    """Over each photo before the event, beside a constant guess: that storage's median in training."""
    folder = checkpoints.find(crop)
    config = crop_of(folder)
    if not config.calendar:
        raise InputError(no_calendar(config.crop))
    staged = read_staged(data, config.stages)
    items = {"val": staged.val, "test": staged.test}.get(split, [])
    if not (fruits := dated_series(items)):
        raise InputError(f"{data} has no dated series in '{split}'. The split is val or test.")
    readings = _read(folder, items)
    scores: dict[str, Any] = {"fruits": len(fruits), "photos": len(readings)}
    for event, (name, stage) in enumerate(zip(("ripe", "overripe"), ripe_stages(config.stages), strict=True)):
        if stage:
            waits, usual = waits_until(stage, fruits), waits_until(stage, dated_series(staged.train))
            scores[f"until_{name}"] = _by_storage(config.calendar, event, waits, usual, readings)
    pairs = [(a.path, b.path) for s in fruits for a, b in pairwise(s) if a.calendar_day != b.calendar_day]
    back = [readings[later] < readings[first] for first, later in pairs if {first, later} <= readings.keys()]
    return scores | {"less_ripe_than_the_day_before": round(float(np.mean(back)), 3) if back else None}


def _by_storage(
    calendar: Calendar, event: int, waits: list[Wait], usual: list[Wait], readings: Readings
) -> dict[str, Any]:
    def storage(wait: Wait) -> str:
        return "unstated" if wait.celsius is None else f"{wait.celsius:.0f} C"

    names = sorted(set(map(storage, waits)))
    past = {name: [wait.days for wait in usual if wait.ended and storage(wait) == name] for name in names}
    guess = {name: np.median(days) for name, days in past.items() if days}
    rows = {}
    for name in ("all", *names):
        own = [wait for wait in waits if name in ("all", storage(wait))]
        if score := score_forecast(calendar, event, own, readings):
            misses = [abs(w.days - guess[storage(w)]) for w in own if w.ended and storage(w) in guess]
            rows[name] = score.model_dump() | {
                "constant_guess_error": round(float(np.mean(misses)), 2) if misses else None,
                "censored_photos": sum(not wait.ended for wait in own),
            }
    return rows


def _read(folder: Path, items: Sequence[Item]) -> Readings:
    """Just as `age` reads a user's photos."""
    ages = age_all([item.path for item in items], folder, insist=True)
    bar = tqdm(ages, "Reading photos", len(items), leave=False, disable=None)
    return {Path(age.file): age.growth_day for age in bar if not age.error}
