"""Renders the shipped example photos: `python -m ripeness.apples.examples`."""

import numpy as np
from PIL import Image

from ripeness.data.examples import save_rendered
from ripeness.data.studio import Colour, Point, Studio


class Orchard(Studio):
    def apple(
        self, at: Point, radius: float, ground: Colour, blush: Colour, tilt: float, rot: tuple = ()
    ) -> None:
        """An apple seen from a little above. `rot` holds the x, y and radius of each lesion, in radii."""
        x, y = (part / radius for part in self._turned(at, tilt))
        turn = np.arctan2(x, -y)
        # Broad shoulders, and a dip at the stem and at the calyx.
        shoulders = 1 + 0.045 * np.cos(turn) - 0.035 * np.cos(2 * turn)
        outline = shoulders - 0.012 * np.cos(4 * turn) + 0.012 * np.sin(3 * turn)
        depth = 1 - (x**2 + y**2) / (outline - 0.06 * np.exp(-((turn / 0.3) ** 2))) ** 2
        well = np.hypot(x, (y + 0.62) * 1.9)
        dome = np.sqrt(np.maximum(depth, 0))
        height = dome - 0.3 * np.exp(-((well / 0.3) ** 1.6)) + 0.003 * self.noise(3 / radius)

        # Stripes run like meridians, from the stem well.
        meridian = np.arctan2(x, (y + 0.62) * 0.8 + 0.5 * dome * np.tanh(4 * (y + 0.62)))
        stripes = sum(self._stripes(meridian, radius, count) for count in (40, 130, 330))
        red = 1.7 + 0.3 * stripes + 0.9 * self.noise(0.9 / radius) + 0.3 * self.noise(25 / radius, 6 / radius)
        skin = _mix(np.array(ground), blush, 1 / (1 + np.exp(-red)))
        skin = _mix(skin, (150, 150, 60), np.exp(-((well / (0.24 + 0.02 * stripes)) ** 2)))
        skin = _mix(skin, (52, 44, 18), np.exp(-((well / 0.12) ** 2)))
        skin = _mix(skin, (235, 215, 150), 0.6 * np.clip(3 * (self.noise(48 / radius) - 2.25), 0, 1))
        for across, down, size in rot:
            distance = np.hypot(x - across, y - down) / size
            reach = distance + 0.1 * self.noise(0.9 / radius / size) + 0.03 * self.noise(16 / radius)
            inside = np.clip((1 - reach) * 9, 0, 1)
            rings = np.sin(50 * size * reach)
            flesh = _mix(np.array((58, 34, 20)), (128, 78, 34), np.clip(reach**2 + 0.14 * rings, 0, 1))
            skin = _mix(skin, flesh * np.exp(0.1 * self.noise(28 / radius))[..., None], inside)
            sunken = size * 0.15 * (reach**2 - 1) + 0.005 * rings + 0.005 * self.noise(15 / radius)
            height += inside * sunken
        height += 0.0002 * self.noise(40 / radius)
        self._add((skin / 255) ** 2.2, radius * height, radius * depth / 2, 0.3, radius)
        cos, sin = np.cos(tilt), np.sin(tilt)
        stalk = [
            (at[0] + radius * (cos * a - sin * b), at[1] + radius * (sin * a + cos * b))
            for a, b in [(0, -0.62), (0.03, -0.87), (0.15, -1.12)]
        ]
        self.stem(stalk, 0.032 * radius, (96, 68, 38))

    def _stripes(self, meridian: np.ndarray, radius: float, count: int) -> np.ndarray:
        wavy = meridian + 0.012 * self.noise(5 / radius)
        return np.interp(wavy, np.linspace(-3.2, 3.2, count), self.rng.normal(size=count))


def _mix(under: np.ndarray, over: Colour | np.ndarray, share: np.ndarray) -> np.ndarray:
    return under + share[..., None] * (np.asarray(over) - under)


def table() -> Image.Image:
    scene = Orchard(1600, 1200, 4)
    scene.wood((200, 168, 130))
    scene.apple((0.2, 0.3), 0.135, (225, 175, 70), (178, 28, 34), -0.2)
    scene.apple((0.8, 0.29), 0.13, (200, 205, 85), (160, 190, 62), 0.25)
    scene.apple((0.5, 0.46), 0.155, (228, 190, 80), (200, 62, 44), 0.1, ((0.25, 0.2, 0.42),))
    return scene.picture()


def spotted() -> Image.Image:
    scene = Orchard(1600, 1200, 5)
    scene.stone((212, 208, 200))
    scene.apple((0.29, 0.39), 0.19, (222, 180, 75), (165, 24, 36), -0.15)
    spots = (-0.3, 0.1, 0.13), (0.3, 0.4, 0.1), (0.42, -0.12, 0.08)
    scene.apple((0.72, 0.39), 0.185, (205, 205, 90), (226, 200, 84), 0.2, spots)
    return scene.picture()


if __name__ == "__main__":
    save_rendered(table(), "apple", "rot")
    save_rendered(spotted(), "apple", "spots")
