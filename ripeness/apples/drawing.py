"""Graded apples and their defects, drawn on the photo."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from ripeness.apples import names
from ripeness.apples.reports import GradeReport
from ripeness.drawing import label_boxes, outline, scaled, tag, text_height

# From Okabe and Ito's palette, which people with any common colour blindness can tell apart.
COLOURS = {
    names.UNRIPE: "#F0E442",
    names.RIPE: "#56B4E9",
    names.DEFECTIVE: "#D55E00",
    names.DEFECT: "#FFFFFF",
}
SPARE_COLOUR = "#CC79A7"
TILE = 192


def colour(name: str) -> str:
    return COLOURS.get(names.RIPE if name == "apple" else names.grade_name(name), SPARE_COLOUR)


def draw(photo: Image.Image, report: GradeReport) -> Image.Image:
    """A copy of the photo, at whatever size it is given, with each apple's number, grade and defects."""
    drawn = photo.copy()
    pen, labelled = ImageDraw.Draw(drawn), []
    for number, apple in enumerate(report.apples, 1):
        height = text_height(scaled(apple.box, report.size, photo.size), photo.size)
        for defect in apple.defects:
            outline(
                pen, scaled(defect.box, report.size, photo.size), COLOURS[names.DEFECT], max(2, height // 9)
            )
        grade, doubt = f"{number} {apple.grade}", "?" if apple.unsure else ""
        texts = [f"{grade}{doubt} {percent(apple.confidence)}", grade + doubt, f"{number}{doubt}"]
        labelled.append((apple.box, texts, colour(apple.grade)))
    label_boxes(pen, labelled, report.size, photo.size)
    return drawn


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
