"""The crops that the second look learns from, with what is known of each."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from ripeness.apples import names
from ripeness.apples.cropping import areas, cut, ovals, window
from ripeness.apples.datasets import DefectSet
from ripeness.apples.finder import Finder, distinct
from ripeness.apples.look.features import SIDE
from ripeness.apples.recipe import paste
from ripeness.apples.recipe.stock import Scene, pixels_of, source_of
from ripeness.data.boxes import read_boxes
from ripeness.nn.resizing import resize_by_halves
from ripeness.photos import photos_in

SOUND, SOMEWHERE, DAMAGED = 0, 128, 255  # in a target. A coarse box says only that damage is somewhere in it
LOOKALIKES = ("nectarine", "peach", "plum", "pomegranate", "tomato", "pear", "mango", "passion-fruit")
SIZE = 256
MADE = 500


@dataclass(frozen=True)
class Crop:
    """A crop's grade is empty where it should not teach one, and its target is None where it is unknown."""

    name: str
    pixels: np.ndarray
    grade: str
    target: np.ndarray | None = None
    boxes: np.ndarray = field(default_factory=lambda: np.zeros((0, 4)))


def crops_in(data: Path, split: str) -> Iterator[Crop]:
    """Validation holds real photos only."""
    rng, finder = np.random.default_rng(0), Finder("apple-finder")
    yield from _graded(data / "apples", split)
    yield from _marked(data / "apples", split)
    yield from _in_bins(data / "apples", split, finder)
    yield from _other_produce(data, split, finder)
    if split == "train":
        yield from _made(data / "apples", rng)


def _graded(apples: Path, split: str) -> Iterator[Crop]:
    for number, path in enumerate(photos_in(apples / "grades" / split)):
        source, grade = source_of(path), path.parent.name
        if split != "train" or source not in ("bbch76", "fuji") or number % 2:  # these repeat themselves
            # Of the sources, only rf100 calls apples with marks sound.
            clean = grade in (names.RIPE, names.UNRIPE) and source != "rf100"
            yield Crop(path.stem, pixels_of(path), grade, _blank() if clean else None)


def _marked(apples: Path, split: str) -> Iterator[Crop]:
    marked = DefectSet(apples / "defects", "apple-finder")
    for number, item in enumerate(getattr(marked.data, split)):
        source = source_of(item.path)
        for place, crop in enumerate(marked.crops([item], SIZE) if source != "ssda" or number % 2 else []):
            if item.mask:
                target = (resize_by_halves(crop.pixels[..., 3], SIDE, SIDE) > 127) * np.uint8(DAMAGED)
            else:
                target = _boxed(crop.boxes)
            # A pinpoint blemish is lost at this size, and is left to the defect detector.
            plain = areas(crop.boxes).sum() > 0.015
            grade = names.DEFECTIVE if plain else ""
            yield Crop(f"{item.path.stem}#{place}", crop.pixels[..., :3], grade, target, crop.boxes)


def _boxed(boxes: np.ndarray) -> np.ndarray:
    target = _blank()
    for x0, y0, x1, y1 in (window(box, target.shape, 0) for box in boxes):
        target[y0:y1, x0:x1] = SOMEWHERE
    small = boxes[areas(boxes) < 0.03]
    inset = np.tile(small[:, 2:] - small[:, :2], 2) * [0.15, 0.15, -0.15, -0.15]
    target[ovals(small + inset, SIDE).any(0)] = DAMAGED
    return target


def _in_bins(apples: Path, split: str, finder: Finder) -> Iterator[Crop]:
    """All that the finder boxes in this split's shop bins: stickers, stem ends, glints and halves."""
    own = {path.stem.rsplit("_", 1)[0] for path in photos_in(apples / "grades" / split)}
    for path in photos_in(apples / "shop"):
        if f"shop_{path.stem}" in own:
            for place, crop in enumerate(_found(path, finder, 30)):
                yield Crop(f"bin_{path.stem}#{place}", crop, names.RIPE, _blank())


def _other_produce(data: Path, split: str, finder: Finder) -> Iterator[Crop]:
    """What the finder takes for apples among other things. Every fifth photo is for validation."""
    scored = ("apples/grades/[vt][ae]*/other/*", "apples/find/[vt][ae]*/images/*", "apples/outside/other/*")
    held = {_bare(path) for pattern in (*scored, "phone/*/*") for path in data.glob(pattern)}
    for number, path in enumerate(photos_in(data / "produce/kinds")):
        alike = path.parent.name in LOOKALIKES
        if _bare(path) not in held and (number % 5 == 0) == (split == "val") and (alike or number % 2):
            for place, crop in enumerate(_found(path, finder, 3 if alike else 1)):
                yield Crop(f"produce_{path.parent.name}-{path.stem}#{place}", crop, names.OTHER)


def _made(apples: Path, rng: np.random.Generator) -> Iterator[Crop]:
    """Sharp green apples on trees, and scattered marks with exact masks. Public sets have few."""
    sound, lesions = [], []
    for item in read_boxes(apples / "find").train:
        if source_of(item.path) == "rf100" and not item.labels.any():
            scene = Scene("", pixels_of(item.path), item.boxes, item.labels)
            sound += scene.crops(0, 110, 0.08)[:3]
            for crop in scene.crops(0, 56, 0.08)[: 5 if (leafy := scene.leafy()) else 1]:
                if paste.redness(paste.middle(crop)).mean() > 0.5:
                    grade = names.UNRIPE if leafy else names.RIPE
                    yield Crop("painted_", paste.turn_green(crop, rng), grade, _blank())
    for item in read_boxes(apples / "defects").train:
        if item.mask:
            lesions += paste.lesions_in(pixels_of(item.path), pixels_of(item.mask)[..., 0])
    skin = ovals(np.array([[0.1, 0.1, 0.9, 0.9]]), SIZE)[0]
    for number in range(MADE):
        apple = resize_by_halves(sound[rng.integers(len(sound))], SIZE, SIZE)
        apple = paste.turn_green(apple, rng) if rng.random() < 0.4 else apple
        if number % 2:
            made, _, mask = paste.injure(apple, lesions, rng, reach=0.38)
        else:
            made = np.where(skin[..., None], paste.blotch(apple, rng), apple)
            mask = (cv2.absdiff(made, apple).sum(2) > 0.22 * (apple.sum(2) + 30)) * np.uint8(DAMAGED)
        target = (resize_by_halves(mask, SIDE, SIDE) > 127) * np.uint8(DAMAGED)
        yield Crop("grafted_", made, names.DEFECTIVE if target.mean() > 3 else "", target)


def _found(path: Path, finder: Finder, most: int) -> list[np.ndarray]:
    boxes = finder(pixels := pixels_of(path), 0.3).boxes
    return [cut(pixels, box) for box in boxes[distinct(boxes)][:most]]


def _bare(path: Path) -> str:
    """Several sets draw on the same shop photos, each under a prefix of its own."""
    return re.sub(r"^(shop|grocery|other)_", "", path.stem)


def _blank() -> np.ndarray:
    return np.full((SIDE, SIDE), SOUND, np.uint8)
