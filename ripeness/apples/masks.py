"""Graded apples' outlines. The finder gives only boxes, so the shared matte is asked."""

from collections.abc import Sequence

import numpy as np

from ripeness.nn.resizing import resize
from ripeness.results import Box
from ripeness.ripening.ages import box_of
from ripeness.seeing.finder import find_fruit

SIDE = 1000


def masks_in(photo: np.ndarray, boxes: Sequence[Box]) -> np.ndarray:
    """N x height x width: the outlined fruit that fits each box or, where none does, the box's oval."""
    height, width = photo.shape[:2]
    scale = min(1, SIDE / max(height, width))
    fruits = find_fruit(resize(photo, max(1, round(width * scale)), max(1, round(height * scale))))
    found = np.array([box_of(fruit, (width, height)) for fruit in fruits]).reshape(-1, 4)
    masks = np.zeros((len(boxes), height, width), bool)
    for mask, (x0, y0, x1, y1) in zip(masks, boxes, strict=True):
        shared = (np.minimum(found[:, 2:], (x1, y1)) - np.maximum(found[:, :2], (x0, y0))).clip(0).prod(1)
        fit = shared / ((found[:, 2:] - found[:, :2]).prod(1) + (x1 - x0) * (y1 - y0) - shared)
        if fit.max(initial=0) > 0.6:
            fruit = fruits[fit.argmax()]
            mask[fruit.region(photo)] = fruit.outline(photo).cut()[1] > 0.5
        else:
            across, down = np.linspace(-1, 1, x1 - x0), np.linspace(-1, 1, y1 - y0)
            mask[y0:y1, x0:x1] = np.hypot(across, down[:, None]) <= 1
    return masks
