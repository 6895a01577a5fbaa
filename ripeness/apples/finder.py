"""Finds what may be apples in a photo."""

from pathlib import Path

import numpy as np

from ripeness.apples.cropping import areas, fit, shared
from ripeness.apples.detections import FLOOR, Detections, decode, merged
from ripeness.apples.runtime import Model

LIKELY = 0.35
SMALL = 0.17  # an apple's side, as a share of the photo's


class Finder:
    """Finds the apples in a photo."""

    def __init__(self, weights: str | Path) -> None:
        self.model = Model(weights, "finder")

    def __call__(self, pixels: np.ndarray, least: float = FLOOR) -> Detections:
        """One look, and closer ones while the apples are small (a crate, a tree) or none has shown."""
        size = self.model.shape.size
        found = self._look(pixels, size, least)
        for zoom in (2, 3.5):
            sides = areas(found.above(LIKELY).boxes) ** 0.5
            distant = np.median(sides) < 2 * SMALL / zoom if len(sides) else zoom == 2
            if not distant or size * zoom > 1.6 * np.prod(pixels.shape[:2]) ** 0.5:
                break
            closer = self._look(pixels, round(size * zoom), least)
            found = merged([found, closer[areas(closer.boxes) ** 0.5 < 4 * SMALL / zoom]])
        return found

    def likely(self, pixels: np.ndarray) -> np.ndarray:
        found = self(pixels, LIKELY)
        return found.boxes[distinct(found.boxes)]

    def _look(self, pixels: np.ndarray, size: int, least: float) -> Detections:
        fitted = fit(pixels, size)
        boxes, scores, _ = self.model(fitted[None])
        return decode(boxes[0], scores[0], fitted.shape, least)


def distinct(boxes: np.ndarray) -> np.ndarray:
    """Which boxes, strongest first, are neither a part of a stronger one nor a frame around it."""
    nested = shared(boxes, boxes) > 0.85 * np.minimum(areas(boxes)[:, None], areas(boxes))
    kept = np.ones(len(boxes), bool)
    for number in range(len(boxes)):
        kept[number] = not (nested[number, :number] & kept[:number]).any()
    return kept
