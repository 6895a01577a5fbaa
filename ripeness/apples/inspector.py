"""Runs the three networks on a photo. `verdict` turns what they saw into grades."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ripeness.apples import names
from ripeness.apples.cropping import WHOLE, areas, brighten, cut, frame, out_of
from ripeness.apples.detections import FLOOR, Detections, decode
from ripeness.apples.finder import Finder, distinct
from ripeness.apples.runtime import Model
from ripeness.errors import InputError
from ripeness.nn.resizing import resize_by_halves
from ripeness.photos import Photo, Source, as_source, file_of, one_of_a_batch, open_photo, photo_size
from ripeness.seeing.finder import features_in
from ripeness.seeing.naming import namer

FIRST_SIDE = 900  # a large JPEG is decoded at about this size, and again only if its apples are small
# The finder's score times the grader's chance of an apple. Faint ones count only beside a clear one.
CLEAR, FAINT = 0.45, 0.3
CLOSE_UP = 0.95  # the grader's chance at which a whole photo counts as one apple
CLOSE_CALL = 2.5  # log-odds between the grader's first and second choice
# A box's cosine to the apples' prototypes: the least, and how far it may be behind the best kind's.
LEAST, BEHIND = 0.12, 0.005
BEHIND_IF_DAMAGED = 0.15  # rot makes an apple look like other fruit, and a lot must not lose its worst


@dataclass(frozen=True)
class Sighting:
    """The networks' outputs for one apple. Boxes are shares of the photo."""

    box: np.ndarray
    chances: dict[str, float]  # the grader's, given that it is an apple
    defects: Detections
    frame: np.ndarray  # the part of the photo that `area` covers
    area: np.ndarray  # the chance that each cell is damaged, 0 to 255


@dataclass(frozen=True)
class Inspection:
    """What the networks saw in one photo, before any threshold is applied."""

    file: str
    size: tuple[int, int] = (0, 0)
    sightings: list[Sighting] = field(default_factory=list)
    error: str | None = None
    crowded: bool = False  # the finder reached its limit
    source: Source | None = field(default=None, repr=False)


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

    def inspect(self, photo: Photo) -> Inspection:
        photo = as_source(photo)
        size = photo_size(photo)
        pixels = _decoded(photo, size, FIRST_SIDE)
        found = self.finder(pixels, FAINT)
        if len(found):
            needed = self.defects.shape.size / np.median(areas(found.boxes)) ** 0.5
            if max(pixels.shape) < min(max(size), needed):
                pixels = _decoded(photo, size, needed)
        chances = self.chances([cut(pixels, box) for box in found.boxes])
        apples = self._apples(found, chances)
        boxes, chances = (found.boxes[apples], chances[apples]) if len(apples) else self._close_up(pixels)
        named = self._named_apples(pixels, boxes, chances)
        sightings = [self.examine(pixels, *apple) for apple in zip(boxes[named], chances[named], strict=True)]
        crowded = found.at_limit and len(sightings) > 1
        return Inspection(file_of(photo), size, sightings, crowded=crowded, source=photo)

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

    def examine(self, pixels: np.ndarray, box: np.ndarray, chances: np.ndarray) -> Sighting:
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
        return Sighting(box, grades, marks, part, (area * 255).astype(np.uint8))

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

    def _named_apples(self, pixels: np.ndarray, boxes: np.ndarray, chances: np.ndarray) -> np.ndarray:
        """The small networks take most round food for apples. A user's own weights are not checked."""
        kind = self.grader.shape.kind
        if not len(boxes) or not kind or kind != self.finder.model.shape.kind:
            return np.ones(len(boxes), bool)
        scores = namer().scores(features_in(pixels, boxes), areas(boxes).tolist())
        damaged = chances @ (np.array(self.grader.shape.classes) == names.DEFECTIVE) > 0.5
        return (scores.behind(kind) < np.where(damaged, BEHIND_IF_DAMAGED, BEHIND)) & (
            scores.of(kind) > LEAST
        )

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
