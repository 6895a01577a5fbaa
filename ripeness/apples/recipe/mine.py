"""The grader's second lesson: the crops that a trained finder really hands it."""

from collections.abc import Iterator

import numpy as np

from ripeness.apples.cropping import cut
from ripeness.apples.finder import Finder
from ripeness.apples.recipe.stock import Stock

# Things, each with how many of the finder's boxes to take from a photo of it.
NOT_APPLES = {"other": 9, "grocery": 2, "avocado": 1}


def mined(stock: Stock, finder: Finder) -> Iterator[tuple[str, str, np.ndarray]]:
    """The source, grade and pixels of each crop."""
    for source, count in NOT_APPLES.items():
        for scene in stock.scenes[source]:
            for box in finder(scene.pixels, 0.12).boxes[:count]:
                yield "mined", "other", cut(scene.pixels, box)
    for scene in stock.scenes["shop"]:
        for box in finder(scene.pixels, 0.5).boxes[:12]:
            yield "mined", "ripe", cut(scene.pixels, box)
