"""A lot of graded apples: its verdict, how many have each grade, and each level of damage."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from html import escape

from ripeness.apples import names
from ripeness.apples.drawing import COLOURS, colour, draw, percent
from ripeness.apples.reports import LEVELS, GradeReport, GradeSettings, grades_in
from ripeness.apples.saving import NO_APPLE, named_apart
from ripeness.lots import charts
from ripeness.lots.acceptance import ACCEPT, BASIS, REJECT, SAMPLE_MORE, LotVerdict, Tolerance, lot_verdict
from ripeness.lots.report import LotPhoto, LotReport
from ripeness.words import counted

LIMITS = "A photo shows one side of the skin: not the far side, internal browning, firmness or sugar."
LEVEL_COLOURS = [COLOURS[names.RIPE], "#F2B27F", COLOURS[names.DEFECTIVE], "#8F3F00"]
DECISION_COLOURS = {ACCEPT: "#009E73", REJECT: "#D55E00", SAMPLE_MORE: "#E69F00"}


def grade_report(
    reports: Sequence[GradeReport], settings: GradeSettings, tolerance: Tolerance, problems_only: bool = False
) -> LotReport:
    reports = named_apart(reports)
    apples = [apple for report in reports for apple in report.apples]
    grades = dict.fromkeys(known := grades_in(reports), 0) | Counter(apple.grade for apple in apples)
    levels = dict.fromkeys(LEVELS, 0) | Counter(apple.damage_level for apple in apples)
    unsure = sum(apple.unsure or apple.unsure_of_decay for apple in apples)
    doubt = f"Unsure, and worth a look: {unsure}." if unsure else ""
    thresholds = (
        f"Moderate from {100 * settings.moderate:g}% of the visible skin and severe from "
        f"{100 * settings.severe:g}%, at sensitivity {settings.sensitivity:g}."
    )
    summary = verdict_html(lot_verdict(reports, tolerance))
    summary += charts.bars(
        f"{counted(len(apples), 'apple')} by grade", grades, [colour(grade, known) for grade in grades], doubt
    )
    summary += charts.bars("Damage", levels, LEVEL_COLOURS, thresholds)
    summary += charts.remark("Only defective and unsure apples are marked.") if problems_only else ""
    photos = [_photo(report, problems_only) for report in reports]
    return LotReport(summary, ["Apple", "Grade", "Sure", "Damage"], photos, f"{LIMITS} {BASIS}")


def verdict_html(verdict: LotVerdict) -> str:
    """For the page and the report alike."""
    box = f"border-left:6px solid {DECISION_COLOURS[verdict.decision]};padding-left:12px;margin-bottom:14px"
    return (
        f'<section class="lot-verdict" style="{box}">'
        f'<b style="font-size:1.25em">{verdict.decision.capitalize()}:</b> {escape(verdict.counts)}'
        f'<div style="font-size:0.9em">{escape(" ".join(verdict.reasons))}</div></section>'
    )


def _photo(report: GradeReport, problems_only: bool) -> LotPhoto:
    rows = [
        (
            number,
            apple.grade + (" (unsure)" if apple.unsure else ""),
            "corrected" if apple.corrected else percent(apple.confidence),
            apple.damage_level
            + (f" ({apple.damage_share:.1%}) {apple.damage_kind}" if apple.defects else ""),
        )
        for number, apple in report.numbered(problems_only)
    ]
    note = report.error or report.note or ("" if report.apples else f"{NO_APPLE}.")
    drawer = None if report.error else partial(draw, report=report, problems_only=problems_only)
    return LotPhoto(report.file, drawer, rows, note, report.source)
