"""The square of skin around one lesion, which is all that the damage generator sees."""

import cv2
import numpy as np

from ripeness.apples.cropping import ovals
from ripeness.nn.resizing import resize_by_halves

SIDE = 64
APPLE = np.array([[0.09, 0.09, 0.91, 0.91]])  # where the apple lies in its crop


def square_around(box: np.ndarray, size: int) -> tuple[slice, slice]:
    """In a size x size crop."""
    side = min(size, max(32, round(1.5 * size * (box[2:] - box[:2]).max())))
    x, y = (size * (box[:2] + box[2:]) / 2 - side / 2).round().astype(int).clip(0, size - side)
    return slice(y, y + side), slice(x, x + side)


def patch_of(crop: np.ndarray, square: tuple[slice, slice]) -> np.ndarray:
    """SIDE x SIDE x 8: the crop's RGB and damaged area, the skin with that wiped, and the wiped part."""
    patch = resize_by_halves(crop[square], SIDE, SIDE)
    apple = resize_by_halves(ovals(APPLE, len(crop))[0][square] * np.float32(1), SIDE, SIDE)
    hole: np.ndarray = cv2.dilate(patch[..., 3], np.ones((7, 7), np.uint8)) / np.float32(255)
    sound = ((hole < 0.1) * apple + 1e-4)[..., None]
    weighted = np.dstack([patch[..., :3] * sound, sound])
    # Each wiped pixel takes the mean of the sound skin nearby; the wider means reach a large lesion's middle.
    blurred = cv2.blur(weighted, (15, 15)) + 0.1 * cv2.blur(weighted, (41, 41)) + 0.01 * weighted.mean((0, 1))
    hole = cv2.GaussianBlur(hole, (5, 5), 0)[..., None]
    skin = patch[..., :3] + hole * (blurred[..., :3] / blurred[..., 3:] - patch[..., :3])
    return np.dstack([patch, skin, 255 * hole]).round().astype(np.uint8)


def outline(box: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """A random uneven blob that touches all four sides of a box."""
    angles = np.linspace(0, 2 * np.pi, 64, endpoint=False)
    waves = np.arange(2, 8)[:, None]
    heights, phases = rng.normal(0, 0.22, (6, 1)) / waves, rng.uniform(0, 7, (6, 1))
    reach = np.exp((heights * np.cos(waves * angles + phases)).sum(0))
    points = reach[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    points = box[:2] + (points - points.min(0)) / np.ptp(points, axis=0) * (box[2:] - box[:2])
    area = np.zeros((size, size), np.uint8)
    return cv2.fillPoly(area, [(16 * (points * size - 0.5)).round().astype(np.int32)], (255,), shift=4)
