"""The training photos, sorted into what the three sets are made of."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from ripeness.apples.cropping import areas, cut, frame, into, shared, window
from ripeness.apples.recipe import paste
from ripeness.apples.recipe.label import label_fruit
from ripeness.data.boxes import Boxed, read_boxes
from ripeness.photos import open_photo, photos_in


@dataclass(frozen=True)
class Scene:
    name: str
    pixels: np.ndarray
    boxes: np.ndarray = field(default_factory=lambda: np.zeros((0, 4)))
    damaged: np.ndarray = field(default_factory=lambda: np.zeros(0, int))

    def crops(self, damaged: int, least: int, margin: float) -> list[np.ndarray]:
        """Its sound or damaged fruit that is at least this many pixels across."""
        own = self.boxes[self.damaged == damaged]
        return [cut(self.pixels, b, margin) for b in own if min(cut(self.pixels, b, 0).shape[:2]) >= least]

    def leafy(self) -> bool:
        around = np.ones(self.pixels.shape[:2], bool)
        for x0, y0, x1, y1 in (window(box, around.shape) for box in self.boxes):
            around[y0:y1, x0:x1] = False
        sparse = len(self.boxes) < 12 and around.mean() > 0.25
        return sparse and paste.greenness(self.pixels)[around].mean() > 0.35


def pixels_of(path: Path) -> np.ndarray:
    return np.asarray(open_photo(path))


def source_of(path: Path) -> str:
    return path.name.split("_")[0]


class Stock:
    """Scenes by source, cut-outs by kind, and lesions. Everything comes from training splits."""

    def __init__(self, data: Path, store: Path) -> None:
        self.apples = apples = data / "apples"
        self.scenes: dict[str, list[Scene]] = defaultdict(list)
        self.lesions: list[np.ndarray] = []
        self.defects = read_boxes(apples / "defects").train
        for item in read_boxes(apples / "find").train:
            if source_of(item.path) != "other":
                self._add(source_of(item.path), item.path, item.boxes, item.labels)

        # Some shop photos gave crops to the validation and test splits.
        scored = photos_in(apples / "grades/val") + photos_in(apples / "grades/test")
        held = {path.stem.rsplit("_", 1)[0] for path in scored}
        shop = [path for path in photos_in(apples / "shop") if f"shop_{path.stem}" not in held]
        others = sorted(apples.glob("find/train/images/other_*")) + photos_in(apples / "grades/train/other")
        marked = [item for item in self.defects if source_of(item.path) in ("rot", "web")]
        fruit = label_fruit(shop, apples, store, piles=True)
        fruit |= label_fruit([*others, *(item.path for item in marked)], apples, store)
        for path in shop:
            self._add("shop", path, fruit[path][fruit[path][:, 4] > 0.6, :4])
        for path in others:
            self._add(source_of(path), path, fruit[path][fruit[path][:, 4] > 0.6, :4])
        for item in marked:
            self._add_marked(item, fruit[item.path][fruit[item.path][:, 4] > 0.7, :4])
        for item in [item for item in self.defects if source_of(item.path) == "ssda"][::3]:
            self._add_ssda(item)

        self.cutouts: dict[str, list[np.ndarray]] = defaultdict(list)
        # Few green tomatoes: at this size they are too like the unripe apples, which are scarce.
        green, *red = (photos_in(stage) for stage in sorted(data.glob("tomato/train/*/")))
        for path in green[::20] + [path for stage in red for path in stage[::2]]:
            mask = pixels_of(data / "tomato-masks" / path.relative_to(data / "tomato").with_suffix(".png"))
            x, y, width, height = cv2.boundingRect((mask[..., 0] > 200).astype(np.uint8))
            self._add("tomato", path, np.array([[x, y, x + width, y + height]]) / len(mask))
        for path in photos_in(data / "avocado/train")[::90]:
            self._add("avocado", path, np.array([[0.15, 0.1, 0.85, 0.9]]))
        for source in ("rf100", "shop", "rot", "web", "other", "grocery", "tomato"):
            for scene in self.scenes[source]:
                self._cut_out(scene, source in ("other", "grocery", "tomato"))

    def _add(self, source: str, path: Path, boxes: np.ndarray, damaged: np.ndarray | None = None) -> None:
        damaged = np.zeros(len(boxes), int) if damaged is None else damaged
        name = f"{source}_{path.stem.removeprefix(source + '_')}"
        self.scenes[source].append(Scene(name, pixels_of(path), boxes, damaged))

    def _add_marked(self, item: Boxed, boxes: np.ndarray) -> None:
        """Keep a photo with defect boxes if each lies on a labelled fruit and each fruit has one."""
        holds = shared(boxes, item.boxes) > 0.6 * areas(item.boxes)
        if holds.size and holds.any(0).all() and holds.any(1).all():
            self._add(source_of(item.path), item.path, boxes, np.ones(len(boxes), int))
        if item.mask:
            lesions = paste.lesions_in(pixels_of(item.path), pixels_of(item.mask)[..., 0])
            # The RA photos show the same few apples many times.
            self.lesions += lesions if item.path.stem.startswith("rot_RA") else lesions * 2

    def _add_ssda(self, item: Boxed) -> None:
        """One apple on black. Pinpoint blemishes are painted out, which gives sound apples in that light."""
        pixels = pixels_of(item.path)
        x, y, width, height = cv2.boundingRect((cv2.medianBlur(pixels.max(-1), 9) > 18).astype(np.uint8))
        box = np.array([[x, y, x + width, y + height]]) / np.tile(pixels.shape[1::-1], 2)
        largest = areas(item.boxes).max() ** 0.5
        if largest < 0.08:
            holes = np.zeros(pixels.shape[:2], np.uint8)
            for x0, y0, x1, y1 in (window(defect, holes.shape) for defect in item.boxes):
                holes[y0:y1, x0:x1] = 1
            pixels = cv2.inpaint(pixels, holes, 3, cv2.INPAINT_TELEA)
        if not 0.08 <= largest < 0.15:
            self.scenes["ssda"].append(Scene(item.path.stem, pixels, box, np.array([int(largest > 0.1)])))

    def _cut_out(self, scene: Scene, other: bool) -> None:
        covered = shared(scene.boxes, scene.boxes).sum(1) / areas(scene.boxes) - 1
        for number in np.argsort(covered)[:4]:
            box = scene.boxes[number]
            crop = cut(scene.pixels, box, 0.15)
            # Next to damaged apples, one labelled sound often is not.
            trusted = scene.damaged[number] == scene.damaged.max()
            if trusted and covered[number] < 0.3 and min(crop.shape[:2]) >= (56 if other else 84):
                inside = into(box, frame(box, scene.pixels.shape, 0.15))
                if (rgba := paste.cut_out(crop, inside)) is not None:
                    sound = "green" if paste.greenness(paste.middle(rgba)).mean() > 0.8 else "coloured"
                    kind = "other" if other else "damaged" if scene.damaged[number] else sound
                    self.cutouts[kind].append(rgba)
