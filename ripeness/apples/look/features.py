"""What the frozen DINOv2 sees in one apple's crop."""

from dataclasses import dataclass

import numpy as np

from ripeness.apples.cropping import brighten, ovals
from ripeness.nn.resizing import resize_by_halves
from ripeness.seeing import features

GRID = 12  # patches along a side
SIDE = 8 * GRID  # of the pixels from which damage is outlined
WIDTH = 2 * features.WIDTH
_SKIN = ovals(np.array([[0.1, 0.1, 0.9, 0.9]]), GRID)[0]


@dataclass(frozen=True)
class View:
    """One crop, described."""

    pixels: np.ndarray  # SIDE x SIDE x 3
    patches: np.ndarray  # GRID x GRID tokens
    summary: np.ndarray  # the class token and the skin's mean token, WIDTH in all


def view_of(crop: np.ndarray) -> View:
    pixels = brighten(resize_by_halves(crop, *[GRID * features.PATCH] * 2))
    tokens = features.session().run(None, {"pixels": pixels[None]})[0][0]
    patches = tokens[1:].reshape(GRID, GRID, -1)
    summary = np.concatenate([tokens[0], patches[_SKIN].mean(0)])
    return View(resize_by_halves(pixels, SIDE, SIDE), patches, summary)
