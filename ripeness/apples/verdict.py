"""From the networks' outputs to a grade, boxes and damage that agree with each other."""

import math

import cv2
import numpy as np

from ripeness.apples import names
from ripeness.apples.cropping import areas, into, ovals, window
from ripeness.apples.detections import MAX_BOXES, Detections
from ripeness.apples.finder import distinct
from ripeness.apples.inspector import Inspection, Sighting
from ripeness.apples.reports import Apple, Box, Defect, GradeReport, GradeSettings

GRID = 96
BOX_SCORE = 0.3  # at the middle sensitivity
# The log-odds of a defect, from the grader's log-odds and the strongest box. Fitted on the validation splits.
GRADER_WEIGHT, BOX_WEIGHT, BIAS = 0.6, 16.0, -0.75
FAINT = 0.3  # sound apples have boxes up to this score, so those say nothing
CROWDED = f"This photo is over the limit of {MAX_BOXES} apples, so some are left out. Photograph it in parts."


def judge(inspection: Inspection, settings: GradeSettings) -> GradeReport:
    sightings = sorted(inspection.sightings, key=lambda sighting: -areas(sighting.box))
    apples = [judge_apple(sighting, inspection.size, settings) for sighting in sightings]
    note = CROWDED if inspection.crowded else None
    return GradeReport(inspection.file, inspection.size, apples, inspection.error, note, inspection.source)


def judge_apple(sighting: Sighting, size: tuple[int, int], settings: GradeSettings) -> Apple:
    """An apple has defect boxes and damage exactly when it is graded defective."""
    odds, box = defect_log_odds(sighting), _in_pixels(sighting.box, size)
    damaged = 1 / (1 + math.exp(-odds))
    sound = {name: chance for name, chance in sighting.chances.items() if name != names.DEFECTIVE}
    # Sensitivity moves the line and not the confidence, so a grade that it forces shows as unsure.
    if sound and odds + 8 * (settings.sensitivity - 0.5) < 0:
        grade = max(sound, key=lambda name: sound[name])
        confidence = (1 - damaged) * sound[grade] / sum(sound.values())
        return Apple(box, grade, round(confidence, 3), 0.0, "none", [], round(damaged, 3))

    marks = sighting.defects.above(BOX_SCORE - 0.4 * (settings.sensitivity - 0.5))
    marks = marks[distinct(marks.boxes)] if len(marks) else sighting.defects[:1]
    if not len(marks):  # such as an apple shrivelled all over
        marks = Detections(sighting.box[None], np.array([[damaged]]))
    share = max(0.001, round(_damaged_share(sighting, marks.boxes), 3))
    scored = zip(marks.boxes, marks.strength.tolist(), strict=True)
    defects = [Defect(_in_pixels(mark, size), round(score, 3)) for mark, score in scored]
    return Apple(
        box, names.DEFECTIVE, round(damaged, 3), share, settings.level(share), defects, round(damaged, 3)
    )


def defect_log_odds(sighting: Sighting) -> float:
    chance = min(max(sighting.chances.get(names.DEFECTIVE, 0.2), 1e-3), 1 - 1e-3)
    strongest = float(sighting.defects.strength.max(initial=0))
    return GRADER_WEIGHT * math.log(chance / (1 - chance)) + BOX_WEIGHT * max(0, strongest - FAINT) + BIAS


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
