"""What grading returns, and the settings that shape it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from PIL import Image

from ripeness.apples.names import GRADES
from ripeness.errors import InputError
from ripeness.photos import Source
from ripeness.results import CORNERS, Box, Result

LEVELS = ("none", "slight", "moderate", "severe")
UNSURE_BELOW = 0.75
Polygon = list[tuple[float, float]]  # x and y in the upright photo's pixels
_FINDINGS = ("grade", "confidence", "unsure", "damage_share", "damage_level")
_JSON = ("box", "grade", "confidence", "damage_share", "damage_level")


@dataclass(frozen=True)
class GradeSettings:
    """The thresholds that turn what the networks saw into grades."""

    sensitivity: float = 0.5  # higher calls fainter marks defects
    moderate: float = 0.05  # the damaged share at which slight becomes moderate
    severe: float = 0.25

    def __post_init__(self) -> None:
        if not 0 <= self.sensitivity <= 1:
            raise InputError("Sensitivity runs from 0 to 1.")
        if not 0 < self.moderate < self.severe <= 1:
            raise InputError(
                "Moderate damage must start above zero and below severe, and severe at 100% (1) or less."
            )

    def level(self, share: float) -> str:
        return LEVELS[(share > 0) + (share >= self.moderate) + (share >= self.severe)]


@dataclass(frozen=True)
class Defect:
    """One boxed defect on an apple."""

    box: Box
    score: float
    outlines: list[Polygon] = field(default_factory=list, repr=False)


@dataclass(frozen=True)
class Apple:
    """One graded apple in a photo."""

    box: Box
    grade: str
    confidence: float
    damage_share: float
    damage_level: str
    defects: list[Defect]
    damage_chance: float = 0.0
    corrected: bool = False  # by a person
    decay_chance: float | None = None  # that its defects, if it has any, are rot. None if that was not judged
    outline: Polygon = field(default_factory=list, repr=False)  # a plainly sound apple has none

    @property
    def unsure(self) -> bool:
        """Whether a person should look at this one."""
        return self.confidence < UNSURE_BELOW or self.unsure_of_damage

    @property
    def unsure_of_damage(self) -> bool:
        return (self.damage_chance if self.defects else 1 - self.damage_chance) < UNSURE_BELOW

    @property
    def decayed(self) -> bool | None:
        """None for defects whose kind was not judged."""
        return bool(self.defects) and (None if self.decay_chance is None else self.decay_chance > 0.5)

    @property
    def unsure_of_decay(self) -> bool:
        chance = 0.5 if self.decay_chance is None else self.decay_chance
        if chance <= 1 - UNSURE_BELOW:
            return False
        return self.unsure_of_damage or (bool(self.defects) and chance < UNSURE_BELOW)

    @property
    def damage_kind(self) -> str:
        if self.decayed is None or not self.defects:
            return ""
        return ("decay" if self.decayed else "blemish") + "?" * self.unsure_of_decay

    @property
    def is_problem(self) -> bool:
        return bool(self.defects) or self.unsure

    def as_json(self) -> dict[str, Any]:
        defects = [{"box": defect.box, "score": defect.score} for defect in self.defects]
        return {name: getattr(self, name) for name in _JSON} | {"defects": defects, "decayed": self.decayed}


@dataclass(frozen=True)
class GradeReport(Result):
    """One photo's apples, the largest first, or why it could not be read."""

    COLUMNS = ("file", "apple", *_FINDINGS, "defects", *CORNERS, "decayed")

    file: str
    size: tuple[int, int] = (0, 0)
    apples: list[Apple] = field(default_factory=list)
    error: str | None = None
    note: str | None = None  # why the list of apples may not be whole
    source: Source | None = field(default=None, repr=False, compare=False)
    grades: tuple[str, ...] = GRADES  # all that its grader gives
    dismissed: list[Box] = field(default_factory=list)  # what a person said is no apple

    def as_json(self) -> dict[str, Any]:
        if self.error:
            return {"file": self.file, "error": self.error}
        note = {"note": self.note} if self.note else {}
        return {"file": self.file, "apples": [apple.as_json() for apple in self.apples], **note}

    def numbered(self, problems_only: bool = False) -> list[tuple[int, Apple]]:
        return [(n, apple) for n, apple in enumerate(self.apples, 1) if apple.is_problem or not problems_only]

    def rows(self) -> list[dict[str, Any]]:
        rows = []
        for number, apple in enumerate(self.apples, 1):
            findings = (getattr(apple, name) for name in _FINDINGS)
            cells = self.file, number, *findings, len(apple.defects), *apple.box, apple.decayed
            rows.append(dict(zip(self.COLUMNS, cells, strict=True)))
        return rows

    def draw(self, photo: Image.Image) -> Image.Image:
        from ripeness.apples.drawing import draw

        return draw(photo, self)

    def _masks(self, photo: np.ndarray) -> np.ndarray:
        from ripeness.apples.masks import masks_in

        return masks_in(photo, [apple.box for apple in self.apples])


def grades_in(reports: Iterable[GradeReport]) -> list[str]:
    """Every grade that a lot's grader gives, and any more that its apples have."""
    read = [report for report in reports if not report.error]
    given = [grade for report in read for grade in (*report.grades, *(a.grade for a in report.apples))]
    return list(dict.fromkeys(given or GRADES))
