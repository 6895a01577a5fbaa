"""Which photos are ripened to which days."""

from collections.abc import Sequence

import numpy as np

Span = tuple[float, float]  # a class's first and last growth day
FAR = 0.1  # how often a class that is no neighbour gives a source. Its skin is less like the wanted one
FEW = 20  # a class with fewer photos than this is drawn from less often
IMAGES_A_SOURCE = 4  # finding a photo's fruit costs ten times as much as ripening it once more


def shortlist(classes: np.ndarray, usable: np.ndarray, images: int, rng: np.random.Generator) -> np.ndarray:
    """Which sources a job of this size draws on: as many from each class, and never only a few."""
    most, chosen = max(2 * FEW, images // (IMAGES_A_SOURCE * (classes.max() + 1))), np.zeros_like(usable)
    for each in np.unique(classes):
        chosen[rng.permutation(np.flatnonzero(usable & (classes == each)))[:most]] = True
    return chosen


def chances(classes: np.ndarray, chosen: np.ndarray, wanted: int) -> np.ndarray:
    """Of each source, from its class. The wanted class and each neighbour give equal shares."""
    sizes = np.bincount(classes, chosen).clip(FEW)
    return chosen * np.where(abs(classes - wanted) <= 1, 1, FAR) / sizes[classes]


def uses(chance: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """How many of `count` images each source gives. None strays from its share by a whole image."""
    order = rng.permutation(np.flatnonzero(chance))
    points = (np.arange(count) + rng.random()) / count * chance.sum()
    picks = order[np.searchsorted(chance[order].cumsum(), points).clip(max=len(order) - 1)]
    return np.bincount(picks, minlength=len(chance))


def days(span: Span, count: int, rng: np.random.Generator) -> Sequence[float]:
    """Evenly over the span, so that one source's images differ. Rounding keeps them inside it."""
    places = (np.arange(count) + rng.random()) / count
    return np.interp(places, [0, 1], [span[0] + 0.01, span[1] - 0.01]).round(2).tolist()
