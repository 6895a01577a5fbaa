"""Boxes and labels, readable at any photo size."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from ripeness.apples import names
from ripeness.apples.reports import GradeReport

# From Okabe and Ito's palette, which people with any common colour blindness can tell apart.
COLOURS = {
    names.UNRIPE: "#F0E442",
    names.RIPE: "#56B4E9",
    names.DEFECTIVE: "#D55E00",
    names.DEFECT: "#FFFFFF",
}
SPARE_COLOUR = "#CC79A7"
TILE = 192
_font = lru_cache(32)(ImageFont.load_default)


def colour(name: str) -> str:
    return COLOURS.get(names.RIPE if name == "apple" else names.grade_name(name), SPARE_COLOUR)


def draw(photo: Image.Image, report: GradeReport) -> Image.Image:
    """A copy of the photo, at whatever size it is given, with each apple's number, grade and defects."""
    drawn = photo.copy()
    pen, scale = ImageDraw.Draw(drawn), np.tile(np.divide(photo.size, report.size), 2)
    tall = max(11, round(max(photo.size) / 32))
    tags = []
    for number, apple in enumerate(report.apples, 1):
        box = (scale * apple.box).tolist()
        # In a crate, full-size labels would hide the fruit.
        height = round(min(tall, max(11, 0.55 * tall, (box[2] - box[0]) / 5)))
        _outline(pen, box, colour(apple.grade), max(2, height // 7))
        for defect in apple.defects:
            _outline(pen, (scale * defect.box).tolist(), COLOURS[names.DEFECT], max(2, height // 9))
        grade, doubt = f"{number} {apple.grade}", "?" if apple.unsure else ""
        texts = [f"{grade}{doubt} {percent(apple.confidence)}", grade + doubt, f"{number}{doubt}"]
        tags.append((box, texts, colour(apple.grade), height))
    for box, texts, fill, height in reversed(tags):
        _tag(pen, box, texts, fill, height, photo.size)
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
            _outline(pen, corners, colour(name), 2)
            _tag(pen, corners, [f"{name} {score:.0%}", f"{score:.0%}"], colour(name), 13, tile.size)
        sheet.paste(tile, (number % 6 * TILE, number // 6 * TILE))
    return sheet


def _outline(pen: ImageDraw.ImageDraw, box: Sequence[float], fill: str, width: int) -> None:
    """A line with dark edges, which shows on any background."""
    edge = max(1, width // 3)
    x0, y0, x1, y1 = box
    pen.rectangle((x0 - edge, y0 - edge, x1 + edge, y1 + edge), outline="black", width=width + 2 * edge)
    pen.rectangle((x0, y0, x1, y1), outline=fill, width=width)


def _tag(
    pen: ImageDraw.ImageDraw,
    box: Sequence[float],
    texts: list[str],
    fill: str,
    height: int,
    size: tuple[int, int],
) -> None:
    """Write the longest of `texts` that fits along the top of the box."""
    font, pad = _font(height), height / 4
    text = next((text for text in texts if font.getlength(text) + 2 * pad <= box[2] - box[0]), texts[-1])
    width = font.getlength(text) + 2 * pad
    x, y = max(0, min(box[0], size[0] - width)), max(0, min(box[1] - height, size[1] - height - pad))
    pen.rectangle((x, y, x + width, y + height + pad), fill=fill)
    pen.text((x + pad, y + (height + pad) / 2), text, "black", font, anchor="lm", stroke_width=height / 60)
