"""The lot report: one HTML file that needs no other, to print or to send. Every name in it is escaped."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from html import escape
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from ripeness.errors import InputError
from ripeness.files import COMMENT, save_output
from ripeness.lots import charts
from ripeness.photos import Source, open_photo
from ripeness.urls import data_url
from ripeness.words import counted

MOST_DRAWN = 200  # so that the file can still be mailed. Later photos are listed without a picture
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
body { max-width: 900px; margin: 0 auto; padding: 20px; font: 15px/1.45 system-ui, sans-serif; }
body { color: #1c1917; background: #fff; overflow-wrap: anywhere; }
h1 { margin: 0; } header p, footer { color: #57534e; } header p { margin: 2px 0 18px; }
article { display: flex; flex-wrap: wrap; gap: 6px 18px; align-items: start; break-inside: avoid; }
article { padding: 14px 0; border-top: 1px solid #d6d3d1; }
article h3 { width: 100%; margin: 0; font-size: 1rem; } article > div { flex: 1 1 280px; }
article img { flex: 1 1 280px; min-width: 0; max-height: 480px; object-fit: contain; }
table { width: 100%; border-collapse: collapse; font-size: 0.9em; overflow-wrap: normal; }
th, td { padding: 3px 8px 3px 0; border-bottom: 1px solid #e7e5e4; text-align: left; vertical-align: top; }
footer { margin-top: 18px; font-size: 0.85em; }
@page { margin: 14mm; }
@media print { body { padding: 0; font-size: 11pt; } h2 { break-after: avoid; } }
"""


@dataclass(frozen=True)
class LotPhoto:
    """One photo's part of the report."""

    file: str
    draw: Callable[[Image.Image], Image.Image] | None  # None if it could not be read
    rows: Sequence[Sequence[object]]  # one for each fruit
    note: str = ""
    source: Source | None = None  # the photo, where `file` only names it


@dataclass(frozen=True)
class LotReport:
    """What Ripen and Grade each put in the report."""

    summary: str  # HTML, from `charts`
    columns: Sequence[str]
    photos: Sequence[LotPhoto]
    limits: str

    def html(self, name: str, today: date) -> str:
        title = escape(name.strip() or "Lot report")
        side = 900 if len(self.photos) <= 24 else 480
        photos = (self._photo(each, side * (number < MOST_DRAWN)) for number, each in enumerate(self.photos))
        cut = f"<p>The first {MOST_DRAWN} are shown.</p>" if len(self.photos) > MOST_DRAWN else ""
        return f"""<!doctype html>
<!-- {COMMENT.decode()} -->
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<title>{title}</title><style>{_STYLE}{charts.STYLE}</style></head><body>
<header><h1>{title}</h1><p>{today.day} {today:%B %Y} · {counted(len(self.photos), "photo")}</p></header>
{self.summary}<h2>Photos</h2>{cut}{"".join(photos)}
<footer>Estimated from photos by Ripeness Lab. {escape(self.limits)}</footer></body></html>
"""

    def save(self, target: Path, name: str = "", today: date | None = None) -> Path:
        """Returns where: a file of the user's at `target` is kept, and this one is numbered."""
        return save_output(target, self.html(name, today or date.today()).encode(errors="replace"))

    def _photo(self, photo: LotPhoto, side: int) -> str:
        """A buyer is told the file's name, and not the folders that it lay in."""
        name, picture = Path(photo.file).name, ""
        if photo.draw and side:
            # A small photo is enlarged, or its numbers would hide the fruit.
            fitted = ImageOps.contain(open_photo(photo.source or photo.file, side), (side, side))
            url = data_url(np.asarray(photo.draw(fitted)))
            picture = f'<img alt="{escape(name)}, with each fruit numbered" src="{url}">'
        rows = [_row("th", self.columns), *(_row("td", row) for row in photo.rows)]
        table = f"<table>{''.join(rows)}</table>" if photo.rows else ""
        note = f"<p>{escape(photo.note.replace(photo.file, name))}</p>" if photo.note else ""
        return f"<article><h3>{escape(name)}</h3>{picture}<div>{table}{note}</div></article>\n"


def check_report(target: Path | None, name: str | None) -> None:
    """A command's --report and --lot, before any photo is read."""
    if name and not target:
        raise InputError("--lot names a report. Add --report FILE.html.")
    if target and (target.is_dir() or target.suffix.lower() not in (".html", ".htm")):
        raise InputError(f"--report needs the name of an .html file, not {target}.")


def _row(tag: str, cells: Sequence[object]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"
