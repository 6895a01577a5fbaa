"""People's data sets, as each of the three tasks needs them."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from ripeness.apples import names
from ripeness.apples.augment import Sample
from ripeness.apples.crops import areas, brighten, cut, ovals, resize, shared, window
from ripeness.apples.store import Store
from ripeness.data.boxes import Boxed, BoxSet, NoLabels, read_boxes
from ripeness.data.classes import read_classes
from ripeness.errors import InputError
from ripeness.photos import PhotoError, open_photo

LARGEST = 2048  # apples are cut from a photo of at most this side
MAX_VALIDATION = 600


class Samples:
    """Pictures on disk, with their boxes and labels."""

    def __init__(self, samples: Iterator[Sample], cache: Path) -> None:
        self.boxes: list[np.ndarray] = []
        self.labels: list[np.ndarray] = []
        self.pixels = Store(map(self._keep_labels, samples), cache)
        if not self.boxes:
            raise InputError("The data set's training or validation split has no usable photos.")

    def _keep_labels(self, sample: Sample) -> np.ndarray:
        self.boxes.append(sample.boxes)
        self.labels.append(sample.labels)
        return sample.pixels

    def __len__(self) -> int:
        return len(self.boxes)

    def __getitem__(self, number: int) -> Sample:
        return Sample(self.pixels[number], self.boxes[number], self.labels[number])


def grader_data(folder: Path, size: int, cache: Path) -> tuple[list[str], Samples, Samples]:
    """The classes, and training and validation crops, from class folders or from boxes named by grade."""
    try:
        data = read_boxes(folder)
    except NoLabels:
        folders = read_classes(folder)
        whole = np.array([[0, 0, 1, 1]])
        train, val = (
            [Boxed(path, whole, np.array([folders.classes.index(name)])) for path, name in split]
            for split in (folders.train, folders.val)
        )
        data = BoxSet(folder.name, "folders", folders.classes, train, val, [])
    boxed = data.format != "folders"
    grades = [names.grade_name(name) for name in data.classes]
    if boxed:
        grades = [names.RIPE if names.is_apple(g) and g not in names.GRADES else g for g in grades]
    known = [*names.GRADES, names.OTHER]
    found = {grade for grade in grades if not boxed or grade in known}
    if len(found) < 2 and not found & set(names.GRADES):
        raise InputError(
            f"The grader needs at least two grades, but {folder.name} has: {', '.join(data.classes)}."
        )
    classes = known if found <= set(known) else sorted(found)

    def crops(items: list[Boxed]) -> Iterator[Sample]:
        for item, pixels in _decoded(items, LARGEST if boxed else 3 * size):
            for box, label in zip(item.boxes, item.labels, strict=True):
                if grades[label] in found:
                    crop = resize(cut(pixels, box), size, size)
                    yield Sample(crop, np.zeros((0, 4)), np.array([classes.index(grades[label])]))

    return classes, Samples(crops(data.train), cache), Samples(crops(_thinned(data.val)), cache)


def finder_data(folder: Path, size: int, cache: Path) -> tuple[Samples, Samples]:
    """Whole photos, with each apple's box labelled 0, or 1 if it is damaged."""
    data = read_boxes(folder)
    apple = np.array([names.is_apple(name) or name.isdigit() for name in data.classes])
    if len(apple) == 1 and data.classes[0] != names.DEFECT:
        apple[0] = True
    if not apple.any():
        raise InputError(
            f"The finder needs boxes around apples, but {folder.name} has: {', '.join(data.classes)}."
        )
    damaged = np.array([names.grade_name(name) == names.DEFECTIVE for name in data.classes], int)

    def scenes(items: list[Boxed]) -> Iterator[Sample]:
        for item, pixels in _decoded(items, 2 * size):
            kept = apple[item.labels]
            yield Sample(pixels, item.boxes[kept], damaged[item.labels[kept]])

    return Samples(scenes(data.train), cache), Samples(scenes(_thinned(data.val)), cache)


def defect_data(folder: Path, size: int, cache: Path, finder: str) -> tuple[Samples, Samples]:
    """A crop of each apple, with its defects' boxes and, as a fourth channel, their area."""
    from ripeness.apples.finder import Finder

    data = read_boxes(folder)
    apple = np.array([names.is_apple(name) for name in data.classes])
    if not any(name.casefold() == names.DEFECT or "apple" in name.casefold() for name in data.classes):
        apple &= np.array(
            [names.grade_name(name) != names.DEFECTIVE for name in data.classes]
        )  # "bruised" marks
    if all(apple[item.labels].all() for item in data.train):
        raise InputError(
            f"This task needs boxes around defects, but {folder.name} has: {', '.join(data.classes)}."
        )
    find = Finder(finder) if finder else None

    def crops(items: list[Boxed]) -> Iterator[Sample]:
        for item, pixels in _decoded(items, LARGEST):
            apples = item.boxes[apple[item.labels]]
            if not len(apples) and find:
                apples = find.likely(pixels)
            yield from _apple_crops(
                replace(item, boxes=item.boxes[~apple[item.labels]]), pixels, apples, size
            )

    return Samples(crops(data.train), cache), Samples(crops(_thinned(data.val)), cache)


def _apple_crops(item: Boxed, pixels: np.ndarray, apples: np.ndarray, size: int) -> Iterator[Sample]:
    height, width = pixels.shape[:2]
    if item.mask:
        area = np.asarray(open_photo(item.mask).convert("L").point(lambda v: 255 * (v > 127)))
    else:
        area = np.where(ovals(item.boxes, 384).any(0), 255, 0).astype(np.uint8)
    area = resize(area, width, height)
    holds = shared(apples, item.boxes) > 0.6 * areas(item.boxes)
    # Beside labelled defects, an apple without any may just have been skipped.
    chosen = list(apples[holds.any(1)] if len(item.boxes) else apples[:3])
    if not chosen:
        chosen = [np.array([0.0, 0, 1, 1])]
    for box in chosen:
        frame = window(box, pixels.shape) / [width, height, width, height]
        boxes = (item.boxes - np.tile(frame[:2], 2)) / np.tile(frame[2:] - frame[:2], 2)
        boxes = boxes[areas(boxes.clip(0, 1)) > 0.4 * areas(boxes)].clip(0, 1)
        crop = np.dstack([brighten(resize(cut(pixels, box), size, size)), resize(cut(area, box), size, size)])
        yield Sample(crop, boxes, np.zeros(len(boxes), int))


def _decoded(items: list[Boxed], side: int) -> Iterator[tuple[Boxed, np.ndarray]]:
    for item in items:
        try:
            yield item, np.asarray(open_photo(item.path, side))
        except PhotoError as error:
            print(f"Left out: {error}")


def _thinned(items: list[Boxed]) -> list[Boxed]:
    return items[:: 1 + (len(items) - 1) // MAX_VALIDATION] if items else []
