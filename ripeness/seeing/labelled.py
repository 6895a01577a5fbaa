"""Photos with every fruit outlined and named, and the whole fruits that can be cut out of them."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from ripeness.errors import InputError
from ripeness.photos import open_photo, photos_in
from ripeness.seeing.edges import Outline
from ripeness.seeing.finder import find_fruit
from ripeness.seeing.fruit import solidity

SIDE = 384
UNKNOWN = 255  # in a mask: perhaps fruit, with no outline
MIXED = "mixed"  # the folder of photos with several kinds
WITH_CALYX = ("tomato", "strawberry")
RED = 0.2
HELD_OUT = 20  # one photo in so many


@dataclass(frozen=True)
class Labelled:
    """A photo, and a mask that numbers its fruits from 1."""

    photo: np.ndarray
    mask: np.ndarray
    kind: str

    @cached_property
    def skin(self) -> np.ndarray:
        """1 where a fruit ripens. Outlines take in the calyx, which on red fruit can be told by its hue."""
        skin = ((self.mask > 0) & (self.mask < UNKNOWN)).astype(np.uint8)
        if self.kind in WITH_CALYX:
            red = cv2.blur(redness(self.photo), (3, 3))
            green = (red < 0.02) & (self.photo.min(2) < 130)  # and no glint
            for number in np.unique(self.mask[skin > 0]):
                own = self.mask == number
                if np.percentile(red[own], 60) > RED:
                    skin[own & green] = 0
        return skin

    def sprites(self) -> list[np.ndarray]:
        """Its largest whole fruits as RGB, opacity and skin. A bitten outline would give pasting away."""
        numbers, areas = np.unique(self.mask[(self.mask > 0) & (self.mask < UNKNOWN)], return_counts=True)
        found = []
        for number in numbers[np.argsort(-areas)][: (areas > 700).sum()]:
            own = (self.mask == number).astype(np.uint8)
            x, y, width, height = cv2.boundingRect(own)
            inside = min(x, y, own.shape[1] - x - width, own.shape[0] - y - height) >= 2
            if inside and solidity(own) > (0.55 if len(numbers) <= 2 or width + height > 260 else 0.96):
                box = np.s_[max(0, y - 4) : y + height + 4, max(0, x - 4) : x + width + 4]
                colours, alpha = Outline(self.photo[box], own[box].astype(np.float32), band=1).cut()
                skin = 1 - (own - self.skin * own)[box]
                found.append(np.dstack([colours, 255 * alpha, 255 * skin]).round().astype(np.uint8))
        return found[:6]


def read_labelled(folder: Path, leave_out: list[str]) -> tuple[list[Labelled], list[Labelled]]:
    """Training and validation photos, from photos/<kind>/x.jpg with masks/<kind>/x.png.

    The shipped matte outlines a photo that has no mask.
    """
    found, unwanted = [], [*leave_out, MIXED] if leave_out else []
    for path in photos_in(folder / "photos") or photos_in(folder):
        if path.parent.name in unwanted:
            continue
        photo = np.asarray(open_photo(path, SIDE))
        file = folder / "masks" / path.parent.name / f"{path.stem}.png"
        if file.exists():
            mask = np.asarray(Image.open(file).resize(photo.shape[1::-1], Image.Resampling.NEAREST))
        else:
            mask = np.zeros(photo.shape[:2], np.uint8)
            for number, fruit in enumerate(find_fruit(photo)[: UNKNOWN - 1], 1):
                mask[fruit.add_to(np.zeros(mask.shape, np.float32)) > 0.5] = number
        found.append(Labelled(photo, mask, path.parent.name))
    if not found:
        raise InputError(f"{folder} holds no photos.")
    train = [each for number, each in enumerate(found, 1) if number % HELD_OUT]
    return train, found[HELD_OUT - 1 :: HELD_OUT] or train


def redness(pixels: np.ndarray) -> np.ndarray:
    """From -1 (green) to 1 (red)."""
    red, green = (pixels[..., channel].astype(np.float32) for channel in (0, 1))
    return (red - green) / (red + green + 20)
