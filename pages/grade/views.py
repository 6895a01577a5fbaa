"""What the Grade tab shows: a photo's picture and headline, the table and the lot's chart."""

import html
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path

from PIL import Image, ImageOps
from plotly.graph_objects import Figure
from plotly.subplots import make_subplots

from pages.server import upkeep
from pages.server.errors import plain_errors
from pages.shared import look
from ripeness.apples.drawing import colour, draw, percent
from ripeness.apples.reports import LEVELS, GradeReport, grades_in
from ripeness.apples.saving import CORRECTED, NO_APPLE
from ripeness.lots.grades import LEVEL_COLOURS
from ripeness.photos import open_photo
from ripeness.words import counted

MAX_TILES = 120
HEADERS = ["Apple", "Grade", "Sure, %", "Damage, %", "Level", "Kind", "Defects", "Note", "Photo"]
TYPES: list = ["number", "str", "number", "number", "str", "str", "number", "str", "str"]
# In pixels, so that a long note wraps and leaves Photo in view, and a phone scrolls sideways.
WIDTHS: list[str | int] = [80, 100, 95, 120, 105, 95, 95, 210, 260]


def alert(message: str) -> str:
    return f'<p class="grade-line" role="alert">{html.escape(message)}</p>'


def headline(report: GradeReport) -> str:
    name = f"<b>{html.escape(report.file)}</b>"
    if report.error:
        return alert(report.error)
    if not report.apples:
        return f'<p class="grade-line" role="status">{name} <span>{NO_APPLE} in this photo.</span></p>'
    parts = [
        f'<span><i style="background:{colour(grade, report.grades)}"></i>{count} {html.escape(grade)}</span>'
        for grade, count in Counter(apple.grade for apple in report.apples).most_common()
    ]
    if any(apple.defects for apple in report.apples):
        parts.append('<span><i class="mark"></i>defect</span>')
    if unsure := sum(apple.unsure for apple in report.apples):
        parts.append(f"<span><b>?</b> {unsure} unsure: take a look</span>")
    if report.note:
        parts.append(f"<span>{html.escape(report.note)}</span>")
    return f'<p class="grade-line" role="status">{name} {" ".join(parts)}</p>'


@plain_errors()
def picture(report: GradeReport, problems_only: bool) -> str:
    photo = _fitted(upkeep.kept(str(report.source)), 1000)
    return _saved(draw(photo, report, problems_only), upkeep.output_folder() / "graded.jpg")


@plain_errors()
def tiles(reports: list[GradeReport], problems_only: bool) -> list[tuple[str, str]]:
    """A small drawn photo and a caption for each."""
    folder = upkeep.output_folder()
    with ThreadPoolExecutor(2) as pool:
        photos = pool.map(_small, [upkeep.kept(str(report.source)) for report in reports])
        return [
            (_saved(draw(photo, report, problems_only), folder / f"{number}.jpg"), _caption(report))
            for number, (photo, report) in enumerate(zip(photos, reports, strict=True))
        ]


@lru_cache(MAX_TILES)
def _small(file: Path) -> Image.Image:
    """Kept, as each change of settings draws a lot again. An upload's path follows from its content."""
    return _fitted(file, 300)


def _fitted(file: Path, side: int) -> Image.Image:
    """A small photo is enlarged, so that its labels are sharp."""
    return ImageOps.contain(open_photo(file, side), (side, side))


def _saved(picture: Image.Image, target: Path) -> str:
    picture.save(target, quality=90)
    return str(target)


def _caption(report: GradeReport) -> str:
    grades = Counter(apple.grade for apple in report.apples).most_common()
    return ", ".join(f"{count} {grade}" for grade, count in grades) or "No apple"


def rows(report: GradeReport, problems_only: bool) -> list[list]:
    if not report.apples:
        return [[None, "", None, None, "", "", None, report.error or NO_APPLE, report.file]]
    return [
        [
            number,
            apple.grade,
            100 if apple.corrected else int(percent(apple.confidence).removesuffix("%")),
            round(100 * apple.damage_share, 1),
            apple.damage_level,
            apple.damage_kind,
            len(apple.defects),
            "Unsure: take a look" if apple.unsure else CORRECTED * apple.corrected,
            report.file,
        ]
        for number, apple in report.numbered(problems_only)
    ]


def lot_chart(reports: list[GradeReport]) -> Figure:
    apples = [apple for report in reports for apple in report.apples]
    figure = make_subplots(
        2, 1, subplot_titles=[f"Grades of {counted(len(apples), 'apple')}", "Damage"], vertical_spacing=0.2
    )
    grades = grades_in(reports)
    by_grade = grades, [apple.grade for apple in apples], [colour(grade, grades) for grade in grades]
    by_level = list(LEVELS), [apple.damage_level for apple in apples], LEVEL_COLOURS
    for row, (labels, values, colours) in enumerate([by_grade, by_level], 1):
        counts = [values.count(label) for label in labels]
        figure.add_bar(
            y=[html.escape(label) for label in labels],
            x=counts,
            text=[f"{count} ({count / max(1, len(apples)):.0%})" for count in counts],
            textposition="outside",
            orientation="h",
            marker={"color": colours, "line": {"color": "#0005", "width": 1}},
            hoverinfo="skip",
            row=row,
            col=1,
        )
        figure.update_xaxes(range=[0, 1.35 * max(1, *counts)], row=row, col=1)
    figure.update_xaxes(visible=False, fixedrange=True).update_annotations(font_size=14)
    figure.update_yaxes(autorange="reversed", showgrid=False, fixedrange=True, ticksuffix=" ")
    return look.styled(figure, 320).update_layout(showlegend=False, margin={"l": 76, "b": 8})
