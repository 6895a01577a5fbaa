"""Which growth days each of a data set's classes stands for, under one crop's weights."""

import shlex
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import combinations, islice, pairwise
from pathlib import Path

import numpy as np

from ripeness.balance.draws import Span
from ripeness.data import order
from ripeness.data.splits import shuffled
from ripeness.data.staged import stage_labels
from ripeness.data.survey import Survey
from ripeness.days import LAST_DAY
from ripeness.errors import InputError
from ripeness.ripening.options import Crop
from ripeness.words import none_found

Aging = Callable[[Path], float | None]  # a photo's estimated day, or None if it shows no such fruit
CHECKED, MEASURED = 12, 24  # photos of a class, to check its crop and order, and to place it
NOISE = 14  # days by which one photo may look riper than one of the next stage


def stage_order(
    survey: Survey, stages: list[str] | None, crop: Crop, aging: Aging | None = None
) -> list[str]:
    """The classes to fill, least ripe first. The weights settle the order of names that they know."""
    named = _positions(order.names_of(survey.labels), crop)
    if named and not stages:
        stages = [label for _, label in sorted(zip(named, survey.labels, strict=True))]
    if aging and not stages and len(survey.labels) > 1 and not order.known_order(survey):
        # Only suggested: classes with such names may be varieties or grades, and not stages at all.
        guess = _by_estimated_day(survey, crop, aging)
        cause = "The stages' names do not give their order. By estimated day it is"
        raise InputError(
            f"{cause}: --stages {shlex.quote(','.join(guess))}",
            on_page=f"{cause} {', '.join(guess)}. If that is right, type it under Stage order.",
        )
    return stage_labels(survey, stages)


def find_spans(
    photos: dict[str, list[Path]], crop: Crop, aging: Aging, check_order: bool = True
) -> list[Span]:
    """By name, by order if there are as many classes as stages, or else by how old their fruit looks."""
    count, names = len(crop.stages), list(photos)
    stages = _positions(names, crop) or (range(count) if len(names) == count else None)
    seen = [_days(name, own, CHECKED if stages else MEASURED, crop, aging) for name, own in photos.items()]
    if check_order:
        _check_order(dict(zip(names, seen, strict=True)))
    if stages:
        if list(stages) != sorted(stages):
            raise InputError(
                f"The {crop.crop} weights have these stages in the order {', '.join(crop.stages)}."
            )
        return [(LAST_DAY * stage / count, LAST_DAY * (stage + 1) / count) for stage in stages]
    middles = [float(np.median(days)) for days in seen]
    for (name, day), (later, later_day) in pairwise(zip(names, middles, strict=True)):
        if later_day < day + 4:
            raise InputError(
                f"To the {crop.crop} weights, '{later}' looks no riper than '{name}'. Check the order, "
                "leave one of them out of the stages, or train weights on this data set."
            )
    borders = [0, *((a + b) / 2 for a, b in pairwise(middles)), LAST_DAY]
    return [
        (max(low, min(days[0], middle - 2)), min(high, max(days[-1], middle + 2)))
        for days, middle, (low, high) in zip(seen, middles, pairwise(borders), strict=True)
    ]


def _by_estimated_day(survey: Survey, crop: Crop, aging: Aging) -> list[str]:
    """The names of the classes that show this crop, least ripe first."""
    seen, refusals = {}, []
    for label, name in zip(survey.labels, order.names_of(survey.labels), strict=True):
        photos = [entry.path for entry in survey.entries if entry.label == label and entry.split == "train"]
        try:
            seen[name.replace(",", " ")] = _days(name, photos, MEASURED, crop, aging)
        except InputError as error:
            refusals.append(error)
    if len(seen) < 2:
        raise refusals[0]
    return _youngest_first(seen)


def _youngest_first(seen: dict[str, list[float]]) -> list[str]:
    return sorted(seen, key=lambda name: float(np.median(seen[name])))


def _check_order(seen: dict[str, list[float]]) -> None:
    """Neighbouring stages can look alike in a few photos, so fewer photos get more leeway."""
    for (name, days), (later, later_days) in combinations(seen.items(), 2):
        if np.median(days) > np.median(later_days) + NOISE / min(len(days), len(later_days)) ** 0.5:
            raise InputError(
                f"The fruit in '{name}' looks riper than in '{later}'. "
                f"By estimated day the order is {', '.join(_youngest_first(seen))}."
            )


def _positions(names: list[str], crop: Crop) -> Sequence[int] | None:
    """Among the weights' stages, if they have every one of these names."""
    with suppress(InputError):
        return [crop.stages.index(name) for name in order.stated_order(crop.stages, names)]
    return None


def _days(name: str, photos: list[Path], count: int, crop: Crop, aging: Aging) -> list[float]:
    tried = shuffled(photos, np.random.default_rng(0))[: 2 * count]
    days = sorted(islice((day for day in map(aging, tried) if day is not None), count))
    if not photos:
        raise InputError(f"'{name}' has no real training photo of its own.")
    if 2 * len(days) < min(len(photos), 2 * count):
        raise InputError(
            f"{none_found(crop.crop)} in most photos of '{name}'. "
            "Choose the crop that they show, or train weights on this data set."
        )
    return days
