"""Boxes and labels, readable at any photo size."""

import io
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ripeness.files import COMMENT

font = lru_cache(32)(ImageFont.load_default)


def label_boxes(
    pen: ImageDraw.ImageDraw,
    labelled: Sequence[tuple[Sequence[float], list[str], str]],
    full_size: tuple[int, int],
    size: tuple[int, int],
) -> None:
    """Draw each (box, texts, colour) of a photo of `full_size` on a copy of `size`. The first lies on top."""
    placed = [(scaled(box, full_size, size), texts, fill) for box, texts, fill in labelled]
    for box, _, fill in placed:
        outline(pen, box, fill, max(2, text_height(box, size) // 7))
    for box, texts, fill in reversed(placed):
        tag(pen, box, texts, fill, text_height(box, size), size)


def scaled(box: Sequence[float], full_size: tuple[int, int], size: tuple[int, int]) -> list[float]:
    return (np.tile(np.divide(size, full_size), 2) * box).tolist()


def text_height(box: Sequence[float], size: tuple[int, int]) -> int:
    """In a crate, full-size labels would hide the fruit."""
    tall = max(11, round(max(size) / 32))
    return round(min(tall, max(11, 0.55 * tall, (box[2] - box[0]) / 5)))


def as_jpeg(image: Image.Image, quality: int = 92) -> bytes:
    """With the mark that `save_output` needs."""
    image.save(file := io.BytesIO(), "JPEG", quality=quality, comment=COMMENT)
    return file.getvalue()


def outline(pen: ImageDraw.ImageDraw, box: Sequence[float], fill: str, width: int) -> None:
    """A line with dark edges, which shows on any background."""
    edge = max(1, width // 3)
    x0, y0, x1, y1 = box
    pen.rectangle((x0 - edge, y0 - edge, x1 + edge, y1 + edge), outline="black", width=width + 2 * edge)
    pen.rectangle((x0, y0, x1, y1), outline=fill, width=width)


def tag(
    pen: ImageDraw.ImageDraw,
    box: Sequence[float],
    texts: list[str],
    fill: str,
    height: int,
    size: tuple[int, int],
) -> None:
    """Write the longest of `texts` that fits along the top of the box."""
    face, pad = font(height), height / 4
    text = next((text for text in texts if face.getlength(text) + 2 * pad <= box[2] - box[0]), texts[-1])
    width = face.getlength(text) + 2 * pad
    x, y = max(0, min(box[0], size[0] - width)), max(0, min(box[1] - height, size[1] - height - pad))
    pen.rectangle((x, y, x + width, y + height + pad), fill=fill)
    pen.text((x + pad, y + (height + pad) / 2), text, "black", face, anchor="lm", stroke_width=height / 60)
