"""How photos and apples are cut and scaled for the networks, in training and in use."""

import cv2
import numpy as np

from ripeness.nn.resizing import resize_by_halves

MARGIN = 0.08  # context on each side of an apple, as a share of its box
WHOLE = np.array([0.0, 0, 1, 1])


def fit(pixels: np.ndarray, size: int) -> np.ndarray:
    """Scale to about size x size pixels, near the photo's own shape, with sides the trunk can halve."""
    stretch = min(max((pixels.shape[1] / pixels.shape[0]) ** 0.5, 1 / 3), 3)
    width, height = (max(32, round(side / 32) * 32) for side in (size * stretch, size / stretch))
    return resize_by_halves(pixels, width, height)


def window(box: np.ndarray, shape: tuple[int, ...], margin: float = MARGIN) -> np.ndarray:
    """The whole-pixel x0, y0, x1, y1 of a box (0 to 1) with its margin, inside the photo."""
    size = np.array(shape[1::-1])
    pad = (box[2:] - box[:2]) * margin
    start = np.floor((box[:2] - pad) * size).clip(0, size - 1)
    return np.concatenate([start, np.ceil((box[2:] + pad) * size).clip(start + 1, size)]).astype(int)


def cut(pixels: np.ndarray, box: np.ndarray, margin: float = MARGIN) -> np.ndarray:
    x0, y0, x1, y1 = window(box, pixels.shape, margin)
    return pixels[y0:y1, x0:x1]


def frame(box: np.ndarray, shape: tuple[int, ...], margin: float = MARGIN) -> np.ndarray:
    """The part of the photo (0 to 1) that `cut` takes for a box."""
    return window(box, shape, margin) / np.tile(shape[1::-1], 2)


def into(boxes: np.ndarray, part: np.ndarray) -> np.ndarray:
    """From shares of a photo to shares of a part of it."""
    return (boxes - np.tile(part[:2], 2)) / np.tile(part[2:] - part[:2], 2)


def out_of(boxes: np.ndarray, part: np.ndarray) -> np.ndarray:
    return np.tile(part[:2], 2) + boxes * np.tile(part[2:] - part[:2], 2)


def brighten(pixels: np.ndarray) -> np.ndarray:
    """Lift a dim crop to an ordinary exposure."""
    bright = np.percentile(pixels[::8, ::8].max(-1), 95)
    return cv2.convertScaleAbs(np.ascontiguousarray(pixels), alpha=min(max(210 / (bright + 1), 1), 3))


def areas(boxes: np.ndarray) -> np.ndarray:
    return (boxes[..., 2:] - boxes[..., :2]).clip(0).prod(-1)


def shared(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The area that each box of `first` shares with each of `second`."""
    start = np.maximum(first[:, None, :2], second[None, :, :2])
    return (np.minimum(first[:, None, 2:], second[None, :, 2:]) - start).clip(0).prod(-1)


def overlaps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Intersection over union, for each pair."""
    both = shared(first, second)
    return both / (areas(first)[:, None] + areas(second) - both + 1e-12)


def ovals(boxes: np.ndarray, size: int) -> np.ndarray:
    """For each box (0 to 1), the oval inside it on a size x size grid."""
    grid = (np.arange(size) + 0.5) / size
    centres, radii = (boxes[:, :2] + boxes[:, 2:]) / 2, (boxes[:, 2:] - boxes[:, :2]) / 2 + 1e-6
    across, down = (((grid - centres[:, [axis]]) / radii[:, [axis]]) ** 2 for axis in (0, 1))
    return across[:, None, :] + down[:, :, None] <= 1
