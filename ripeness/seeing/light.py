"""The lamp that a photo was taken under, judged from what lies around the fruit."""

from dataclasses import dataclass

import cv2
import numpy as np

from ripeness.nn.resizing import resize
from ripeness.seeing.fruit import Fruit

SIDE = 64


@dataclass(frozen=True)
class Light:
    """The colour of a white or grey surface in a photo, and how surely there is one, from 0 to 1."""

    white: np.ndarray
    sure: float

    def gains(self, usual: list[float] | None) -> np.ndarray:
        """How this light scales red, green and blue, beside the light in which white looks `usual`."""
        if usual is None:
            return np.ones(3, np.float32)
        logs = np.log(self.white / usual)
        # A grey table is as likely as a dim room, so only so much is put down to exposure.
        logs += np.clip(logs.mean(), -0.45, 0.3) - logs.mean()
        return np.exp(self.sure * logs).astype(np.float32)


def judge_light(photo: np.ndarray, fruits: list[Fruit]) -> Light:
    """The white patch rule: the lightest broad surface shows the lamp, if a lamp can have its colour."""
    covered = np.zeros((SIDE, SIDE), np.float32)
    for fruit in fruits:
        fruit.add_to(covered)
    free = cv2.dilate(covered, np.ones((5, 5), np.uint8)) < 0.1
    skip = max(1, min(photo.shape[:2]) // (2 * SIDE))
    pixels = (resize(photo[::skip, ::skip], SIDE, SIDE)[free] + 1.0) / 256
    if len(pixels) < 40:
        return Light(np.ones(3), 0.0)
    light = pixels.sum(1)
    white = np.median(pixels[light >= np.percentile(light, 70)], 0)
    red, green, blue = np.log(white)
    hues = np.log(pixels / white)
    breadth = ((np.ptp(hues, axis=1) < 0.08) & (abs(hues.mean(1)) < 0.2)).mean()
    sure = (
        np.interp(breadth, [0.15, 0.35], [0, 1])
        * np.interp(red - blue, [-0.4, -0.3, 0.38, 0.5], [0, 1, 1, 0])  # from open shade to a warm bulb
        * np.interp(abs(green - 0.6 * red - 0.4 * blue), [0.05, 0.09], [1, 0])  # lamps are not green or pink
        * np.interp(white.max(), [0.3, 0.42], [0, 1])
    )
    return Light(white, float(sure))


def usual_white(lights: list[Light]) -> list[float] | None:
    """Of a crop's training photos, if most of them show any."""
    whites = [light.white for light in lights if light.sure > 0.5]
    return np.median(whites, 0).round(3).tolist() if 2 * len(whites) > len(lights) else None
