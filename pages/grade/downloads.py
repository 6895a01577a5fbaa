"""The Grade tab's downloads."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

from pages.grade.lot import Choices, Lot, judged
from pages.server import upkeep
from pages.server.errors import plain_errors
from pages.shared import lots
from ripeness.apples import saving
from ripeness.apples.reports import GradeReport
from ripeness.errors import InputError
from ripeness.lots.grades import grade_report


@plain_errors()
def save_csv(lot: Lot, *typed: Any) -> str:
    if not (reports := judged(lot, Choices(*typed))):
        raise InputError("Grade a photo first.")
    target = upkeep.output_folder() / "grades.csv"
    target.write_text(saving.to_csv(reports), encoding="utf-8-sig")  # Excel needs the mark to read accents
    return str(target)


@plain_errors()
def save_drawn(lot: Lot, *typed: Any) -> str:
    choices = Choices(*typed)
    reports = [report for report in with_photos(lot, choices) if not report.error]
    with tempfile.TemporaryDirectory() as temporary:
        targets = saving.drawn_paths([Path(report.file) for report in reports], Path(temporary))
        for report, target in zip(reports, targets, strict=True):
            saving.save_drawn(report, target, problems_only=choices.problems_only)
        if len(targets) == 1:
            return str(shutil.move(targets[0], upkeep.output_folder()))
        return shutil.make_archive(str(upkeep.output_folder() / "graded-photos"), "zip", temporary)


@plain_errors()
def save_coco(lot: Lot, *typed: Any) -> str:
    with tempfile.TemporaryDirectory() as temporary:
        saving.save_coco(with_photos(lot, Choices(*typed)), Path(temporary))
        return shutil.make_archive(str(upkeep.output_folder() / "graded-coco"), "zip", temporary)


@plain_errors()
def save_report(today: str, name: str, lot: Lot, *typed: Any) -> str:
    choices = Choices(*typed)
    report = grade_report(
        with_photos(lot, choices), choices.settings, choices.tolerance, choices.problems_only
    )
    return lots.save(report, name, today)


def with_photos(lot: Lot, choices: Choices) -> list[GradeReport]:
    """The reports, once it is known that their photos are still there."""
    reports = judged(lot, choices)
    if not [upkeep.kept(str(report.source)) for report in reports if not report.error]:
        raise InputError("Grade a photo first.")
    return reports
