"""Resizing images. No torch here, since grading runs without it.

A network must get the filter that it was trained with: the apple networks `resize_by_halves`,
and the others `resize`.
"""

import cv2
import numpy as np
from PIL import Image, ImageOps

from ripeness.photos import Photo, open_photo


def resize(image: np.ndarray, width: int, height: int) -> np.ndarray:
    if image.shape[:2] == (height, width):
        return image
    shrinking = width < image.shape[1]
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR)


def resize_by_halves(pixels: np.ndarray, width: int, height: int) -> np.ndarray:
    # Halving first keeps fine marks from aliasing, at a fraction of the cost of an exact area filter.
    while pixels.shape[1] >= 2 * width and pixels.shape[0] >= 2 * height:
        even = pixels[: pixels.shape[0] // 2 * 2, : pixels.shape[1] // 2 * 2]
        pixels = cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_LINEAR)


def resized_rows(image: np.ndarray, width: int, height: int, rows: slice) -> np.ndarray:
    """Some rows of the resized image, without making the rest of a large one."""
    if height <= image.shape[0] or rows.stop - rows.start == height:
        return resize(image, width, height)[rows]
    across, down = image.shape[1] / width, image.shape[0] / height
    back = np.array([[across, 0, (across - 1) / 2], [0, down, down * (rows.start + 0.5) - 0.5]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, back, (width, rows.stop - rows.start), None, flags, cv2.BORDER_REPLICATE)


def centre_square(photo: Photo, side: int) -> Image.Image:
    return ImageOps.fit(open_photo(photo, 4 * side), (side, side))
