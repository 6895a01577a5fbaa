"""What `age` returns, and its forms as JSON, as CSV and as a drawn photo."""

import csv
import io
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageDraw

from ripeness import drawing
from ripeness.data.spreadsheets import escape_text
from ripeness.photos import Source
from ripeness.results import CORNERS, Box, Result
from ripeness.ripening.calendar import Range
from ripeness.seeing.fruit import Fruit

_RANGES = [f"days_to_{event}{end}" for event in ("ripe", "overripe") for end in ("_low", "", "_high")]
# Okabe and Ito's palette, from the least ripe stage to the most.
_COLOURS = ("#009E73", "#F0E442", "#56B4E9", "#CC79A7", "#D55E00")


@dataclass(frozen=True)
class FruitAge:
    """One fruit in a photo. Its days are (low, likely, high), or None without a forecast."""

    box: Box
    growth_day: float
    stage: str
    days_to_ripe: Range | None = None
    days_to_overripe: Range | None = None


@dataclass(frozen=True)
class Age(Result):
    """A photo's fruits, largest first, and their median by area. In a batch it may hold only an `error`."""

    COLUMNS = ("file", "fruit", "crop", "growth_day", "stage", *_RANGES, *CORNERS)

    growth_day: float = float("nan")
    stage: str = ""
    crop: str = ""
    fruits: list[FruitAge] = field(default_factory=list)
    file: str = ""
    size: tuple[int, int] = (0, 0)
    stages: list[str] = field(default_factory=list, repr=False)  # all of the crop's, least ripe first
    celsius: float | None = None
    error: str | None = None
    note: str | None = None  # why there is no forecast, if one was asked for
    source: Source | None = field(default=None, repr=False, compare=False)
    outlines: list[Fruit] = field(default_factory=list, repr=False, compare=False)

    def as_json(self) -> dict[str, Any]:
        if self.error:
            return {"file": self.file, "error": self.error}
        fruits = [
            {
                key: list(value) if isinstance(value, tuple) else value
                for key, value in own
                if value is not None
            }
            for own in (asdict(fruit).items() for fruit in self.fruits)
        ]
        whole = {"file": self.file, "growth_day": self.growth_day, "stage": self.stage, "crop": self.crop}
        return {**whole, "fruits": fruits, **({"note": self.note} if self.note else {})}

    def rows(self) -> list[dict[str, Any]]:
        rows = []
        for number, fruit in enumerate(self.fruits, 1):
            days = *(fruit.days_to_ripe or [None] * 3), *(fruit.days_to_overripe or [None] * 3)
            cells = self.file, number, self.crop, fruit.growth_day, fruit.stage, *days, *fruit.box
            rows.append(dict(zip(self.COLUMNS, cells, strict=True)))
        return rows

    def draw(self, photo: Image.Image) -> Image.Image:
        drawn = photo.copy()
        labelled = []
        for number, fruit in enumerate(self.fruits, 1):
            named = f"{number} {fruit.stage}"
            texts = [f"{named}, day {fruit.growth_day:.0f}", named, str(number)]
            labelled.append(
                (fruit.box, texts, stage_colour(self.stages.index(fruit.stage), len(self.stages)))
            )
        drawing.label_boxes(ImageDraw.Draw(drawn), labelled, self.size, photo.size)
        return drawn

    def _masks(self, photo: np.ndarray) -> np.ndarray:
        masks = np.zeros((len(self.outlines), *photo.shape[:2]), bool)
        for mask, fruit in zip(masks, self.outlines, strict=True):
            mask[fruit.region(photo)] = fruit.outline(photo).cut()[1] > 0.5
        return masks


def box_of(fruit: Fruit, size: tuple[int, int]) -> Box:
    """Around the fruit itself, without its window's margin, in a photo of this size."""
    x, y, width, height = cv2.boundingRect((fruit.mask >= fruit.mask.max() / 2).astype(np.uint8))
    low, high = np.reshape(fruit.window, (2, 2))
    inside = np.array([[x, y], [x + width, y + height]]) / fruit.mask.shape[::-1]
    x0, y0, x1, y1 = ((low + inside * (high - low)) * size).round().astype(int).ravel().tolist()
    return x0, y0, x1, y1


def stage_colour(stage: int, stages: int) -> str:
    return _COLOURS[round(stage * (len(_COLOURS) - 1) / (stages - 1))]


def to_csv(ages: Iterable[Age]) -> str:
    """A row for each fruit, and one for each photo without any, so that no file goes unaccounted for."""
    text = io.StringIO()
    writer = csv.DictWriter(text, [*Age.COLUMNS, "note"], lineterminator="\n")
    writer.writeheader()
    for age in ages:
        for row in age.rows() or [{"file": age.file}]:
            cells = (row | {"note": age.error or age.note}).items()
            writer.writerow({name: escape_text(c) if c and isinstance(c, str) else c for name, c in cells})
    return text.getvalue()
