"""Arrays and tensors as pictures."""

from typing import Any

import numpy as np
from PIL import Image

from ripeness.errors import InputError

_CHANNELS = (1, 3, 4)


def as_image(array: Any) -> Image.Image:
    """From grey, RGB or RGBA, with channels last or first: whole numbers to 255, or fractions to 1."""
    if hasattr(array, "detach"):  # a torch tensor, on any device
        array = (array.float() if array.is_floating_point() else array).detach().cpu().numpy()
    pixels = np.asarray(array)
    if pixels.ndim == 4 and len(pixels) == 1:
        pixels = pixels[0]
    if pixels.ndim == 2:
        pixels = pixels[..., None]
    if pixels.ndim == 3 and pixels.shape[2] not in _CHANNELS:
        pixels = np.moveaxis(pixels, 0, 2)
    if pixels.ndim != 3 or pixels.shape[2] not in _CHANNELS or not pixels.size:
        raise InputError(
            f"An array of shape {np.shape(array)} is not one photo. Give height x width x 3, or "
            "3 x height x width. `age_all`, `grade_all` and `ripen_all` take several."
        )
    pixels = _as_bytes(pixels)
    return Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)


def _as_bytes(pixels: np.ndarray) -> np.ndarray:
    if pixels.dtype.kind not in "uif":
        raise InputError(f"A photo's array holds numbers, not {pixels.dtype}.")
    if pixels.dtype == np.uint16:
        return (pixels >> 8).astype(np.uint8)
    low, high = pixels.min(), pixels.max()
    if pixels.dtype.kind != "f" and low >= 0 and high <= 255:
        return pixels.astype(np.uint8)
    if pixels.dtype.kind == "f" and low >= -0.25 and high <= 1.25:  # resizing overshoots a little
        return (255 * pixels.clip(0, 1).astype(np.float32)).round().astype(np.uint8)
    raise InputError(
        f"This {pixels.dtype} array runs from {low:g} to {high:g}. A photo's integers run from 0 to 255, "
        "and its floats from 0 to 1. Undo any normalising first."
    )
