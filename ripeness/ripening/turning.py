"""What the default generator predicts, and how much of it shows on a day.

For both numpy and torch, so that painting follows training. pages/shared/days.js does the same in a browser.
"""

from collections.abc import Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from ripeness.days import LAST_DAY

ArrayT = TypeVar("ArrayT")
NOISE = 2  # channels that the generator takes, at half size
BLACK = 0.04  # added to a colour before it is scaled, or a camera's noise in the dark would count as a hue
# A pixel that has all but finished a change is left alone by it, or old spots would pale on their way.
LEAST_LEFT = 0.1
# But a look that lies ahead is always reached, or a green fruit that was read as yellow would stay green.
LEAST_AHEAD = 0.002


class Plan(NamedTuple, Generic[ArrayT]):
    """All that N fruits on squares of side S can become, whatever the wanted day.

    A crop of K stages has K + 1 looks, one for each border of a stage, and K changes between them.
    In a look, a pixel of skin has the photo's own brightness, times `light`, times `hue`.
    """

    light: ArrayT  # N x (K + 1) x S x S
    hue: ArrayT  # N x (K + 1) x 3 x S/2 x S/2
    skin: ArrayT  # N x 1 x S/2 x S/2: 1 for skin, and 0 for a stem or a scar, which keeps its colour
    turning: ArrayT  # N x K x S/2 x S/2: the day on which a pixel is half way through each change
    rates: ArrayT  # N x K: how quickly a pixel makes each change, in logits a day


def shares(now: Sequence[Any], then: Sequence[Any], own: Any, day: Any) -> list[Any]:
    """Each look's share of a pixel. The rest is the photo's, and on the fruit's own day that is all of it.

    `now` and `then` say how far the pixel has come in each change, from 0 to 1, on its `own` day and on the
    wanted `day`.
    """
    onward, back, moves = 1.0 * (day > own), 1.0 * (day <= own), []
    for change, (a, b) in enumerate(zip(now, then, strict=True), 1):
        ahead = onward * (own < change * LAST_DAY / len(now))
        # Of the way that was left, or going back, of the way that it had come.
        way = (onward + (back - onward) * a).clip(min=LEAST_LEFT + ahead * (LEAST_AHEAD - LEAST_LEFT))
        moves.append((b - a) * (onward - back) / way)
    later, earlier = _covering(moves[::-1])[::-1], _covering(moves)
    middle = [onward * a + back * b for a, b in zip(later[:-1], earlier[1:], strict=True)]
    return [back * earlier[0], *middle, onward * later[-1]]


def _covering(moves: Sequence[Any]) -> list[Any]:
    """Each covers those after it, as a brown spot covers the yellow."""
    shown, left = [], 1
    for move in moves:
        shown.append(left * move)
        left = left - shown[-1]
    return shown
