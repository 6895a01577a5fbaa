"""The Grade tab's downloads."""

import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

from pages.grade.lot import Lot, judged, settings_of
from pages.server import upkeep
from pages.server.errors import plain_errors
from pages.shared import lots
from ripeness.apples import saving
from ripeness.apples.reports import GradeReport
from ripeness.errors import InputError
from ripeness.lots.grades import grade_report


@plain_errors()
def save_csv(lot: Lot, *settings: float) -> str:
    reports = [replace(report, file=Path(report.file).name) for report in judged(lot.inspections, *settings)]
    target = upkeep.output_folder() / "grades.csv"
    target.write_text(saving.to_csv(reports), encoding="utf-8-sig")  # Excel needs the mark to read accents
    return str(target)


@plain_errors()
def save_drawn(lot: Lot, *settings: float) -> str:
    reports = _readable(lot, *settings)
    with tempfile.TemporaryDirectory() as temporary:
        targets = saving.drawn_paths([Path(report.file) for report in reports], Path(temporary))
        for report, target in zip(reports, targets, strict=True):
            saving.save_drawn(report, target)
        if len(targets) == 1:
            return str(shutil.move(targets[0], upkeep.output_folder()))
        return shutil.make_archive(str(upkeep.output_folder() / "graded-photos"), "zip", temporary)


@plain_errors()
def save_coco(lot: Lot, *settings: float) -> str:
    with tempfile.TemporaryDirectory() as temporary:
        saving.save_coco(_readable(lot, *settings), Path(temporary))
        return shutil.make_archive(str(upkeep.output_folder() / "graded-coco"), "zip", temporary)


@plain_errors()
def save_report(today: str, name: str, lot: Lot, *settings: float) -> str:
    _readable(lot, *settings)
    return lots.save(grade_report(judged(lot.inspections, *settings), settings_of(*settings)), name, today)


def _readable(lot: Lot, *settings: float) -> list[GradeReport]:
    if not (reports := [report for report in judged(lot.inspections, *settings) if not report.error]):
        raise InputError("Grade a photo first.")
    for report in reports:
        upkeep.kept(report.file)
    return reports
