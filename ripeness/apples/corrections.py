"""A person's word on an apple, which overrules the networks'."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ripeness.apples.cropping import overlaps
from ripeness.results import Box

SAME = 0.7  # the overlap from which two boxes are one, so that a correction outlives a change of models


@dataclass(frozen=True)
class Correction:
    """For the apple in `box`: its grade, where `other` means no apple, and the defect boxes that are none."""

    box: Box
    grade: str = ""
    dismissed: tuple[Box, ...] = ()
    decayed: bool | None = None

    def dismisses(self, box: Box) -> bool:
        return any(_same(box, other) for other in self.dismissed)


def correction_of(box: Box, corrections: Iterable[Correction]) -> Correction | None:
    return next((correction for correction in corrections if _same(box, correction.box)), None)


def _same(first: Box, second: Box) -> bool:
    return bool(overlaps(np.array([first]), np.array([second]))[0, 0] > SAME)
