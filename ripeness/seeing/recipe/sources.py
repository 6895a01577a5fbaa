"""The photos that are outlined. All come from sets whose licence allows any use."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ripeness.data.boxes import Boxed, read_boxes
from ripeness.photos import photos_in
from ripeness.seeing.labelled import MIXED
from ripeness.seeing.naming import NO_PRODUCE


@dataclass(frozen=True)
class Source:
    path: Path
    kind: str
    boxes: np.ndarray = field(default_factory=lambda: np.zeros((0, 4)))
    alone: bool = False  # one fruit fills the photo


def sources(data: Path, share: float = 1) -> Iterator[Source]:
    """`share` scales how many are taken from each set."""

    def some(items: list, count: int) -> list:
        return [items[n] for n in np.random.default_rng(0).permutation(len(items))[: int(count * share) + 1]]

    for folder in sorted((data / "produce/kinds").iterdir()):
        count = {NO_PRODUCE: 70, "avocado": 26, "banana": 22, "tomato": 32, "pear": 20}.get(folder.name, 11)
        yield from (Source(path, folder.name) for path in some(sorted(folder.glob("shop_*")), count))
    for name, kind, count in [
        ("avocado/train", "avocado", 70),
        ("banana/train", "banana", 120),
        ("strawberry-plants", "strawberry", 130),
    ]:
        yield from (Source(path, kind, alone=True) for path in some(photos_in(data / name), count))

    everyday = read_boxes(data / "produce/boxes")
    for item in some(everyday.train, 330):
        kinds = {everyday.classes[label] for label in item.labels}
        yield Source(item.path, kinds.pop() if len(kinds) == 1 else MIXED, item.boxes)
    apples: list[Boxed] = read_boxes(data / "apples/find").train
    for prefix, count in [("rf100", 170), ("bbch", 30)]:
        own = [item for item in apples if item.path.name.startswith(prefix)]
        yield from (Source(item.path, "apple", item.boxes) for item in some(own, count))
    yield from (Source(path, "apple") for path in some(sorted(data.glob("apples/grades/train/*/shop*")), 40))
