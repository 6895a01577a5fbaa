"""The seeing stage's word on what the small networks, which are easily fooled, take for apples."""

from functools import cache

import numpy as np

from ripeness.apples.cropping import areas, cut
from ripeness.apples.look.features import view_of
from ripeness.apples.look.second_look import second_look
from ripeness.seeing.finder import features_in
from ripeness.seeing.naming import namer

# A box's cosine to the apples' prototypes: the least, and how far it may be behind the best kind's.
LEAST, BEHIND = 0.12, 0.005
BEHIND_IF_DAMAGED = 0.15  # rot makes an apple look like other fruit, and a lot must not lose its worst
# The second look's log-odds of an apple that overrule the naming: of one box, and a bin's mean.
ALONE, TOGETHER = 4.0, 1.5
BIN, SAMPLE = 5, 8  # the fewest boxes that make a bin, and how many speak for it


def confirm(pixels: np.ndarray, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which boxes are named apples, and which would pass for damaged ones."""
    scores = namer().scores(features_in(pixels, boxes), areas(boxes).tolist())
    behind = np.where(scores.of("apple") > LEAST, scores.behind("apple"), np.inf)
    return behind < BEHIND, behind < BEHIND_IF_DAMAGED


def vouched_for(pixels: np.ndarray, boxes: np.ndarray, plausible: np.ndarray) -> np.ndarray:
    """Which of these doubted boxes, clearest first, are apples after all. Green ones get named pears."""

    @cache
    def odds(number: int) -> float:
        return second_look()(view_of(cut(pixels, boxes[number]))).apple_odds

    numbers = range(len(boxes))
    if len(boxes) < BIN:
        return np.array([plausible[n] and odds(n) > ALONE for n in numbers], bool)
    of_apples = np.mean([odds(n) for n in numbers[:SAMPLE]]) > TOGETHER
    return np.array([of_apples and odds(n) > 0 for n in numbers], bool)
