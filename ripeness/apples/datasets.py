"""People's data sets, as each of the three tasks needs them."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from ripeness.apples import names
from ripeness.apples.augment import Sample
from ripeness.apples.cropping import WHOLE, areas, brighten, cut, frame, into, ovals, shared
from ripeness.apples.finder import Finder
from ripeness.apples.roles import APPLE, MARK, THING, UNKNOWN, roles_of
from ripeness.apples.store import Samples
from ripeness.data.boxes import Boxed, BoxSet, NoLabels, read_boxes
from ripeness.data.splits import SPLITS
from ripeness.data.survey import survey_folders
from ripeness.errors import InputError
from ripeness.nn.resizing import resize_by_halves
from ripeness.photos import PhotoError, open_photo

LARGEST = 2048  # apples are cut from a photo of at most this side
MAX_VALIDATION = 600
log = logging.getLogger(__name__)


class GradeSet:
    """Graded apples, from class folders or from boxes named by grade."""

    def __init__(self, folder: Path) -> None:
        try:
            self.data = read_boxes(folder)
        except NoLabels:
            survey = survey_folders(folder)
            splits: dict[str, list[Boxed]] = {split: [] for split in SPLITS}
            for entry in survey.entries:
                label = survey.labels.index(str(entry.label))
                splits[str(entry.split)].append(Boxed(entry.path, WHOLE[None], np.array([label])))
            self.data = BoxSet(
                folder.name, "folders", survey.labels, splits["train"], splits["val"], splits["test"]
            )
        self.boxed = self.data.format != "folders"
        self.grades = self._grades()  # of each class, or nothing for one that is no whole fruit
        known, found = [*names.GRADES, names.OTHER], set(self.grades) - {""}
        if len(found) < 2 and not found & set(names.GRADES):
            raise _needs("The grader needs at least two grades", self.data)
        self.classes = known
        if not found <= set(known):
            # Among a user's own grades, `Good` is not renamed to ours.
            given = {grade: name for name, grade in zip(self.data.classes, self.grades, strict=True)}
            own = {
                g: given[g] if names.grade_name(given[g]) == g != names.OTHER else g for g in sorted(found)
            }
            self.grades, self.classes = [own.get(grade, "") for grade in self.grades], list(own.values())

    def _grades(self) -> list[str]:
        grades = [names.grade_name(name) for name in self.data.classes]
        if not self.boxed:
            return grades
        roles = roles_of(self.data)
        for name, role in zip(self.data.classes, roles, strict=True):
            if role in (MARK, THING):
                log.info(f"'{name}' is no grade: its boxes are {'marks' if role == MARK else 'not apples'}.")
        plain = [names.RIPE if names.is_apple(g) and g not in names.GRADES else g for g in grades]
        return np.select([roles == MARK, roles == THING], ["", names.OTHER], plain).tolist()

    def crops(self, items: list[Boxed], size: int, classes: list[str] | None = None) -> Iterator[Sample]:
        """Each label is a place in `classes`, by default this set's own. Other grades are left out."""
        classes = [names.grade_name(name) for name in classes or self.classes]
        grades = [names.grade_name(grade) for grade in self.grades]
        for item, pixels in decoded(items, LARGEST if self.boxed else 3 * size):
            for box, label in zip(item.boxes, item.labels, strict=True):
                if grades[label] in classes:
                    crop = resize_by_halves(cut(pixels, box), size, size)
                    yield Sample(crop, np.zeros((0, 4)), np.array([classes.index(grades[label])]))


class DefectSet:
    """Boxed defects. `finder` crops the apples that have no box."""

    def __init__(self, folder: Path, finder: str = "") -> None:
        self.data = read_boxes(folder)
        classes, roles = self.data.classes, roles_of(self.data)
        self.apple = roles == APPLE
        # Where nothing else names a defect or an apple, a class such as "bruised" is the mark.
        if not any(name.casefold() == names.DEFECT or "apple" in name.casefold() for name in classes):
            self.apple &= np.array([names.grade_name(name) != names.DEFECTIVE for name in classes])
        self.mark = ~self.apple & (roles != THING)
        if not self.mark.any():
            raise _needs("This task needs boxes around defects", self.data)
        self.finder = Finder(finder) if finder else None

    def defects(self, item: Boxed) -> np.ndarray:
        return item.boxes[self.mark[item.labels]]

    def crops(self, items: list[Boxed], size: int) -> Iterator[Sample]:
        """A crop of each apple, with its defects' boxes and, as a fourth channel, their area."""
        for item, pixels in decoded(items, LARGEST):
            apples, defects = item.boxes[self.apple[item.labels]], self.defects(item)
            if not len(apples) and self.finder:
                apples = self.finder.likely(pixels)
            mask = np.asarray(open_photo(item.mask))[..., 0] > 127 if item.mask else None
            damaged: Any = ovals(defects, 384).any(0) if mask is None else mask
            area = resize_by_halves(damaged * np.uint8(255), *pixels.shape[1::-1])
            holds = shared(apples, defects) > 0.6 * areas(defects)
            # Beside labelled defects, an apple without any may just have been skipped.
            for box in list(apples[holds.any(1)] if len(defects) else apples[:3]) or [WHOLE]:
                boxes = into(defects, frame(box, pixels.shape))
                boxes = boxes[areas(boxes.clip(0, 1)) > 0.4 * areas(boxes)].clip(0, 1)
                crop = np.dstack([resize_by_halves(cut(layer, box), size, size) for layer in (pixels, area)])
                yield Sample(crop, boxes, np.zeros(len(boxes), int))


def grader_data(folder: Path, size: int, cache: Path, extra: str = "") -> tuple[list[str], Samples, Samples]:
    """The classes, and training and validation crops. All of the set `extra` is added to training."""
    own = GradeSet(folder)
    train: Iterable[Sample] = own.crops(own.data.train, size)
    if extra:
        more = GradeSet(Path(extra))
        train = chain(train, more.crops(_everything(more.data), size, own.classes))
    return own.classes, Samples(train, cache), Samples(own.crops(thinned(own.data.val), size), cache)


def defect_data(
    folder: Path, size: int, cache: Path, finder: str, extra: str = ""
) -> tuple[Samples, Samples]:
    own = DefectSet(folder, finder)
    if not any(len(own.defects(item)) for item in own.data.train):
        raise InputError(
            f"This task needs boxes around defects, but no training photo in {folder.name} has one."
        )
    train: Iterable[Sample] = own.crops(own.data.train, size)
    if extra:
        more = DefectSet(Path(extra), finder)
        train = chain(train, more.crops(_everything(more.data), size))
    val = own.crops(thinned(own.data.val), size)
    return Samples(map(brightened, train), cache), Samples(map(brightened, val), cache)


def finder_data(folder: Path, size: int, cache: Path) -> tuple[Samples, Samples]:
    """Whole photos, with each apple's box labelled 0, or 1 if it is damaged."""
    data = read_boxes(folder)
    roles = roles_of(data)
    apple = (roles == APPLE) | [name.isdigit() for name in data.classes]
    if not any("apple" in name.casefold() for name in data.classes):  # its classes are grades
        apple |= roles == UNKNOWN
    if len(apple) == 1 and data.classes[0] != names.DEFECT:
        apple[0] = True
    if not apple.any():
        raise _needs("The finder needs boxes around apples", data)
    damaged = np.array([names.grade_name(name) == names.DEFECTIVE for name in data.classes], int)

    def scenes(items: list[Boxed]) -> Iterator[Sample]:
        for item, pixels in decoded(items, 2 * size):
            kept = apple[item.labels]
            yield Sample(pixels, item.boxes[kept], damaged[item.labels[kept]])

    return Samples(scenes(data.train), cache), Samples(scenes(thinned(data.val)), cache)


def brightened(crop: Sample) -> Sample:
    return replace(crop, pixels=np.dstack([brighten(crop.pixels[..., :3]), crop.pixels[..., 3]]))


def decoded(items: list[Boxed], side: int) -> Iterator[tuple[Boxed, np.ndarray]]:
    for item in items:
        try:
            yield item, np.asarray(open_photo(item.path, side))
        except PhotoError as error:
            log.warning(f"Left out: {error}")


def thinned(items: list[Boxed]) -> list[Boxed]:
    return items[:: 1 + (len(items) - 1) // MAX_VALIDATION] if items else []


def _everything(data: BoxSet) -> list[Boxed]:
    return list({item.path: item for item in (*data.train, *data.val, *data.test)}.values())


def _needs(what: str, data: BoxSet) -> InputError:
    return InputError(f"{what}, but {data.name} has: {', '.join(data.classes)}.")
