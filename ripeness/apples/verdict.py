"""From the networks' outputs to a grade, boxes and damage that agree with each other."""

from collections.abc import Sequence

import cv2
import numpy as np

from ripeness.apples import names
from ripeness.apples.corrections import Correction, correction_of
from ripeness.apples.cropping import areas, into, ovals, window
from ripeness.apples.detections import MAX_BOXES, Detections
from ripeness.apples.finder import distinct
from ripeness.apples.inspector import Inspection
from ripeness.apples.reports import Apple, Box, Defect, GradeReport, GradeSettings
from ripeness.apples.sighting import Sighting, sigmoid

GRID = 96
BOX_SCORE = 0.3  # at the middle sensitivity
CROWDED = f"This photo is over the limit of {MAX_BOXES} apples, so some are left out. Photograph it in parts."


def judge(
    inspection: Inspection, settings: GradeSettings, corrections: Sequence[Correction] = ()
) -> GradeReport:
    size, apples, dismissed = inspection.size, [], []
    for sighting in sorted(inspection.sightings, key=lambda sighting: -areas(sighting.box)):
        correction = correction_of(box := _in_pixels(sighting.box, size), corrections)
        if correction and correction.grade == names.OTHER:
            dismissed.append(box)
        else:
            apples.append(judge_apple(sighting, size, settings, correction))
    note = CROWDED if inspection.crowded else None
    return GradeReport(
        inspection.file, size, apples, inspection.error, note, inspection.source, inspection.grades, dismissed
    )


def judge_apple(
    sighting: Sighting, size: tuple[int, int], settings: GradeSettings, correction: Correction | None = None
) -> Apple:
    """In our grades, an apple has defects exactly when it is defective. A user's own stand beside them."""
    chances, odds = sighting.grade_chances(), sighting.damage_odds()
    said = correction.grade if correction and correction.grade in chances else ""
    choices = [name for name in chances if sighting.own_grades or name != names.DEFECTIVE] or [*chances]
    grade = said or max(choices, key=lambda name: chances[name])
    # Sensitivity moves the line and not the confidence, so a grade that it forces shows as unsure.
    seen = odds + 8 * (settings.sensitivity - 0.5) >= 0 and (sighting.own_grades or not said)
    marks = sighting.defects[:0]
    if seen or names.grade_name(grade) == names.DEFECTIVE:
        marks = _marks(sighting, settings.sensitivity)
    if correction:
        kept = np.array([not correction.dismisses(_in_pixels(mark, size)) for mark in marks.boxes], bool)
        marks = marks[kept] if kept.any() or grade != names.DEFECTIVE else marks
    if len(marks) and not sighting.own_grades:
        grade = names.DEFECTIVE
    share = max(0.001, round(_damaged_share(sighting, marks.boxes), 3)) if len(marks) else 0.0
    scored = zip(marks.boxes, marks.strength.tolist(), strict=True)
    defects = [Defect(_in_pixels(mark, size), round(score, 3)) for mark, score in scored]
    confidence, damaged = (1.0, float(bool(defects))) if correction else (chances[grade], sigmoid(odds))
    box, level = _in_pixels(sighting.box, size), settings.level(share)
    return Apple(box, grade, round(confidence, 3), share, level, defects, round(damaged, 3), bool(correction))


def _marks(sighting: Sighting, sensitivity: float) -> Detections:
    """The defect boxes of an apple that is known to have some."""
    marks = sighting.defects.above(BOX_SCORE - 0.4 * (sensitivity - 0.5))
    marks = marks[distinct(marks.boxes)] if len(marks) else sighting.defects[:1]
    if not len(marks):  # such as an apple shrivelled all over
        return Detections(sighting.box[None], np.array([[sigmoid(sighting.damage_odds())]]))
    return marks


def _damaged_share(sighting: Sighting, marks: np.ndarray) -> float:
    """The damaged area inside the defect boxes, over the oval that fits the apple's box."""
    boxes = into(np.vstack([sighting.box, marks]), sighting.frame)
    apple, *rounded = ovals(boxes, GRID)
    predicted, damaged = cv2.resize(sighting.area, (GRID, GRID)) > 100, np.zeros_like(apple)
    for box, oval in zip(boxes[1:], rounded, strict=True):
        x0, y0, x1, y1 = window(box, apple.shape, 0)
        # The area map is too coarse for a speck, and can miss a faint mark: then the box speaks for itself.
        enough = 0.25 if areas(box) < 0.05 else 0.04
        inside = predicted if predicted[y0:y1, x0:x1].mean() > enough else oval
        damaged[y0:y1, x0:x1] |= inside[y0:y1, x0:x1]
    return float((damaged & apple).sum() / max(1, apple.sum()))


def _in_pixels(box: np.ndarray, size: tuple[int, int]) -> Box:
    x0, y0, x1, y1 = window(box, size[::-1], 0).tolist()
    return x0, y0, x1, y1
