"""A tiny renderer: fruit, leaves and stems as lit height fields on a table. No photo goes into it."""

from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

Colour = tuple[float, float, float]  # sRGB, 0..255
Point = tuple[float, float]  # in shares of the picture's width

LIGHT = np.array([-0.42, -0.5, 0.76], np.float32)


@dataclass(frozen=True)
class Skin:
    colour: Colour
    blush: Colour  # a second colour, in patches
    length: float = 1.0  # over width
    taper: float = 0.0  # narrower towards the stem
    pebbles: float = 0.0
    lobes: float = 0.0
    gloss: float = 0.5
    bend: float = 0.0  # how far the ends curve away, in radii
    seeds: float = 0.0


class Studio:
    def __init__(self, width: int, height: int, seed: int) -> None:
        self.rng, self.pixel = np.random.default_rng(seed), 1 / width
        self.y, self.x = np.mgrid[:height, :width].astype(np.float32) / width
        self.light = np.zeros((height, width, 3), np.float32)  # linear RGB

    def noise(self, across: float, down: float | None = None) -> np.ndarray:
        """Smooth noise with that many bumps to the picture's width."""
        rows = round((down or across) * self.x.shape[0] * self.pixel)
        cells = self.rng.standard_normal((rows + 2, round(across) + 2), np.float32)
        return cv2.resize(cells, self.x.shape[::-1], interpolation=cv2.INTER_CUBIC)

    def wood(self, colour: Colour) -> None:
        plank, across = np.divmod(self.y + 0.07, 0.27)
        rings = np.sin(260 * self.y + 5 * self.noise(2, 9) + 1.2 * self.noise(7, 40) + 9 * plank)
        grain = 0.035 * rings + 0.05 * self.noise(8, 420) + 0.04 * self.noise(70, 700)
        tone = grain + 0.07 * self.noise(3, 30)
        joints = 1 - 0.75 * np.exp(-((np.minimum(across, 0.27 - across) / 0.0022) ** 2))
        self.light[:] = _linear(colour) * (np.exp(1.5 * tone + 0.1 * np.sin(5 * plank)) * joints)[..., None]

    def stone(self, colour: Colour) -> None:
        tone = sum(self.noise(n) * size for n, size in [(4, 0.04), (14, 0.025), (60, 0.02), (400, 0.03)])
        self.light[:] = _linear(colour) * np.exp(tone)[..., None]

    def fruit(self, at: Point, radius: float, angle: float, skin: Skin) -> np.ndarray:
        """Draw a fruit with its stem end towards `angle`, and return its opacity."""
        along, across = self._turned(at, angle)
        across = across + skin.bend * radius * ((along / radius / skin.length) ** 2 - 0.5)
        turn = np.arctan2(across, along)
        lobes = np.cos(5 * turn + np.sin(2 * turn)) * np.minimum(1, (along**2 + across**2) / radius**2)
        ripple = 1 + 0.012 * self.noise(0.8 / radius) + skin.lobes * lobes / 3
        u = along / (radius * skin.length * ripple)
        width = radius * ripple * (1 - skin.taper * (0.5 + 0.5 * np.tanh(2.2 * (u - 0.2))))
        depth = 1 - u**2 - (across / width) ** 2
        height = (radius + width) / 2 * np.sqrt(np.maximum(depth, 0))
        bumps = self.noise(24 / radius) + 0.5 * self.noise(45 / radius)
        height += radius * (0.0045 * skin.pebbles + 0.00012) * bumps + 0.004 * radius * self.noise(3 / radius)
        patches = 1 / (1 + np.exp(0.5 - 0.9 * self.noise(1.2 / radius) - 0.3 * self.noise(7 / radius)))
        albedo = _linear(skin.colour) + patches[..., None] * (_linear(skin.blush) - _linear(skin.colour))
        albedo *= np.exp((0.17 * skin.pebbles + 0.012) * bumps)[..., None]
        albedo *= 1 - 0.7 * skin.pebbles * np.clip(self.noise(20 / radius) - 1.7, 0, 1)[..., None]
        if skin.seeds:  # in slanting rows, each in a pit
            rows, turns = 15 * np.arcsin(u.clip(-1, 1)), 13 * np.arcsin((across / width).clip(-1, 1))
            pits = skin.seeds * np.clip(np.cos(rows) * np.cos(turns), 0, 1)
            height -= 0.02 * radius * pits**2
            albedo += (pits**6).clip(0, 1)[..., None] * (_linear((150, 135, 40)) - albedo)
        return self._add(albedo, height, depth * width / 2, skin.gloss, radius)

    def leaf(self, base: Point, length: float, angle: float, colour: Colour, width: float = 0.22) -> None:
        along, across = self._turned(base, angle)
        u = along / length
        across = np.abs(across - length * self.rng.uniform(-0.25, 0.25) * u * (1 - u))
        edge = 4 * width * length * u * (1 - u) * (1.15 - 0.45 * u.clip(0, 1)) * (1 + 0.03 * np.sin(38 * u))
        ribs = np.abs(np.sin(26 * (u - 0.9 * across / length)))
        veins = np.maximum(np.exp(-((across / (0.008 * length)) ** 2)), 0.5 * np.exp(-((ribs / 0.1) ** 2)))
        height = 0.35 * across - 1.6 * across**2 / length + 0.022 * width * length * np.sqrt(ribs + 0.03)
        mottled = _linear(colour) * np.exp(0.08 * self.noise(30))[..., None]
        albedo = mottled * (1 + veins[..., None] * [1.8, 1, 0.5])
        self._add(albedo, height + 0.0012 * self.noise(18), edge - across, 0.12, 0.1 * length)

    def stem(self, points: list[Point], radius: float, colour: Colour) -> None:
        """A tube through the points."""
        steps = np.linspace(0, 1, len(points))
        curve = np.polynomial.polynomial.polyfit(steps, points, len(points) - 1)
        path = np.polynomial.polynomial.polyval(np.linspace(0, 1, 60), curve).T / self.pixel
        away = np.ones(self.x.shape, np.uint8)
        cv2.polylines(away, [path.astype(np.int32)], False, 0)
        distance = cv2.distanceTransform(away, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
        gap = cv2.GaussianBlur(distance, (0, 0), 1.5) * self.pixel
        thick = radius * (1 + 0.06 * self.noise(35))
        albedo = _linear(colour) * np.exp(0.14 * self.noise(260) + 0.1 * self.noise(40))[..., None]
        self._add(albedo, np.sqrt(np.maximum(thick**2 - gap**2, 0)), thick - gap, 0.05, 2 * radius)

    def picture(self) -> Image.Image:
        falloff = 1.1 - 0.45 * ((self.x - 0.4) ** 2 + (self.y - 0.28) ** 2)
        shown = 255 * (self.light * falloff[..., None]).clip(0, 1) ** (1 / 2.2)
        return Image.fromarray((shown + self.rng.normal(0, 1.2, shown.shape)).clip(0, 255).astype(np.uint8))

    def _turned(self, origin: Point, angle: float) -> tuple[np.ndarray, np.ndarray]:
        x, y, cos, sin = self.x - origin[0], self.y - origin[1], float(np.cos(angle)), float(np.sin(angle))
        return cos * x + sin * y, cos * y - sin * x

    def _add(
        self, albedo: np.ndarray, height: np.ndarray, inside: np.ndarray, gloss: float, lift: float
    ) -> np.ndarray:
        """Light a surface and lay it on the picture. `inside` is the distance in from its outline."""
        alpha = np.clip(inside / self.pixel + 0.5, 0, 1).astype(np.float32)
        for offset, blur, darkness in [(0.3, 0.22, 0.62), (0.07, 0.07, 0.5)]:  # cast shadow, contact shadow
            shift = np.column_stack([np.eye(2), -LIGHT[:2] / 0.65 * offset * lift / self.pixel])
            moved = cv2.warpAffine(alpha, shift, alpha.shape[::-1])
            self.light *= 1 - darkness * cv2.GaussianBlur(moved, (0, 0), blur * lift / self.pixel)[..., None]
        down, across = np.gradient(height, self.pixel)
        normal = np.dstack([-across, -down, np.ones_like(down)])
        normal /= np.linalg.norm(normal, axis=2, keepdims=True)
        facing = normal[..., 2]
        diffuse = 0.1 + 0.2 * facing + 0.85 * np.clip((normal @ LIGHT + 0.2) / 1.2, 0, 1) ** 1.4
        halfway = np.clip(normal @ ((LIGHT + np.array([0, 0, 1])) / 1.876), 0, 1)
        glint = 0.8 * np.minimum(1, 1.6 * halfway**170)
        shine = gloss * (glint + 0.09 * halfway**16 + 0.06 * (1 - facing) ** 3)
        self.light += alpha[..., None] * (albedo * diffuse[..., None] + shine[..., None] - self.light)
        return alpha


def _linear(colour: Colour) -> np.ndarray:
    return (np.array(colour, np.float32) / 255) ** 2.2
