"""From the networks' outputs to a grade, boxes and damage that agree with each other."""

from collections.abc import Sequence

import numpy as np

from ripeness.apples import names
from ripeness.apples.corrections import Correction, correction_of
from ripeness.apples.cropping import areas, window
from ripeness.apples.damage import damaged_share, marks_of, outlines_of
from ripeness.apples.detections import MAX_BOXES
from ripeness.apples.inspector import Inspection
from ripeness.apples.reports import Apple, Box, Defect, GradeReport, GradeSettings, Polygon
from ripeness.apples.sighting import Sighting, sigmoid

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
    marks = (
        marks_of(sighting, settings.sensitivity) if seen or names.grade_name(grade) == names.DEFECTIVE else []
    )
    if correction:
        kept = [mark for mark in marks if not correction.dismisses(_in_pixels(mark.box, size))]
        marks = kept if kept or grade != names.DEFECTIVE else marks
    if marks and not sighting.own_grades:
        grade = names.DEFECTIVE
    share = max(0.001, round(damaged_share(sighting, marks), 3)) if marks else 0.0
    defects = [
        Defect(
            _in_pixels(mark.box, size),
            round(mark.score, 3),
            [_polygon(o, sighting, size) for o in outlines_of(mark)],
        )
        for mark in marks
    ]
    confidence, damaged = (1.0, float(bool(defects))) if correction else (chances[grade], sigmoid(odds))
    decay = round(sighting.look.decay, 3) if sighting.look else None
    return Apple(
        _in_pixels(sighting.box, size),
        grade,
        round(confidence, 3),
        share,
        settings.level(share),
        defects,
        damage_chance=round(damaged, 3),
        corrected=bool(correction),
        decay_chance=decay if not correction or correction.decayed is None else float(correction.decayed),
        outline=[] if sighting.outline is None else _polygon(sighting.outline, sighting, size),
    )


def _polygon(corners: np.ndarray, sighting: Sighting, size: tuple[int, int]) -> Polygon:
    start, end = sighting.frame.reshape(2, 2)
    return [(x, y) for x, y in ((start + corners * (end - start)) * size).round(1).tolist()]


def _in_pixels(box: np.ndarray, size: tuple[int, int]) -> Box:
    x0, y0, x1, y1 = window(box, size[::-1], 0).tolist()
    return x0, y0, x1, y1
