"""Which growth days each of a data set's classes stands for, under one crop's weights."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import islice, pairwise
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

Aging = Callable[[Path], float | None]  # a photo's estimated day, or None if it shows no such fruit
CHECKED, MEASURED = 3, 24  # photos of a class, to check the crop and to place the class


def stage_order(survey: Survey, stages: list[str] | None, crop: Crop) -> list[str]:
    """The classes to fill, least ripe first. The weights settle the order of names that they know."""
    named = _positions(order.names_of(survey.labels), crop)
    if named and not stages:
        stages = [label for _, label in sorted(zip(named, survey.labels, strict=True))]
    return stage_labels(survey, stages)


def find_spans(photos: dict[str, list[Path]], crop: Crop, aging: Aging) -> list[Span]:
    """By name, by order if there are as many classes as stages, or else by how old their fruit looks."""
    count, names = len(crop.stages), list(photos)
    stages = _positions(names, crop) or (range(count) if len(names) == count else None)
    seen = [_days(name, own, CHECKED if stages else MEASURED, crop, aging) for name, own in photos.items()]
    if stages:
        spans = [(LAST_DAY * stage / count, LAST_DAY * (stage + 1) / count) for stage in stages]
        # Neighbouring stages can look alike in a few photos, so only plainly reversed ends are refused.
        reversed_ends = np.median(seen[0]) > np.median(seen[-1]) + LAST_DAY / count
        if reversed_ends or list(stages) != sorted(stages):
            raise InputError(f"The fruit in '{names[0]}' looks riper than in '{names[-1]}'. Check the order.")
        return spans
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
            f"No {crop.crop} was found in the middle of most photos of '{name}'. "
            "Choose the crop that they show, or train weights on this data set."
        )
    return days
