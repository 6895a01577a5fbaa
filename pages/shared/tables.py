"""The one HTML table for results. Every cell is text, and is escaped."""

from collections.abc import Collection, Iterable, Sequence
from html import escape


def table(
    header: Sequence[object], rows: Iterable[Sequence[object]], best: Collection[tuple[int, int]] = ()
) -> str:
    """`best` holds the (row, column) of each cell to set in bold. None shows as a dash."""
    head = "".join(f'<th scope="col">{escape(str(name))}</th>' for name in header)
    body = "".join(
        "<tr>" + "".join(_cell(value, (y, x) in best) for x, value in enumerate(row)) + "</tr>"
        for y, row in enumerate(rows)
    )
    return f'<div class="results" tabindex="0"><table><tr>{head}</tr>{body}</table></div>'


def note(text: str) -> str:
    """Small print under a table."""
    return f'<div class="note"><p>{escape(text)}</p></div>'


def _cell(value: object, bold: bool) -> str:
    text = "&ndash;" if value is None else escape(str(value))
    return f"<td><b>{text}</b></td>" if bold else f"<td>{text}</td>"
