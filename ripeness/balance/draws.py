"""Which photos are ripened to which days."""

from collections.abc import Sequence

import numpy as np

Span = tuple[float, float]  # a class's first and last growth day
FAR = 0.1  # how often a class that is no neighbour gives a source. Its skin is less like the wanted one
FEW = 20  # a class with fewer photos than this is drawn from less often
SHARED_ABOVE, SHARED = 200, 2  # a large job ripens a source to this many days: finding its fruit costs most


def chances(classes: np.ndarray, wanted: int) -> np.ndarray:
    """Of each source, from its class. The wanted class and each neighbour give equal shares."""
    return np.where(abs(classes - wanted) <= 1, 1, FAR) / np.bincount(classes).clip(FEW)[classes]


def uses(chance: np.ndarray, count: int, rng: np.random.Generator, shared: bool) -> np.ndarray:
    """How many of `count` images each source gives. None strays from its share by more than one draw."""
    order = rng.permutation(np.flatnonzero(chance))
    together = SHARED if shared and count > SHARED_ABOVE else 1
    draws = -(-count // together)
    points = (np.arange(draws) + rng.random()) / draws * chance.sum()
    picks = order[np.searchsorted(chance[order].cumsum(), points).clip(max=len(order) - 1)]
    return np.bincount(picks.repeat(together)[:count], minlength=len(chance))


def days(span: Span, count: int, rng: np.random.Generator) -> Sequence[float]:
    """Evenly over the span, so that one source's images differ. Rounding keeps them inside it."""
    places = (np.arange(count) + rng.random()) / count
    return np.interp(places, [0, 1], [span[0] + 0.01, span[1] - 0.01]).round(2).tolist()
