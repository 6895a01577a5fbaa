"""Reports as a table, as drawn photos and as a COCO data set."""

import csv
import io
import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ripeness.apples import names
from ripeness.apples.drawing import draw
from ripeness.apples.reports import Box, GradeReport, Polygon, grades_in
from ripeness.data.spreadsheets import escape_text
from ripeness.drawing import as_jpeg
from ripeness.files import UniquePaths, new_folder, save_output, unique_stems, write_text
from ripeness.photos import open_photo

_VERDICT, _DAMAGE = ("grade", "confidence", "unsure"), ("damage_share", "damage_level", "defects")
COLUMNS = ("file", "apple", *_VERDICT, *_DAMAGE, "x0", "y0", "x1", "y1", "note", "decayed")
NO_APPLE, CORRECTED = "No apple found", "Corrected"


def to_csv(reports: Iterable[GradeReport]) -> str:
    """A row for each apple, and one for each photo without any, so that no file goes unaccounted for."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_MINIMAL)
    writer.writerow(COLUMNS)
    for report in reports:
        file = escape_text(report.file)
        for number, apple in enumerate(report.apples, 1):
            verdict = escape_text(apple.grade), apple.confidence, "yes" if apple.unsure else "no"
            damage = apple.damage_share, apple.damage_level, len(apple.defects)
            note = CORRECTED if apple.corrected else report.note or ""
            decayed = {True: "yes", False: "no", None: ""}[apple.decayed]
            writer.writerow([file, number, *verdict, *damage, *apple.box, note, decayed])
        if not report.apples:
            writer.writerow([file, *[""] * (len(COLUMNS) - 3), escape_text(report.error or NO_APPLE), ""])
    return text.getvalue()


def drawn_paths(photos: Sequence[Path], folder: Path) -> list[Path]:
    return [folder / f"{stem}_graded.jpg" for stem in unique_stems(photos)]


def save_drawn(
    report: GradeReport, target: Path, spare: Collection[Path] = (), problems_only: bool = False
) -> Path:
    photo = open_photo(report.source or report.file)
    return save_output(target, as_jpeg(draw(photo, report, problems_only)), spare)


def named_apart(reports: Sequence[GradeReport]) -> list[GradeReport]:
    """With bare names for files, numbered where two are the same. No number takes another file's name."""
    wishes = [Path(Path(report.file).name or "photo") for report in reports]
    firsts, others, named = UniquePaths(), UniquePaths(wishes), []
    for report, wish in zip(reports, wishes, strict=True):
        name = (firsts if firsts.free(wish) == wish else others).take(wish).name
        error = report.error and report.error.replace(report.file or name, name)
        named.append(replace(report, file=name, error=error, source=report.source or report.file))
    return named


def save_coco(reports: Sequence[GradeReport], folder: Path) -> None:
    """annotations.json and an upright copy of each photo: a data set that all three tasks train on."""
    with new_folder(folder) as partial:
        _write_coco([report for report in reports if not report.error], partial)


def _write_coco(reports: Sequence[GradeReport], folder: Path) -> None:
    kinds = dict.fromkeys([*grades_in(reports), names.DEFECT, names.OTHER])
    ids = {name: number for number, name in enumerate(kinds, 1)}
    images: list[dict[str, Any]] = []
    notes: list[dict[str, Any]] = []
    written: set[Path] = set()
    for report, stem in zip(reports, unique_stems([Path(report.file) for report in reports]), strict=True):
        photo = as_jpeg(open_photo(report.source or report.file), 95)
        name = "images/" + save_output(folder / "images" / f"{stem.lstrip('.')}.jpg", photo, written).name
        written.add((folder / name).resolve())
        width, height = report.size
        images.append({"id": len(images) + 1, "file_name": name, "width": width, "height": height})
        for kind, (x0, y0, x1, y1), score, outlines in _boxes(report):
            place = {"bbox": [x0, y0, x1 - x0, y1 - y0], "area": (x1 - x0) * (y1 - y0), "iscrowd": 0}
            about = {"id": len(notes) + 1, "image_id": len(images), "category_id": ids[kind], "score": score}
            corners = [
                [value for corner in outline for value in corner] for outline in outlines if len(outline) > 2
            ]
            notes.append(about | place | {"segmentation": corners})
    categories = [{"id": number, "name": name} for name, number in ids.items()]
    changed = any(report.dismissed or any(a.corrected for a in report.apples) for report in reports)
    info = {"description": "Model-labelled by Ripeness Lab" + ", with its user's corrections" * changed}
    coco = {"info": info, "images": images, "annotations": notes, "categories": categories}
    write_text(folder / "annotations.json", json.dumps(coco))


def _boxes(report: GradeReport) -> Iterator[tuple[str, Box, float, list[Polygon]]]:
    for apple in report.apples:
        yield apple.grade, apple.box, apple.confidence, [apple.outline]
        yield from ((names.DEFECT, defect.box, defect.score, defect.outlines) for defect in apple.defects)
    yield from ((names.OTHER, box, 1.0, []) for box in report.dismissed)
