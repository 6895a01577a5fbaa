"""One fruit's `Plan`, laid over its part of a photo."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from ripeness.nn.resizing import resize, resized_rows
from ripeness.ripening.turning import BLACK, Plan, shares

FINEST = 1000  # spots are drawn on a grid of at most this side, and enlarged from there
SPOTTY = (0.3, 0.55)  # how far a pixel's logit is from its neighbours': in a front, and among spots
LOGISTIC = 1.81  # the standard deviation of the distribution whose integral is the sigmoid


@dataclass(frozen=True)
class Repainting:
    """new = (1 - cover) old + colour x old's brightness. So skin finer than the networks' square stays."""

    maps: np.ndarray  # over the fruit's window: colour times cover, then cover
    lamp: np.ndarray  # how the photo's light scales red, green and blue

    def moved(self, colours: np.ndarray, height: int, rows: slice) -> np.ndarray:
        """new - old, for some rows of a window of this height. Colours are in 0..255."""
        maps = resized_rows(self.maps, colours.shape[1], height, rows)
        lifted: np.ndarray = cv2.transform(colours, np.column_stack([np.eye(3), 255 * BLACK * self.lamp]))
        brightness: np.ndarray = cv2.transform(lifted, np.outer(self.lamp, 1 / self.lamp) / 3)
        brightness *= cv2.transform(maps, np.eye(3, 4))
        lifted *= cv2.transform(maps, np.tile([0.0, 0, 0, 1], (3, 1)))
        return brightness - lifted


class Looks:
    """What one fruit looks like on any day."""

    def __init__(
        self, plan: Plan[np.ndarray], place: tuple[slice, slice], own: float, lamp: np.ndarray
    ) -> None:
        """`plan` is for this fruit alone, whose window fills `place` of its square."""
        light, hue, (skin,), turning, rates = (each[0] for each in plan)
        self.own, self.lamp, side = own, lamp, light.shape[-1]
        skin = resize(skin, side, side)[place]
        self.looks = []
        for gain, colour in zip(light[(..., *place)] * skin, hue, strict=True):
            self.looks.append(cv2.merge([*(resize(each, side, side)[place] * gain for each in colour), skin]))
        self.turning = [resize(days, side, side)[place] for days in turning]
        self.rates = rates.tolist()

    def sharpen(self, alpha: np.ndarray, longest: int, rng: np.random.Generator) -> None:
        """For a window whose longest side has that many pixels. `alpha` is the fruit's, on the square.

        In a large photo a half-turned pixel of the square is specks on unturned skin, not a blur. So a
        spotty change is made quicker, and its days are scattered to keep the same mean.
        """
        zoom, core = min(longest, FINEST) / max(alpha.shape), cv2.erode(alpha, np.ones((5, 5))) + 1e-6
        grid = [round(side * zoom) for side in alpha.shape[::-1]]
        scatters = []
        for days, rate in zip(self.turning, self.rates, strict=True):
            uneven = rate * np.average(np.abs(days - cv2.GaussianBlur(days, (0, 0), 2)), weights=core)
            scatters.append(np.interp(uneven, SPOTTY, [0, 0.75]) * np.interp(zoom, [1.5, 3], [0, 1]))
        if not any(scatters):
            return
        specks = _specks(rng, max(grid))[: grid[1], : grid[0]]
        for change, (scatter, rate) in enumerate(zip(scatters, self.rates, strict=True)):
            days = cv2.resize(self.turning[change], grid, interpolation=cv2.INTER_CUBIC)
            self.turning[change] = cv2.scaleAdd(specks, LOGISTIC * np.sqrt(scatter) / rate, days)
            self.rates[change] = float(rate / np.sqrt(1 - scatter))

    def look(self, number: int) -> Repainting:
        return Repainting(self.looks[number], self.lamp)

    def on(self, day: float) -> Repainting:
        height, width = self.turning[0].shape
        maps = np.zeros((height, width, 4), np.float32)
        for look, share in zip(self.looks, shares_on(self.turning, self.rates, self.own, day), strict=True):
            if share.max() > 0.002:
                maps += cv2.multiply(resize(look, width, height), cv2.merge([share] * 4))
        return Repainting(maps, self.lamp)


def _specks(rng: np.random.Generator, side: int) -> np.ndarray:
    """Noise of two grains with a deviation of 1, which is the same picture at any side."""
    coarse, fine = (
        cv2.GaussianBlur(rng.standard_normal((n, n), np.float32), (0, 0), 0.8) for n in (200, 500)
    )
    both = fine + resize(coarse, *fine.shape)
    return resize(both / both.std(), side, side)


def shares_on(turning: list[np.ndarray], rates: list[float], own: float, day: Any) -> list[np.ndarray]:
    """Each look's share of each pixel, on one day or a column of days."""
    now, then = (
        [0.5 + 0.5 * np.tanh((at - days) * (rate / 2)) for days, rate in zip(turning, rates, strict=True)]
        for at in (own, day)
    )
    return shares(now, then, own, day)
