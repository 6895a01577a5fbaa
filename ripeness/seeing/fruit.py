"""One fruit in a photo, and the way between its pixels and the networks' square."""

from dataclasses import dataclass

import cv2
import numpy as np

from ripeness.nn.resizing import resize
from ripeness.seeing.edges import Outline

MARGIN = 0.07  # around the fruit, as a share of its longer side


@dataclass(frozen=True)
class Fruit:
    """Lengths are shares of the photo's width and height, so one Fruit serves every size of its photo."""

    window: tuple[float, float, float, float]
    mask: np.ndarray  # covers the window
    band: float  # how far out the mask's edge may be, as a share of the photo's width
    features: np.ndarray | None = None  # the mean of DINOv2's patch tokens under the mask
    neighbours: np.ndarray | None = None  # other fruits, over the same window

    @classmethod
    def from_mask(cls, mask: np.ndarray, band: float, frame: tuple[float, ...] = (0, 0, 1, 1)) -> "Fruit":
        """From a mask that covers `frame` of the photo and is right to within `band` of its own pixels."""
        x, y, w, h = cv2.boundingRect((mask > 0.5).astype(np.uint8))
        margin, size = round(MARGIN * max(w, h)) + 1, np.array(mask.shape[::-1])
        low, high = (
            np.maximum([x - margin, y - margin], 0),
            np.minimum([x + w + margin, y + h + margin], size),
        )
        pixel = np.subtract(frame[2:], frame[:2]) / size
        (x0, y0), (x1, y1) = frame[:2] + low * pixel, frame[:2] + high * pixel
        return cls((x0, y0, x1, y1), mask[low[1] : high[1], low[0] : high[0]].copy(), band * pixel[0])

    @property
    def area(self) -> float:
        x0, y0, x1, y1 = self.window
        return float(self.mask.mean() * (x1 - x0) * (y1 - y0))

    @property
    def certainty(self) -> float:
        """Near 1 for a clean outline, and near a half where the matte could not tell."""
        return float(self.mask[self.mask > 0.2].mean())

    def region(self, photo: np.ndarray) -> tuple[slice, slice]:
        height, width = photo.shape[:2]
        x0, y0, x1, y1 = (round(v) for v in np.multiply(self.window, (width, height) * 2))
        x0, y0 = min(x0, width - 1), min(y0, height - 1)
        return slice(y0, max(y1, y0 + 1)), slice(x0, max(x1, x0 + 1))

    def outline(self, photo: np.ndarray) -> Outline:
        """Over the fruit's region of this photo."""
        return Outline(photo[self.region(photo)], self.mask, self.band * photo.shape[1], self.neighbours)

    def add_to(self, whole: np.ndarray) -> np.ndarray:
        """Add the mask to a map of the whole photo."""
        region = whole[self.region(whole)]
        region += resize(self.mask, *region.shape[::-1])
        return whole

    def under(self, whole: np.ndarray) -> np.ndarray:
        """The window's part of a photo or a map, at the mask's size."""
        return resize(whole[self.region(whole)], *self.mask.shape[::-1])


def to_square(colours: np.ndarray, alpha: np.ndarray, side: int) -> tuple[np.ndarray, tuple[slice, slice]]:
    """A cut fruit centred on a side x side x 4 square in 0..1, and where it lies on that square."""
    height, width = alpha.shape
    # A fruit that nearly fits keeps its pixels: resampling would soften its skin.
    scale = 1.0 if 0.8 * side <= max(height, width) <= side else side / max(height, width)
    height, width = max(1, round(height * scale)), max(1, round(width * scale))
    top, left = (side - height) // 2, (side - width) // 2
    border = top, side - height - top, left, side - width - left
    colours = cv2.copyMakeBorder(resize(colours, width, height) / 255, *border, cv2.BORDER_REPLICATE)
    alpha = cv2.copyMakeBorder(resize(alpha, width, height), *border, cv2.BORDER_CONSTANT)
    return np.dstack([colours, alpha]), (slice(top, top + height), slice(left, left + width))


def solidity(mask: np.ndarray) -> float:
    """The share of its convex hull that a mask fills: low for a half-hidden fruit, or two taken for one."""
    points = cv2.findNonZero((mask >= mask.max() / 2).astype(np.uint8))
    return min(1.0, len(points) / (cv2.contourArea(cv2.convexHull(points)) + 1))
