"""Fruit that was photographed again and again, so that its future is known."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ripeness import paths
from ripeness.data.archives import datasets_folder
from ripeness.data.staged import Item
from ripeness.data.survey import read_labels
from ripeness.days import stage_of


@dataclass(frozen=True)
class Series:
    """One fruit's photos over time."""

    source: Item  # the early photo that is ripened
    later: tuple[Item, ...]  # the photos after it, in order


def series_in(items: list[Item], from_unripe: bool = True) -> list[Series]:
    """Each fruit with dated photos that end past the first stage. `from_unripe`: the source is in it."""
    fruits = defaultdict(list)
    for item in items:
        if item.fruit and item.growth_day is not None:
            fruits[item.fruit].append(item)
    found = []
    for _, photos in sorted(fruits.items()):
        photos.sort(key=lambda item: item.growth_day or 0)
        sources = [item for item in photos[:-1] if item.stage == 0 or not from_unripe]
        if sources and photos[-1].stage > 0:
            # The second photo, since day 1 of the avocado set has a brighter backdrop than all later ones.
            first = min(1, len(sources) - 1)
            found.append(Series(photos[first], tuple(photos[first + 1 :])))
    return found


def example_series(crop: str, stages: int) -> list[Series]:
    """A few fruits, where RIPENESS_DATA or `ripeness data get` has put this crop's photos."""
    real = paths.real_data()
    folders = [*([real / crop] if real else []), datasets_folder() / f"{crop}-published"]
    return next((_examples_in(f, stages) for f in folders if crop == Path(crop).name and f.is_dir()), [])


@cache
def _examples_in(folder: Path, stages: int) -> list[Series]:
    """Reads names alone, since `read_staged` decodes every photo."""
    entries, _ = read_labels(folder)
    items = [
        Item(e.path, stage_of(e.growth_day, stages), e.fruit, e.growth_day, e.calendar_day)
        for e in entries
        if e.growth_day is not None and e.split in ("test", None)
    ]
    whole = [each for each in series_in(items) if each.later[-1].stage == stages - 1]
    return whole[:: len(whole) // 3 + 1]
