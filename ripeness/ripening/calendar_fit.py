"""Fit a crop's calendar to dated series, and measure a calendar on others.

The estimator has seen the training fruit, so it reads them too well. The tables therefore come from their
labelled growth days, blurred by the errors that the estimator made on validation fruit.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.optimize import isotonic_regression

from ripeness.data.staged import Item, StagedSet
from ripeness.days import LAST_DAY
from ripeness.ripening.calendar import KNOTS, Calendar, Range, Score, Storage

FEWEST_FRUITS = 3  # that must reach a stage in a storage
FEWEST_PHOTOS = 30  # on which the ranges' width is set
TAILS = np.arange(0.15, 0.01, -0.01)  # the share left out at each end of a range, narrowest first
BANDWIDTH = 2.0  # growth days
SAME_STORAGE = 2.0  # degrees
_OVERRIPE = re.compile(r"over|rott|\brot\b|spoil|senesc|decay|mou?ld|past|spotted|shrivel|wrinkl", re.I)
_RIPE = re.compile(r"\b(ripe|ripened|ready)\b", re.I)
_NOT_YET = re.compile(
    r"\b(un|under|not|non|half|semi|pre|partly|partial(ly)?|near(ly)?|almost|white)\b", re.I
)
Readings = Mapping[Path, float]  # the estimator's growth day for each photo


@dataclass(frozen=True)
class Wait:
    """From one photo to its fruit's first photo in a stage, or to its last if it never got there."""

    item: Item
    celsius: float | None
    days: float
    ended: bool  # False: the wait is censored, and was longer than `days`


def ripe_stages(names: Sequence[str]) -> tuple[int, int | None]:
    """The first ripe and first overripe stage, by name. If none is called ripe, the last sound one is."""
    words = [re.sub(r"[\W_]+", " ", name) for name in names]
    overripe = next((stage for stage in range(2, len(words)) if _OVERRIPE.search(words[stage])), None)
    sound = range(1, overripe or len(words))
    return next(
        (s for s in sound if _RIPE.search(words[s]) and not _NOT_YET.search(words[s])), sound[-1]
    ), overripe


def dated_series(items: Sequence[Item]) -> list[list[Item]]:
    """Each fruit's photos in order, if they are of several days."""
    fruits = defaultdict(list)
    for item in items:
        if item.fruit and item.calendar_day is not None and item.growth_day is not None:
            fruits[item.fruit].append(item)
    ordered = (sorted(series, key=_day) for series in fruits.values())
    return [series for series in ordered if _day(series[-1]) > _day(series[0])]


def waits_until(stage: int, fruits: list[list[Item]]) -> list[Wait]:
    """One for each photo taken before its fruit reached the stage."""
    waits = []
    for series in fruits:
        end, celsius = next((item for item in series if item.stage >= stage), series[-1]), _celsius(series)
        before = (item for item in series if _day(item) < _day(end))
        waits += [Wait(item, celsius, _day(end) - _day(item), end.stage >= stage) for item in before]
    return waits


def fit_calendar(staged: StagedSet, readings: Readings) -> Calendar | None:
    """From the training fruit, and `readings` of validation photos. None without enough dated series."""
    ripe, overripe = ripe_stages(staged.stages)
    storages = {
        celsius: fruits
        for celsius, fruits in _by_storage(dated_series(staged.train)).items()
        if _reached(ripe, fruits)
    }
    if not storages:
        return None
    if overripe and not all(_reached(overripe, fruits) for fruits in storages.values()):
        overripe = None
    held_out = dated_series(staged.val) if staged.val != staged.train else []
    blur = _blur(
        [(item.growth_day, readings[item.path]) for s in held_out for item in s if item.path in readings]
    )
    stages = [stage for stage in (ripe, overripe) if stage]
    curves = [
        [_survival(waits_until(stage, fruits), blur) for fruits in storages.values()] for stage in stages
    ]
    elapsed = [_elapsed(fruits) for fruits in storages.values()]
    starts = [LAST_DAY * stage / len(staged.stages) for stage in stages]

    def with_tails(tails: list[float]) -> Calendar:
        tables = [[_table(*curve, tail) for curve in own] for own, tail in zip(curves, tails, strict=True)]
        fitted = [
            Storage(celsius=celsius, elapsed=clock, to_ripe=own[0], to_overripe=own[1] if overripe else None)
            for celsius, clock, *own in zip(storages, elapsed, *tables, strict=True)
        ]
        return Calendar(
            storages=fitted,
            stages=[staged.stages[stage] for stage in stages],
            ripe_from=starts[0],
            overripe_from=starts[1] if overripe else None,
        )

    tails, scores = [0.1] * len(stages), []
    for event, stage in enumerate(stages):
        waits = waits_until(stage, held_out)
        score = score_forecast(with_tails(tails), event, waits, readings)
        if score and score.photos >= FEWEST_PHOTOS:
            for tails[event] in TAILS:
                score = score_forecast(with_tails(tails), event, waits, readings)
                if score and score.coverage >= 0.8:
                    break
        scores.append(score)
    return with_tails(tails).model_copy(
        update=dict(zip(("ripe_score", "overripe_score"), scores, strict=False))
    )


def score_forecast(calendar: Calendar, event: int, waits: list[Wait], readings: Readings) -> Score | None:
    """`event` is 0 for ripe and 1 for overripe. Only waits that ended have a true value."""
    ranges: list[Range] = []
    truths = []
    for wait in waits:
        celsius = wait.celsius if calendar.temperatures else None
        known = wait.ended and wait.item.path in readings and calendar.answers(celsius)
        if known and (days := calendar.forecast(readings[wait.item.path], celsius)[event]):
            ranges.append(days)
            truths.append(wait.days)
    if not truths:
        return None
    low, likely, high = np.array(ranges).T
    error, covered = np.abs(likely - truths).mean(), ((low <= truths) & (truths <= high)).mean()
    return Score(mean_error=round(error, 2), coverage=round(covered, 3), photos=len(truths))


def _day(item: Item) -> float:
    return item.calendar_day or 0.0


def _celsius(series: list[Item]) -> float | None:
    stated = [item.celsius for item in series if item.celsius is not None]
    return float(np.mean(stated)) if stated else None


def _reached(stage: int, fruits: list[list[Item]]) -> bool:
    return len({wait.item.fruit for wait in waits_until(stage, fruits) if wait.ended}) >= FEWEST_FRUITS


def _by_storage(fruits: list[list[Item]]) -> dict[float | None, list[list[Item]]]:
    """Coldest first. Fruit of no stated temperature counts only if none has one."""
    stated = [(celsius, series) for series in fruits if (celsius := _celsius(series)) is not None]
    groups: list[list[tuple[float, list[Item]]]] = []
    for celsius, series in sorted(stated, key=lambda pair: pair[0]):
        if not groups or celsius > groups[-1][0][0] + SAME_STORAGE:
            groups.append([])
        groups[-1].append((celsius, series))
    storages: dict[float | None, list[list[Item]]] = {
        round(float(np.mean([celsius for celsius, _ in group])), 1): [series for _, series in group]
        for group in groups
    }
    return storages or {None: fruits}


def _blur(pairs: list[tuple[float | None, float]]) -> Callable[[np.ndarray], np.ndarray]:
    """From (labelled, read) growth days: the weight with which labelled days are read as each knot."""
    # With nothing held out, take errors as large as the shipped crops'.
    labelled, read = np.array(
        pairs or [(day, day + miss) for day in KNOTS for miss in (-6, -2, 2, 6)], float
    ).T
    grid = np.arange(LAST_DAY + 1.0)
    alike = _near(grid, labelled, 2 * BANDWIDTH)
    as_read = (grid[:, None] + read - labelled).clip(0, LAST_DAY)
    weights = np.array(
        [_near(KNOTS, row, BANDWIDTH) @ w / w.sum() for row, w in zip(as_read, alike, strict=True)]
    )
    return lambda days: weights[days.round().astype(int).clip(0, LAST_DAY)].T


def _near(places: np.ndarray, days: np.ndarray, bandwidth: float) -> np.ndarray:
    """A weight for each day, at each place. It never reaches 0, so the nearest days always speak."""
    return np.exp(-0.5 * ((places[:, None] - days) / bandwidth) ** 2) + 1e-200


def _survival(waits: list[Wait], blur: Callable[[np.ndarray], np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Kaplan-Meier at each knot: the lengths of wait, and the share still waiting after each."""
    weights = blur(np.array([wait.item.growth_day for wait in waits]))
    lengths, length = np.unique([round(wait.days, 1) for wait in waits], return_inverse=True)
    ended = np.array([wait.ended for wait in waits])
    leaving, ending = (np.array([np.bincount(length, row) for row in w]) for w in (weights, weights * ended))
    return lengths, np.cumprod(1 - ending / np.cumsum(leaving[:, ::-1], 1)[:, ::-1], 1)


def _table(lengths: np.ndarray, waiting: np.ndarray, tail: float) -> list[Range]:
    """Low, likely and high at each knot. Riper fruit never has longer to wait."""
    places = ((waiting > share).sum(1).clip(max=len(lengths) - 1) for share in (1 - tail, 0.5, tail))
    columns = [isotonic_regression(lengths[place], increasing=False).x.round(2).tolist() for place in places]
    return list(zip(*columns, strict=True))


def _elapsed(fruits: list[list[Item]]) -> list[float]:
    """The usual calendar days from growth day 0 to each knot, by the pace between one photo and the next."""
    steps = [(a.growth_day, b.growth_day, _day(b) - _day(a)) for s in fruits for a, b in pairwise(s)]
    first, second, days = np.array(steps, float).T
    near = _near(KNOTS[1:] - KNOTS[1] / 2, (first + second) / 2, 2 * BANDWIDTH)
    pace = (near @ days) / (near @ np.maximum(abs(second - first), 0.1))
    return np.append(0, np.cumsum(pace * np.diff(KNOTS))).clip(max=3650).round(2).tolist()
