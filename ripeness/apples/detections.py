"""A detector's output, as boxes."""

from dataclasses import dataclass

import cv2
import numpy as np

from ripeness.apples.cropping import areas, overlaps

FLOOR = 0.03
MAX_BOXES = 300


@dataclass(frozen=True)
class Detections:
    """The boxes found in one picture, each with a score for every class."""

    boxes: np.ndarray  # a row of x0, y0, x1, y1 for each, 0 to 1, the strongest first
    scores: np.ndarray  # a column for each class

    @property
    def strength(self) -> np.ndarray:
        """The score for being there at all, whatever the class."""
        return self.scores.sum(1).clip(0, 1)

    @property
    def at_limit(self) -> bool:
        """Whether weaker boxes may have been dropped."""
        return len(self) >= MAX_BOXES

    def __len__(self) -> int:
        return len(self.boxes)

    def __getitem__(self, chosen: np.ndarray | slice) -> "Detections":
        return Detections(self.boxes[chosen], self.scores[chosen])

    def above(self, least: float) -> "Detections":
        return self[self.strength >= least]


NOTHING = Detections(np.zeros((0, 4)), np.zeros((0, 1)))


def decode(boxes: np.ndarray, scores: np.ndarray, shape: tuple[int, ...], least: float = FLOOR) -> Detections:
    """From one input's cells, with boxes in its pixels."""
    cells = Detections(boxes, scores).above(least)
    return merged([Detections((cells.boxes / np.tile(shape[1::-1], 2)).clip(0, 1), cells.scores)])


def merged(parts: list[Detections], overlap: float = 0.45) -> Detections:
    """Non-maximum suppression. Each box that stays is the weighted mean of the near-copies it replaces."""
    found = Detections(np.concatenate([p.boxes for p in parts]), np.concatenate([p.scores for p in parts]))
    found = found[areas(found.boxes) > 1e-9]
    found = found[np.argsort(-found.strength, kind="stable")[:3000]]
    if not len(found):
        return found
    sized = np.hstack([found.boxes[:, :2], found.boxes[:, 2:] - found.boxes[:, :2]])
    strongest = cv2.dnn.NMSBoxes(sized.tolist(), (found.strength + 1e-6).tolist(), 0, overlap)
    kept = np.ravel(strongest)[:MAX_BOXES]
    likeness = overlaps(found.boxes[kept], found.boxes)
    replaced = (likeness >= overlap).argmax(0) == np.arange(len(kept))[:, None]
    weights = (replaced & (likeness > 0.6)) * (found.strength**2 + 1e-12)
    return Detections(weights @ found.boxes / weights.sum(1, keepdims=True), found.scores[kept])
