"""Runs the networks on a photo. `verdict` turns what they saw into grades."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ripeness.apples import names
from ripeness.apples.confirm import confirm, vouched_for
from ripeness.apples.cropping import WHOLE, areas, brighten, cut, frame, into, out_of
from ripeness.apples.detections import FLOOR, Detections, decode
from ripeness.apples.finder import Finder, distinct
from ripeness.apples.look.features import view_of
from ripeness.apples.look.second_look import outline_of, second_look
from ripeness.apples.runtime import Model
from ripeness.apples.sighting import Sighting
from ripeness.errors import InputError
from ripeness.nn.resizing import resize_by_halves
from ripeness.photos import Photo, Source, as_source, file_of, one_of_a_batch, open_photo, photo_size

FIRST_SIDE = 900  # a large JPEG is decoded at about this size, and again only if its apples are small
# The finder's score times the grader's chance of an apple. Faint ones count only beside a clear one.
CLEAR, FAINT = 0.45, 0.3
CLOSE_UP = 0.95  # the grader's chance at which a whole photo counts as one apple
CLOSE_CALL = 2.5  # log-odds between the grader's first and second choice
PLAINLY_SOUND = -3.5  # log-odds of damage under which a second look changed no validation apple's grade
LIKELY_SOUND = -2.0  # under which an apple is not worth outlining
DIM = 0.15  # the finder's score for dark, glossy apples in a bin


@dataclass(frozen=True)
class Inspection:
    """What the networks saw in one photo, before any threshold is applied."""

    file: str
    size: tuple[int, int] = (0, 0)
    sightings: list[Sighting] = field(default_factory=list)
    error: str | None = None
    crowded: bool = False  # the finder reached its limit
    source: Source | None = field(default=None, repr=False)
    grades: tuple[str, ...] = names.GRADES  # all that its grader gives


class Inspector:
    """Each argument is a shipped name, a checkpoint folder or a run."""

    def __init__(
        self,
        finder: str | Path = "apple-finder",
        grader: str | Path = "apple-grader",
        defects: str | Path = "apple-defects",
    ) -> None:
        self.finder, self.grader, self.defects = (
            Finder(finder),
            Model(grader, "grader"),
            Model(defects, "defects"),
        )
        self.for_apples = bool(self.grader.shape.kind and self.finder.model.shape.kind)  # and no other fruit
        if self.for_apples:
            second_look()  # now, so that no photo waits for its export

    def inspect(self, photo: Photo) -> Inspection:
        photo = as_source(photo)
        size = photo_size(photo)
        pixels = _decoded(photo, size, FIRST_SIDE)
        found = self.finder(pixels, FAINT)
        pixels = self._sharp_enough(photo, pixels, found.boxes)
        sightings = self.sightings(pixels, found)
        if not sightings and self.for_apples and len(found):
            sightings = self._in_dim_bin(pixels)
        crowded = found.at_limit and len(sightings) > 1
        return Inspection(file_of(photo), size, sightings, None, crowded, photo, self.grader.grades)

    def sightings(self, pixels: np.ndarray, found: Detections) -> list[Sighting]:
        """The apples among the finder's candidates."""
        chances = self.chances([cut(pixels, box) for box in found.boxes])
        apples = self._apples(found, chances)
        boxes, chances = (found.boxes[apples], chances[apples]) if len(apples) else self._close_up(pixels)
        return [sighting for sighting in self._confirmed(pixels, boxes, chances) if sighting.is_apple]

    def inspect_boxes(self, photo: Source, boxes: np.ndarray) -> list[Sighting]:
        """Take these boxes for apples. Each sighting has its `summary`."""
        pixels = self._sharp_enough(photo, _decoded(photo, photo_size(photo), FIRST_SIDE), boxes)
        chances = self.chances([cut(pixels, box) for box in boxes])
        return [self.examine(pixels, *apple, describe=True) for apple in zip(boxes, chances, strict=True)]

    def inspect_all(self, photos: Iterable[Photo]) -> Iterator[Inspection]:
        """In order, two at a time so that one decodes while the other runs. A bad file gets its error."""
        with ThreadPoolExecutor(2) as pool:
            waiting: deque[Future[Inspection]] = deque()
            for photo in photos:
                waiting.append(pool.submit(self._inspect_or_say, photo))
                if len(waiting) > 2:
                    yield waiting.popleft().result()
            yield from (future.result() for future in waiting)

    def chances(self, crops: list[np.ndarray]) -> np.ndarray:
        """The grader's calibrated chances: a row for each crop, a column for each of its classes."""
        scaled = np.reshape([self._log_odds(crop) for crop in crops], (-1, len(self.grader.shape.classes)))
        odds = np.exp(scaled - scaled.max(1, keepdims=True)) + 1e-9
        return odds / odds.sum(1, keepdims=True)

    def examine(
        self, pixels: np.ndarray, box: np.ndarray, chances: np.ndarray, describe: bool = False
    ) -> Sighting:
        size = self.defects.shape.size
        boxes, scores, area = (
            output[0]
            for output in self.defects(brighten(resize_by_halves(cut(pixels, box), size, size))[None])
        )
        marks = decode(boxes, scores, (size, size), min(FLOOR, scores.max()))
        part = frame(box, pixels.shape)
        placed = out_of(marks.boxes, part)
        # A mark in a corner of the crop is on a neighbour or the table.
        offset = (placed[:, :2] + placed[:, 2:] - box[:2] - box[2:]) / (box[2:] - box[:2])
        own = (np.abs(offset) ** 3).sum(1) < 1
        marks = Detections(placed.clip(np.tile(box[:2], 2), np.tile(box[2:], 2)), marks.scores)[own][:40]
        grades = dict(zip(self.grader.shape.classes, chances.tolist(), strict=True))
        grades.pop(names.OTHER, None)
        total = sum(grades.values())
        grades = {name: chance / total for name, chance in grades.items()}
        sighting = Sighting(box, grades, marks, part, (area * 255).astype(np.uint8))
        doubt = self.for_apples and sighting.damage_odds() > PLAINLY_SOUND
        if not (doubt or describe or self.grader.memory):
            return sighting
        view = view_of(cut(pixels, box))
        sighting = replace(sighting, summary=view.summary if describe else None)
        if self.grader.memory:
            shifts = self.grader.memory.shifts(view.summary).tolist()
            sighting = replace(sighting, shift=dict(zip(self.grader.columns, shifts, strict=True)))
        if doubt and (self.grader.shape.second_look or sighting.own_grades):
            sighting = replace(sighting, weights=second_look().weights)
        if doubt or (self.for_apples and sighting.damage_odds() > PLAINLY_SOUND):
            sighting = replace(sighting, look=second_look()(view))
        if sighting.look and sighting.damage_odds() > LIKELY_SOUND:
            sighting = replace(sighting, outline=outline_of(view, into(box, part)))
        return sighting

    def appleness(self, chances: np.ndarray) -> np.ndarray:
        return chances @ (np.array(self.grader.shape.classes) != names.OTHER)

    def _log_odds(self, crop: np.ndarray) -> np.ndarray:
        """A close call gets a second look, in the mirror."""
        shape = self.grader.shape
        view = resize_by_halves(crop, shape.size, shape.size)[None]
        odds = self.grader(view)[0][0].astype(float) / shape.temperature
        if np.ptp(np.sort(odds)[-2:]) > CLOSE_CALL:
            return odds
        return (odds + self.grader(view[:, :, ::-1].copy())[0][0] / shape.temperature) / 2

    def _apples(self, found: Detections, chances: np.ndarray) -> np.ndarray:
        """Which candidates both the finder and the grader take for apples."""
        apple = self.appleness(chances)
        # In a bin of peaches a few will pass for apples, so among mostly other things it takes more.
        company = (apple * found.strength).sum() / (found.strength.sum() + 1e-9)
        score = apple * found.strength * (apple >= (0.5 if company > 0.5 else 0.95))
        kept = np.flatnonzero((score >= FAINT) & (score.max(initial=0) >= CLEAR))
        return kept[distinct(found.boxes[kept])]

    def _close_up(self, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The finder needs an outline, which an apple that overflows the photo does not have."""
        chances = self.chances([pixels])
        whole = (self.appleness(chances) >= CLOSE_UP) & (names.OTHER in self.grader.shape.classes)
        return WHOLE[None][whole], chances[whole]

    def _confirmed(self, pixels: np.ndarray, boxes: np.ndarray, chances: np.ndarray) -> Iterator[Sighting]:
        """Weights for other fruit are not checked."""
        named = plausible = np.ones(len(boxes), bool)
        if len(boxes) and self.for_apples:
            named, plausible = confirm(pixels, boxes)
            named[~named] = vouched_for(pixels, boxes[~named], plausible[~named])
        damaged = chances @ (np.array(self.grader.shape.classes) == names.DEFECTIVE) > 0.5
        for number in np.flatnonzero(named | plausible):
            if named[number] or damaged[number] or names.DEFECTIVE not in self.grader.grades:
                sighting = self.examine(pixels, boxes[number], chances[number])
                if named[number] or damaged[number] or sighting.damage_odds() > 0:
                    yield sighting

    def _in_dim_bin(self, pixels: np.ndarray) -> list[Sighting]:
        """Before a photo is called empty: many faint boxes may be a bin of apples that the finder doubts."""
        boxes = self.finder(pixels, DIM).boxes
        boxes = boxes[distinct(boxes)]
        chances = self.chances([cut(pixels, box) for box in boxes])
        apples = np.flatnonzero(self.appleness(chances) >= 0.5)
        if 2 * len(apples) <= len(boxes):
            return []
        apples = apples[vouched_for(pixels, boxes[apples], np.zeros(len(apples), bool))]
        seen = (self.examine(pixels, boxes[number], chances[number]) for number in apples)
        return [sighting for sighting in seen if sighting.is_apple]

    def _sharp_enough(self, photo: Source, pixels: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        if len(boxes):
            needed = self.defects.shape.size / np.median(areas(boxes)) ** 0.5
            if max(pixels.shape) < needed and max(pixels.shape) < max(size := photo_size(photo)):
                return _decoded(photo, size, needed)
        return pixels

    def _inspect_or_say(self, photo: Photo) -> Inspection:
        try:
            with one_of_a_batch(photo):
                return self.inspect(photo)
        except InputError as error:
            return Inspection(file_of(photo), error=str(error))


def _decoded(photo: Photo, size: tuple[int, int], side: float) -> np.ndarray:
    """At least `side` pixels long, at a half, quarter or eighth, which a JPEG gives without resampling."""
    halvings = max(0, math.floor(math.log2(max(size) / side)))
    return np.asarray(open_photo(photo, math.ceil(max(size) / 2**halvings)))
