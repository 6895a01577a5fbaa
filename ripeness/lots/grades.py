"""A lot of graded apples: how many have each grade, and each level of damage."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

from ripeness.apples import names
from ripeness.apples.drawing import COLOURS, colour, draw, percent
from ripeness.apples.reports import LEVELS, GradeReport, GradeSettings
from ripeness.apples.saving import NO_APPLE
from ripeness.lots import charts
from ripeness.lots.report import LotPhoto, LotReport
from ripeness.words import counted

LIMITS = "A photo shows one side of the skin: not the far side, internal browning, firmness or sugar."
LEVEL_COLOURS = [COLOURS[names.RIPE], "#F2B27F", COLOURS[names.DEFECTIVE], "#8F3F00"]


def grade_report(reports: Sequence[GradeReport], settings: GradeSettings) -> LotReport:
    apples = [apple for report in reports for apple in report.apples]
    grades = dict.fromkeys(names.GRADES, 0) | Counter(apple.grade for apple in apples)
    levels = dict.fromkeys(LEVELS, 0) | Counter(apple.damage_level for apple in apples)
    unsure = sum(apple.unsure for apple in apples)
    doubt = f"Unsure, and worth a look: {unsure}." if unsure else ""
    thresholds = (
        f"Moderate from {100 * settings.moderate:g}% of the visible skin and severe from "
        f"{100 * settings.severe:g}%, at sensitivity {settings.sensitivity:g}."
    )
    summary = charts.bars(f"{counted(len(apples), 'apple')} by grade", grades, [*map(colour, grades)], doubt)
    summary += charts.bars("Damage", levels, LEVEL_COLOURS, thresholds)
    summary += charts.not_counted(sum(bool(report.error) for report in reports), len(reports))
    return LotReport(summary, ["Apple", "Grade", "Sure", "Damage"], [*map(_photo, reports)], LIMITS)


def _photo(report: GradeReport) -> LotPhoto:
    rows = [
        (
            number,
            apple.grade + (" (unsure)" if apple.unsure else ""),
            percent(apple.confidence),
            apple.damage_level + (f" ({apple.damage_share:.1%})" if apple.defects else ""),
        )
        for number, apple in enumerate(report.apples, 1)
    ]
    note = report.error or report.note or ("" if rows else f"{NO_APPLE}.")
    return LotPhoto(report.file, None if report.error else partial(draw, report=report), rows, note)
