"""The seeing stage's word on what the small networks, which are easily fooled, take for apples."""

import numpy as np

from ripeness.apples.cropping import areas
from ripeness.seeing.finder import features_in
from ripeness.seeing.naming import namer

# A box's cosine to the apples' prototypes: the least, and how far it may be behind the best kind's.
LEAST, BEHIND = 0.12, 0.005
BEHIND_IF_DAMAGED = 0.15  # rot makes an apple look like other fruit, and a lot must not lose its worst


def confirm(pixels: np.ndarray, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which boxes are named apples, and which would pass for damaged ones."""
    scores = namer().scores(features_in(pixels, boxes), areas(boxes).tolist())
    behind = np.where(scores.of("apple") > LEAST, scores.behind("apple"), np.inf)
    return behind < BEHIND, behind < BEHIND_IF_DAMAGED
