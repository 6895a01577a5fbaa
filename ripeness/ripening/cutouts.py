"""The fruit that each training photo is about, and whether a data set's fruit can be cut out at all."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from ripeness.data.staged import Item
from ripeness.errors import InputError
from ripeness.photos import open_photo
from ripeness.seeing.finder import FEW, USUAL, find_fruit
from ripeness.seeing.fruit import Fruit, to_square
from ripeness.seeing.light import Light, judge_light

SIDE = 576
LEAST_GOOD = 0.6  # the share of photos that must have a good cut-out
T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class Cutout:
    """A photo's main fruit, and the light that it lies in."""

    photo: np.ndarray
    fruit: Fruit
    light: Light

    def square(self, side: int, white: list[float] | None = None) -> np.ndarray:
        """RGB and opacity as bytes, in the light in which white looks like `white`."""
        square = to_square(*self.fruit.outline(self.photo).cut(), side)[0]
        square[..., :3] /= self.light.gains(white)
        return (255 * square).round().clip(0, 255).astype(np.uint8)


def cut_out(photo: Path, mask: Path | None = None, patches: int = USUAL) -> Cutout | None:
    """The large fruit near the middle, or the one in the mask file. None if no outline can be trusted."""
    pixels = np.asarray(open_photo(photo, SIDE))
    fruits = find_fruit(pixels, patches)
    main = max(fruits, key=prominence, default=None)
    if mask and (own := np.asarray(open_photo(mask, SIDE))[..., 0] > 192).any():
        main = replace(
            Fruit.from_mask(own.astype(np.float32), band=2), features=main.features if main else None
        )
    elif main is None or main.certainty < 0.72 or main.area * pixels[..., 0].size < 16**2:
        return None
    return Cutout(pixels, main, judge_light(pixels, [*fruits, main]))


def prominence(fruit: Fruit) -> float:
    """The photographer's subject is large, and seldom at the edge."""
    centre = np.reshape(fruit.window, (2, 2)).mean(0)
    return float(np.sqrt(fruit.area) * np.exp(-6 * np.square(centre - 0.5).sum()))


def cut_sample(items: Sequence[Item], count: int = 96) -> list[Cutout]:
    """The good cut-outs of a few photos from all over the set. Too few good ones are an error."""
    some = items[:: max(1, len(items) // count)]
    found = list(in_parallel(lambda item: cut_out(item.path, item.mask), some))
    if problem := cutting_problem(found):
        raise InputError(problem)
    return [each for each in found if each]


def cut_all(items: Sequence[Item], side: int, white: list[float] | None) -> Iterator[np.ndarray]:
    """Each photo's square, or a clear one where it has no good cut-out. A coarser look is enough here."""

    def square(item: Item) -> np.ndarray:
        found = cut_out(item.path, item.mask, FEW)
        return found.square(side, white) if found else np.zeros((side, side, 4), np.uint8)

    return in_parallel(square, items)


def cutting_problem(found: Sequence[Cutout | None]) -> str:
    """Why photos with these cut-outs cannot be trained on, if they cannot."""
    good = sum(each is not None for each in found)
    if good >= LEAST_GOOD * len(found):
        return ""
    return (
        f"A fruit could be cut out of only {good} of {len(found)} photos tried, so a slider would paint the "
        "backdrop. Use sharp photos in which one fruit, or one bunch, is large and in full view."
    )


def in_parallel(work: Callable[[T], R], things: Sequence[T]) -> Iterator[R]:
    """Two at a time, so that one is decoded while the other runs. In parts, so that a stop is quick."""
    with ThreadPoolExecutor(2) as pool:
        for first in range(0, len(things), 32):
            yield from pool.map(work, things[first : first + 32])
