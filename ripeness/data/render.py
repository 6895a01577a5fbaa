"""Synthetic pictures: the practice set, and the shipped examples (`python -m ripeness.data.render`)."""

from pathlib import Path

import numpy as np
from PIL import Image

from ripeness.data.examples import save_rendered
from ripeness.data.studio import Colour, Point, Skin, Studio

PRACTICE_STAGES = ("0_green", "1_yellow", "2_red", "3_dark")
_PRACTICE_COLOURS = [(70, 125, 45), (135, 160, 55), (215, 150, 45), (185, 45, 35), (65, 22, 35)]


def write_practice_set(folder: Path, photos_per_stage: int = 40, seed: int = 0) -> Path:
    """A made-up berry in four stages, as `<split>/<stage>/*.jpg`."""
    for stage, name in enumerate(PRACTICE_STAGES):
        for number in range(photos_per_stage):
            studio = Studio(96, 96, (seed * len(PRACTICE_STAGES) + stage) * 100_000 + number)
            rng, ripeness = studio.rng, stage + studio.rng.random()
            grey = rng.uniform(175, 230)
            studio.stone((grey, grey * rng.uniform(0.96, 1), grey * rng.uniform(0.9, 1)))
            skin = Skin(_berry(ripeness - 0.15), _berry(ripeness + 0.25), length=rng.uniform(1.05, 1.3))
            centre = rng.normal(0.5, 0.015), rng.normal(0.5, 0.015)
            studio.fruit(centre, rng.uniform(0.25, 0.31), rng.uniform(0, 6.3), skin)
            path = folder / ("val" if number % 5 == 1 else "train") / name / f"{number:04d}.jpg"
            path.parent.mkdir(parents=True, exist_ok=True)
            studio.picture().save(path, quality=92)
    return folder


def _berry(ripeness: float) -> Colour:
    channels = zip(*_PRACTICE_COLOURS, strict=True)
    red, green, blue = (float(np.interp(ripeness, range(5), channel)) for channel in channels)
    return red, green, blue


def _towards(start: Point, angle: float, distance: float) -> Point:
    return start[0] + distance * float(np.cos(angle)), start[1] + distance * float(np.sin(angle))


def avocados() -> Image.Image:
    studio = Studio(1600, 1200, 1)
    studio.wood((205, 170, 128))
    studio.leaf((0.8, 0.72), 0.33, -1.1, (58, 98, 42), 0.2)
    studio.leaf((0.8, 0.72), 0.3, -2.9, (66, 108, 44), 0.2)
    for at, radius, angle, green in [
        ((0.3, 0.38), 0.165, -1.25, (92, 128, 44)),
        ((0.655, 0.35), 0.145, -2.0, (80, 116, 44)),
    ]:
        skin = Skin(green, (112, 138, 48), length=1.42, taper=0.3, pebbles=1, gloss=0.16)
        studio.fruit(at, radius, angle, skin)
        studio.stem([_towards(at, angle, far * radius) for far in (1.39, 1.45)], 0.012, (150, 120, 70))
    return studio.picture()


def tomatoes() -> Image.Image:
    studio = Studio(1600, 1200, 2)
    studio.stone((214, 212, 206))
    fruits = [((0.25, 0.3), 0.15), ((0.51, 0.53), 0.155), ((0.75, 0.26), 0.14)]
    for at, radius in fruits:
        skin = Skin((128, 165, 72), (158, 182, 92), length=1.04, lobes=0.03, gloss=0.7)
        studio.fruit(at, radius, studio.rng.uniform(0, 6), skin)
    tops = [(0.28, 0.25), (0.51, 0.47), (0.72, 0.21)]
    for top in tops:
        for sepal in range(6):
            length, angle = studio.rng.uniform(0.06, 0.085), 1.05 * sepal + studio.rng.normal(0, 0.12)
            studio.leaf(top, length, angle, (58, 92, 36), 0.1)
    fork = (0.5, 0.15)
    for top, bend in zip(tops, [(0.37, 0.165), (0.49, 0.3), (0.62, 0.15)], strict=True):
        studio.stem([top, bend, fork], 0.008, (78, 110, 44))
    studio.stem([fork, (0.51, 0.06), (0.56, -0.02)], 0.011, (78, 110, 44))
    return studio.picture()


def coffee() -> Image.Image:
    studio = Studio(1600, 1200, 3)
    studio.stone((208, 202, 192))
    studio.leaf((0.14, 0.47), 0.42, -1.35, (44, 88, 40))
    studio.leaf((0.72, 0.35), 0.44, 0.85, (50, 96, 42))
    studio.stem([(-0.02, 0.51), (0.5, 0.39), (1.02, 0.31)], 0.012, (122, 92, 60))
    for node, angles in [((0.36, 0.418), (-1.75, 0.95, 2.2)), ((0.62, 0.368), (-2.0, -0.75, 1.5))]:
        for angle in angles:
            studio.stem([node, _towards(node, angle, 0.07)], 0.007, (98, 112, 50))
            skin = Skin((62, 104, 36), (84, 120, 40), length=1.27, gloss=0.4)
            studio.fruit(_towards(node, angle, 0.145), studio.rng.uniform(0.066, 0.075), angle, skin)
    return studio.picture()


def bananas() -> Image.Image:
    studio = Studio(1600, 1200, 4)
    studio.stone((216, 214, 210))
    for at, angle in [((0.5, 0.23), -0.1), ((0.49, 0.53), 0.06)]:
        skin = Skin((118, 152, 52), (140, 166, 60), length=5.2, gloss=0.12, bend=2)
        stalk, tip = (_towards(_towards(at, angle, end * 0.068), angle - 1.57, 0.064) for end in (5.1, -5.1))
        studio.stem([stalk, _towards(stalk, angle - 0.8, 0.07)], 0.014, (104, 124, 48))
        studio.fruit(at, 0.068, angle, skin)
        studio.stem([tip, _towards(tip, angle - 2.5, 0.008)], 0.011, (52, 42, 28))
    return studio.picture()


def strawberries() -> Image.Image:
    studio = Studio(1600, 1200, 5)
    studio.stone((218, 217, 216))
    for at, radius, angle in [((0.3, 0.42), 0.17, -1.2), ((0.71, 0.41), 0.15, -1.9)]:
        skin = Skin((214, 218, 150), (226, 220, 168), length=1.4, taper=-0.4, gloss=0.3, seeds=1)
        studio.fruit(at, radius * 0.7, angle, skin)
        top = _towards(at, angle, 0.9 * radius)
        studio.stem([top, _towards(top, angle + 0.2, 0.08)], 0.007, (104, 134, 52))
        for sepal in range(8):
            studio.leaf(top, studio.rng.uniform(0.07, 0.1), angle + 0.5 * sepal - 1.75, (70, 116, 40), 0.2)
    return studio.picture()


if __name__ == "__main__":
    drawers = {"avocado": avocados, "tomato": tomatoes, "coffee": coffee}
    for crop, draw in (drawers | {"banana": bananas, "strawberry": strawberries}).items():
        save_rendered(draw(), crop, crop)
