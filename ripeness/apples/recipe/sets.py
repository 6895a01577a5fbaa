"""Writes the three training sets. Validation splits hold real photos only."""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TypeVar

import numpy as np
from PIL import Image

from ripeness.apples.cropping import areas, cut, ovals, shared
from ripeness.apples.finder import Finder
from ripeness.apples.recipe import paste
from ripeness.apples.recipe.stock import Scene, Stock, pixels_of, source_of
from ripeness.data.boxes import save_yolo
from ripeness.nn.resizing import resize_by_halves
from ripeness.photos import photos_in

T = TypeVar("T")
NOT_APPLES = {"other": 9, "grocery": 2, "avocado": 1}  # how many of the finder's boxes to take from a photo
CLOSE_UPS = {"bbch76": 0.3, "fuji": 0.12, "bbch81": 0.1, "shop": 0.15}  # share of crops used as whole photos
HELD_OUT = "studio"  # never trained on, so that validation has a source the models have not met


class Sets:
    def __init__(self, stock: Stock, out: Path) -> None:
        self.stock, self.scenes, self.out = stock, stock.scenes, out
        self.rng = np.random.default_rng(0)
        self.trees = [scene for scene in self.scenes["rf100"] + self.scenes["web"] if scene.leafy()]
        self.tables = [s for s in self.scenes["rf100"] if 0 < len(s.boxes) < 12 and not s.leafy()]
        self.orchards = self.scenes["bbch76"] + self.scenes["bbch81"]

    def write_grades(self, finder: Finder | None = None) -> None:
        """With a finder, the second round's set: other composites, and the finder's own crops."""
        crops, folder = self._graded(), self.out / ("grades-mined" if finder else "grades")
        if finder:
            self.rng = np.random.default_rng(1)
            crops = chain(crops, self._mined(finder), self._blushing())
        for split in ("train", "val"):
            for path in photos_in(self.stock.apples / "grades" / split):
                place = "val" if source_of(path) == HELD_OUT else split
                _copy(path, folder / place / path.parent.name / f"{path.stem}-{split}.jpg")
        for number, (source, grade, crop) in enumerate(crops):
            scale = min(1, 224 / max(crop.shape))
            crop = resize_by_halves(crop, round(crop.shape[1] * scale), round(crop.shape[0] * scale))
            (folder / "train" / grade).mkdir(parents=True, exist_ok=True)
            Image.fromarray(crop).save(folder / "train" / grade / f"{source}_m{number}.jpg", quality=92)

    def write_find(self, second: bool = False) -> None:
        folder = self._start_boxes("find", ["val"], "find-green" if second else "find")
        scenes = self.scenes
        bins = [s for s in scenes["shop"] if areas(s.boxes).sum() > 0.5]  # the rest lack many boxes
        real = scenes["rf100"] * 2 + self.orchards + bins * 3 + scenes["web"]
        real += scenes["rot"][::2] + scenes["ssda"][::4]
        others = scenes["other"] * 2 + scenes["grocery"][::2] + scenes["tomato"][::4] + scenes["avocado"][::3]
        if second:
            real += self._green_scenes()
            others = [s for s in others if not (s.name.startswith("tomato") and _is_green(s.pixels))]
        negatives = [Scene(scene.name, scene.pixels) for scene in others]
        for number, scene in enumerate([*real, *negatives, *self._pasted_scenes()]):
            save_yolo(folder, f"{scene.name}-{number}", scene.pixels, scene.boxes, scene.damaged)

    def write_defects(self) -> None:
        folder = self._start_boxes("defects", ["train", "val"], "defects")
        undamaged = [scene for scene in self.scenes["rf100"] if not scene.damaged.any()]
        sound = [crop for scene in undamaged for crop in scene.crops(0, 90, 0.12)[:2]]
        sound += [self._placed(self._sound(), leafy=number % 2 == 0) for number in range(120)]
        photos = photos_in(self.stock.apples / "grades/train")
        graded = [path for path in photos if source_of(path) in ("shop", "fuji", "bbch76", "bbch81")]
        for number, crop in enumerate(sound + [pixels_of(path) for path in graded[::12]]):
            save_yolo(folder, f"sound_m{number}", crop, np.zeros((0, 4)), [])
        for number in range(220):
            apple = resize_by_halves(self._placed(self._sound(), leafy=number % 2 == 0), 288, 288)
            apple, boxes, mask = paste.injure(apple, self.stock.lesions, self.rng, reach=0.33)
            save_yolo(folder, f"grafted_{number}", np.dstack([apple[..., :3], mask]), boxes, [0] * len(boxes))

    def _graded(self) -> Iterator[tuple[str, str, np.ndarray]]:
        rng, cutouts = self.rng, self.stock.cutouts
        for source in ("rf100", "web", "rot", "ssda", "shop"):
            for scene in self.scenes[source]:
                sound = scene.crops(0, 36 if source == "shop" else 56, 0.12)[: 12 if source == "shop" else 4]
                yield from ((source, "ripe", crop) for crop in sound)
                yield from ((source, "defective", crop) for crop in scene.crops(1, 48, 0.12))
        for source in ("other", "grocery", "tomato", "avocado"):
            for scene in self.scenes[source]:
                yield from ((source, "other", crop) for crop in scene.crops(0, 24, 0.12)[:8])
                for _ in range({"other": 4, "grocery": 1}.get(source, 0)):
                    yield source, "other", cut(scene.pixels, self._spot(0.2, 0.6))
        for scene in self.trees * 3 + self.tables:
            spot = self._spot(0.15, 0.4)
            if shared(spot[None], scene.boxes).sum() < 0.02 * areas(spot):
                yield "backdrop", "other", cut(scene.pixels, spot)

        # The real unripe apples are all small and blurred. These are sharp, as on a phone.
        painted = (self.trees, "unripe", 4), (self.tables, "ripe", 1), (self.scenes["bbch81"], "unripe", 1)
        for scenes, grade, repeats in painted:
            for crop in (crop for scene in scenes for crop in scene.crops(0, 44, 0.14)[:5]):
                if paste.redness(paste.middle(crop)).mean() > 0.5:
                    yield from (("painted", grade, paste.turn_green(crop, rng)) for _ in range(repeats))
        for _ in range(400):
            yield "pasted", "unripe", self._placed(self._green(), leafy=True)
            yield "pasted", "unripe", self._placed(self._green(), leafy=True)
            yield "pasted", "ripe", self._placed(self._green(), leafy=False)
            yield "pasted", "ripe", self._placed(self._pick(cutouts["coloured"]), leafy=False)
            if paste.redness(paste.middle(red := self._pick(cutouts["coloured"]))).mean() > 0.5:
                yield "pasted", "ripe", self._placed(red, leafy=True)
            yield "pasted", "defective", self._placed(self._pick(cutouts["damaged"]), rng.random() < 0.6)
            injured = paste.injure(resize_by_halves(self._sound(), 192, 192), self.stock.lesions, rng)[0]
            for apple in (injured, paste.blotch(resize_by_halves(self._sound(), 192, 192), rng)):
                yield "grafted", "defective", self._placed(apple, rng.random() < 0.65)
            if rng.random() < 0.5:
                yield "pasted", "other", self._placed(self._pick(cutouts["other"]), rng.random() < 0.2)

    def _mined(self, finder: Finder) -> Iterator[tuple[str, str, np.ndarray]]:
        """The grader's second lesson: the crops that a trained finder really hands it."""
        for source, count in NOT_APPLES.items():
            for scene in self.scenes[source]:
                for box in finder(scene.pixels, 0.12).boxes[:count]:
                    yield "mined", "other", cut(scene.pixels, box)
        for scene in self.scenes["shop"]:
            for box in finder(scene.pixels, 0.5).boxes[:12]:
                yield "mined", "ripe", cut(scene.pixels, box)

    def _blushing(self) -> Iterator[tuple[str, str, np.ndarray]]:
        """Young fruit often has a red cheek, and is duller than a shop's green apples."""
        for _ in range(300):
            apple = paste.blush(self._green(), self.rng)
            yield "pasted", "unripe", self._placed(apple, leafy=True)
            if self.rng.random() < 0.3:
                yield "pasted", "ripe", self._placed(apple, leafy=False)

    def _green_scenes(self) -> Iterator[Scene]:
        """What the first finder misses: green fruit among green leaves, and fruit that fills the photo."""
        for scene in self.trees * 2 + self.scenes["bbch81"]:
            yield replace(scene, name="painted_", pixels=paste.turn_green(scene.pixels, self.rng))
        for path in photos_in(self.stock.apples / "grades/train"):
            if self.rng.random() < CLOSE_UPS.get(source_of(path), 0):
                box = np.array([[0.09, 0.09, 0.91, 0.91]])
                yield Scene(path.stem, pixels_of(path), box, np.zeros(1, int))

    def _pasted_scenes(self) -> Iterator[Scene]:
        """Apples held up in a shop, and green or damaged ones close up on a branch."""
        held = [scene for scene in self.scenes["other"] if len(scene.boxes) < 3]
        for number in range(260):
            damaged = self.rng.random() < 0.25
            apple = self._pick(self.stock.cutouts["damaged"]) if damaged else self._sound()
            if number % 2:
                scene = self._pick(self.trees)
                pixels = scene.pixels
                boxes, labels = scene.boxes.copy(), scene.damaged.copy()
                first = areas(boxes).argmax()
                boxes[first] = _grown(boxes[first], 0.1).clip(0, 1)
                pixels, labels[first] = paste.paste(pixels, apple, boxes[first], self.rng), damaged
            else:
                boxes, labels = self._spot(0.2, 0.55)[None], np.array([int(damaged)])
                pixels = paste.paste(self._pick(held).pixels, apple, boxes[0], self.rng)
            yield Scene("pasted_", pixels, boxes, labels)

    def _placed(self, rgba: np.ndarray, leafy: bool) -> np.ndarray:
        """A crop of a cut-out that takes the place of a fruit on a tree, or lies anywhere else."""
        if leafy and self.rng.random() < 0.25:
            scene, box = self._pick(self.orchards), self._spot(0.12, 0.3)
        elif not leafy and self.rng.random() < 0.6:
            scene, box = self._pick(self.scenes["other"]), self._spot(0.2, 0.55)
        else:
            scene = self._pick(self.trees if leafy else self.tables)
            box = _grown(self._pick(scene.boxes), 0.12)
        backdrop = resize_by_halves(cut(scene.pixels, box, 0.14), 240, 240)
        if leafy and paste.greenness(backdrop[~ovals(np.array([[0, 0, 1, 1]]), 240)[0], None]).mean() < 0.4:
            return self._placed(rgba, leafy)
        return paste.paste(backdrop, rgba, np.array([0.11, 0.11, 0.89, 0.89]), self.rng)

    def _green(self) -> np.ndarray:
        if self.rng.random() < 0.4:
            return self._pick(self.stock.cutouts["green"])
        return paste.turn_green(self._pick(self.stock.cutouts["coloured"]), self.rng)

    def _sound(self) -> np.ndarray:
        return self._green() if self.rng.random() < 0.55 else self._pick(self.stock.cutouts["coloured"])

    def _spot(self, least: float, most: float) -> np.ndarray:
        side = self.rng.uniform(least, most)
        start = self.rng.beta(2, 2, 2) * (1 - side)
        return np.concatenate([start, start + side])

    def _pick(self, items: Sequence[T] | np.ndarray) -> T:
        return items[int(self.rng.integers(len(items)))]

    def _start_boxes(self, name: str, splits: list[str], target: str) -> Path:
        _copy(self.stock.apples / name / "data.yaml", self.out / target / "data.yaml")
        for split in splits:
            for path in (self.stock.apples / name / split).glob("*/*"):
                _copy(path, self.out / target / path.relative_to(self.stock.apples / name))
        return self.out / target / "train"


def _grown(box: np.ndarray, share: float) -> np.ndarray:
    return box + np.tile(box[2:] - box[:2], 2) * [-share, -share, share, share]


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)


def _is_green(pixels: np.ndarray) -> bool:
    return paste.greenness(paste.middle(pixels)).mean() > 0.5
