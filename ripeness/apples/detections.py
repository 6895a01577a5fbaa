"""A detector's output, as boxes."""

from dataclasses import dataclass

import numpy as np

from ripeness.apples.crops import areas, overlaps

FLOOR = 0.03
MAX_BOXES = 300


@dataclass(frozen=True)
class Detections:
    boxes: np.ndarray  # a row of x0, y0, x1, y1 for each, 0 to 1, the strongest first
    scores: np.ndarray  # a column for each class

    @property
    def strength(self) -> np.ndarray:
        """The score for being there at all, whatever the class."""
        return self.scores.sum(1).clip(0, 1)

    def __len__(self) -> int:
        return len(self.boxes)

    def __getitem__(self, chosen: np.ndarray | slice) -> "Detections":
        return Detections(self.boxes[chosen], self.scores[chosen])

    def above(self, least: float) -> "Detections":
        return self[self.strength >= least]


def decode(boxes: np.ndarray, scores: np.ndarray, shape: tuple[int, ...], least: float = FLOOR) -> Detections:
    """From one input's cells, with boxes in its pixels."""
    cells = Detections(boxes, scores).above(least)
    return merged([Detections((cells.boxes / np.tile(shape[1::-1], 2)).clip(0, 1), cells.scores)])


def merged(parts: list[Detections], overlap: float = 0.45) -> Detections:
    """Non-maximum suppression. Each box that stays is the weighted mean of the near-copies it replaces."""
    found = Detections(np.concatenate([p.boxes for p in parts]), np.concatenate([p.scores for p in parts]))
    found = found[areas(found.boxes) > 0]
    found = found[np.argsort(-found.strength, kind="stable")[:3000]]
    weights = found.strength**2
    kept: list[int] = []
    left, boxes = np.arange(len(found)), []
    while len(left) and len(kept) < MAX_BOXES:
        likeness = overlaps(found.boxes[left[:1]], found.boxes[left])[0]
        likeness[0] = 1
        copies = left[likeness > 0.6]
        kept.append(left[0])
        boxes.append(weights[copies] @ found.boxes[copies] / weights[copies].sum())
        left = left[likeness < overlap]
    return Detections(np.reshape(boxes, (-1, 4)), found.scores[kept])
