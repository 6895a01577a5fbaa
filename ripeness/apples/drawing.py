"""Graded apples and their defects, drawn on the photo."""

from collections.abc import Callable, Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from ripeness.apples import names
from ripeness.apples.labels import Labeller
from ripeness.apples.reports import Apple, GradeReport
from ripeness.drawing import outline, scaled, tag

# From Okabe and Ito's palette, which people with any common colour blindness can tell apart.
COLOURS = {
    names.UNRIPE: "#F0E442",
    names.RIPE: "#56B4E9",
    names.DEFECTIVE: "#D55E00",
    names.DEFECT: "#FFFFFF",
}
OWN_COLOURS = ["#CC79A7", "#1FB88A", "#E69F00", "#B3A6FF"]
OUTLINE_COLOUR = "#7CFFEF"  # which no apple or rot has
MOST_BOXED = 6  # boxes would hide a rash of more defects, so those are only outlined
MOST_WORDED = 12  # in a crate, words outside a box would lie on fruit that has none
TILE = 192


def colour(name: str, grades: Sequence[str] = ()) -> str:
    """A user's own grade gets its colour by its place among the grader's `grades`."""
    if ours := COLOURS.get(names.RIPE if name == "apple" else names.grade_name(name)):
        return ours
    place = [grade for grade in (*grades, name) if names.grade_name(grade) not in COLOURS].index(name)
    return OWN_COLOURS[place] if place < len(OWN_COLOURS) else f"hsl({place * 137 % 360}, 45%, 72%)"


def draw(photo: Image.Image, report: GradeReport, problems_only: bool = False) -> Image.Image:
    """A copy of the photo, at whatever size it is given, with each apple's number, grade and defects."""
    drawn = photo.copy()
    boxes = [scaled(apple.box, report.size, photo.size) for apple in report.apples]
    pen, labeller = ImageDraw.Draw(drawn), Labeller(drawn, boxes)
    # Problems get the first choice of a place for their label, and their lines lie on top.
    shown = sorted(report.numbered(problems_only), key=lambda numbered: not numbered[1].is_problem)
    for number, apple in reversed(shown):
        box = boxes[number - 1]
        width = max(1, round(min((box[2] - box[0]) / 40, max(photo.size) / 250)))
        outline(pen, box, colour(apple.grade, report.grades), width)
        mark_defects(
            pen, apple, lambda points: points * np.divide(photo.size, report.size), -(-3 * width // 4)
        )
    for number, apple in shown:
        grade, doubt = f"{number} {apple.grade}", "?" if apple.unsure else ""
        sure = "corrected" if apple.corrected else percent(apple.confidence)
        texts = [f"{grade}{doubt} {sure}", grade + doubt, f"{number}{doubt}"]
        labeller.write(
            boxes[number - 1],
            texts if len(shown) <= MOST_WORDED else texts[-1:],
            colour(apple.grade, report.grades),
        )
    return drawn


def mark_defects(
    pen: ImageDraw.ImageDraw, apple: Apple, place: Callable[[np.ndarray], np.ndarray], width: int
) -> None:
    """`place` takes rows of x and y from the photo to the picture."""
    if apple.defects and apple.outline:
        pen.polygon(place(np.array(apple.outline)).ravel().tolist(), outline=COLOURS[names.DEFECTIVE])
    for defect in apple.defects:
        if len(apple.defects) <= MOST_BOXED or not defect.outlines:
            outline(pen, place(np.reshape(defect.box, (2, 2))).ravel().tolist(), COLOURS[names.DEFECT], width)
        for corners in defect.outlines:
            pen.line(place(np.array([*corners, corners[0]])).ravel().tolist(), OUTLINE_COLOUR, width)


def percent(confidence: float) -> str:
    """Never 100%: no grade is certain."""
    return f"{min(confidence, 0.99):.0%}"


def sample_sheet(tiles: Sequence[tuple[np.ndarray, Sequence[tuple[np.ndarray, str, float]]]]) -> Image.Image:
    """A grid of pictures, each with its boxes (0 to 1), their names and their scores."""
    sheet = Image.new("RGB", (6 * TILE, TILE * -(-len(tiles) // 6)))
    for number, (pixels, marks) in enumerate(tiles):
        tile = ImageOps.contain(Image.fromarray(np.ascontiguousarray(pixels)), (TILE, TILE))
        pen = ImageDraw.Draw(tile)
        for box, name, score in marks:
            corners = (box * np.tile(tile.size, 2)).tolist()
            outline(pen, corners, colour(name), 2)
            tag(pen, corners, [f"{name} {score:.0%}", f"{score:.0%}"], colour(name), 13, tile.size)
        sheet.paste(tile, (number % 6 * TILE, number // 6 * TILE))
    return sheet
