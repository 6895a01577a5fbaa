"""Reports as a table, as drawn photos and as a COCO data set."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from ripeness.apples import names
from ripeness.apples.drawing import draw
from ripeness.apples.reports import Box, GradeReport
from ripeness.errors import InputError
from ripeness.files import atomic, unique_stems, write_text
from ripeness.photos import open_photo

COLUMNS = (
    "file",
    "apple",
    "grade",
    "confidence",
    "unsure",
    "damage_share",
    "damage_level",
    "defects",
    "x0",
    "y0",
    "x1",
    "y1",
    "note",
)
NO_APPLE = "No apple found"


def to_csv(reports: Iterable[GradeReport]) -> str:
    """A row for each apple, and one for each photo without any, so that no file goes unaccounted for."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_MINIMAL)
    writer.writerow(COLUMNS)
    for report in reports:
        file = as_text(report.file)
        for number, apple in enumerate(report.apples, 1):
            verdict = as_text(apple.grade), apple.confidence, "yes" if apple.unsure else "no"
            damage = apple.damage_share, apple.damage_level, len(apple.defects)
            writer.writerow([file, number, *verdict, *damage, *apple.box, ""])
        if not report.apples:
            writer.writerow([file, *[""] * (len(COLUMNS) - 2), as_text(report.error or NO_APPLE)])
    return text.getvalue()


def drawn_paths(photos: Sequence[Path], folder: Path) -> list[Path]:
    targets = [folder / f"{stem}_graded.jpg" for stem in unique_stems(photos)]
    if clash := {target.resolve() for target in targets} & {photo.resolve() for photo in photos}:
        raise InputError(
            f"{min(clash)} is one of the inputs and would be overwritten. Choose another folder."
        )
    return targets


def save_drawn(report: GradeReport, target: Path) -> None:
    with atomic(target) as partial:
        draw(open_photo(report.file), report).save(partial, quality=92)


def check_empty(folder: Path) -> None:
    if folder.is_file() or any(folder.glob("*")):
        raise InputError(f"{folder} is not empty. Choose a new folder for the data set.")


def save_coco(reports: Sequence[GradeReport], folder: Path) -> None:
    """annotations.json and an upright copy of each photo: a data set that all three tasks train on."""
    check_empty(folder)
    reports = [report for report in reports if not report.error]
    grades = [apple.grade for report in reports for apple in report.apples]
    ids = {name: n for n, name in enumerate(dict.fromkeys([*names.GRADES, names.DEFECT, *grades]), 1)}
    images: list[dict[str, Any]] = []
    notes: list[dict[str, Any]] = []
    for report, stem in zip(reports, unique_stems([Path(report.file) for report in reports]), strict=True):
        name, (width, height) = f"images/{stem.lstrip('.')}.jpg", report.size
        with atomic(folder / name) as partial:
            open_photo(report.file).save(partial, quality=95)
        images.append({"id": len(images) + 1, "file_name": name, "width": width, "height": height})
        for kind, (x0, y0, x1, y1), score in _boxes(report):
            place = {"bbox": [x0, y0, x1 - x0, y1 - y0], "area": (x1 - x0) * (y1 - y0), "iscrowd": 0}
            notes.append(
                {"id": len(notes) + 1, "image_id": len(images), "category_id": ids[kind], "score": score}
                | place
            )
    categories = [{"id": number, "name": name} for name, number in ids.items()]
    info = {"description": "Model-labelled by Ripeness Lab"}
    coco = {"info": info, "images": images, "annotations": notes, "categories": categories}
    write_text(folder / "annotations.json", json.dumps(coco))


def _boxes(report: GradeReport) -> Iterator[tuple[str, Box, float]]:
    for apple in report.apples:
        yield apple.grade, apple.box, apple.confidence
        yield from ((names.DEFECT, defect.box, defect.score) for defect in apple.defects)


def as_text(cell: str) -> str:
    """A leading apostrophe stops a spreadsheet from taking a name for a formula or a number."""
    cell = cell.encode(errors="replace").decode().replace("\r", " ")
    risky = cell.lstrip().startswith(("=", "+", "-", "@", "\t")) or not any(
        c.isalpha() and c not in "eE" for c in cell
    )
    return f"'{cell}" if risky else cell
