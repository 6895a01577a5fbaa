"""What the Balance tab says about a data set. Every name in it is the user's text, and is escaped."""

from __future__ import annotations

from html import escape
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from pages.shared.tables import table
from ripeness.photos import open_photo
from ripeness.urls import data_url
from ripeness.words import counted

if TYPE_CHECKING:
    from ripeness.balance.balancing import Balanced

MOST_NOTES = 12
HINT = """<p class="empty">Upload a zip with a folder for each ripeness stage, such as <code>green</code>,
<code>turning</code> and <code>red</code>, and one fruit in the middle of each photo. Short training classes
are filled with your own photos, ripened to other days. Validation and test keep their pixels;
the zip drops GPS positions.</p>"""


def notes(lines: list[str]) -> str:
    if len(lines) > MOST_NOTES:
        lines = [*lines[-MOST_NOTES:], f"Also left out: {counted(len(lines) - MOST_NOTES, 'more file')}."]
    return "".join(f'<p class="remark">{escape(line)}</p>' for line in lines)


def found(name: str, counts: dict[str, int], lines: list[str]) -> str:
    return f"<h3>{escape(name)}</h3>" + table(["Class", "Training images"], counts.items()) + notes(lines)


def balanced(name: str, result: Balanced) -> str:
    rows = []
    for label, counts in result.classes.items():
        days = counts.days and "{:.0f} to {:.0f}".format(*counts.days)
        rows.append([label, f"{counts.before:,}", f"{counts.after:,}", days])
    heading = (
        f"<h3>{escape(name)}: {counted(result.added, 'synthetic image')} of {escape(result.crop)} added</h3>"
    )
    return heading + table(["Class", "Before", "After", "Growth days"], rows) + notes(result.notes)


def preview(result: Balanced) -> str:
    """Inline, so that no picture has an address."""
    parts = []
    for name, images in result.previews.items():
        pairs = "".join(
            f"<figure>{_picture(made.source, 'Source')}{_picture(made.file, 'Synthetic')}"
            f"<figcaption>Source, and day {made.day:.0f}</figcaption></figure>"
            for made in images
        )
        parts.append(pairs and f'<h4>{escape(name)}</h4><div class="pairs">{pairs}</div>')
    return "".join(parts)


def _picture(file: Path, kind: str) -> str:
    return f'<img alt="{kind}" src="{data_url(np.asarray(open_photo(file, 224)))}">'
