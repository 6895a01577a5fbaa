"""A lot's charts as plain HTML, which prints, and needs no script. Every text in them is escaped."""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from html import escape

from ripeness.words import counted

READINESS = {"Not yet": "#d6d3d1", "Ready": "#009E73", "Overripe": "#D55E00"}
STYLE = """
.lot-chart { margin: 0 0 20px; break-inside: avoid; print-color-adjust: exact; }
.lot-chart h2 { margin: 0 0 8px; font-size: 1.15rem; font-weight: 600; }
.lot-chart p { margin: 6px 0 0; font-size: 0.85rem; }
.lot-chart i { display: block; box-shadow: inset 0 0 0 1px #0002; }
.lot-chart p i { display: inline-block; width: 10px; height: 10px; margin-right: 4px; }
.lot-bars { display: grid; grid-template-columns: fit-content(40%) 1fr auto; gap: 5px 10px; }
.lot-bars i { height: 20px; border-radius: 3px; }
.lot-bars b { text-align: right; white-space: nowrap; }
.lot-days { display: flex; flex-wrap: wrap; gap: 12px 4px; font-size: 0.75rem; text-align: center; }
.lot-days > div { width: 42px; }
.lot-days b { font-size: 0.95rem; }
.lot-stack { display: flex; flex-direction: column; height: 96px; }
"""


def bars(title: str, counts: Mapping[str, int], colours: Sequence[str], note: str = "") -> str:
    total, most = max(1, sum(counts.values())), max(1, *counts.values())
    rows = "".join(
        f'<span>{escape(name)}</span><i style="width:{count / most:.1%};background:{colour}"></i>'
        f"<b>{count:,} ({count / total:.0%})</b>"
        for (name, count), colour in zip(counts.items(), colours, strict=True)
    )
    return _chart(title, f'<div class="lot-bars">{rows}</div>', note)


def coming_days(title: str, days: Sequence[Mapping[str, int]], today: date, note: str) -> str:
    """A column for each day from today, split by `READINESS`, under the number that are ready."""
    columns = []
    for ahead, counts in enumerate(days):
        day = today + timedelta(ahead)
        # The ready fruit stand on the baseline, so that the days can be compared.
        stack = "".join(
            f'<i style="flex:{counts[name]};background:{READINESS[name]}"></i>'
            for name in ("Overripe", "Not yet", "Ready")
        )
        told = ", ".join(f"{counts[name]} {name.lower()}" for name in READINESS)
        columns.append(
            f'<div title="{told}"><b>{counts["Ready"]}</b><div class="lot-stack">{stack}</div>'
            f"{day:%a}<br>{day.day} {day:%b}</div>"
        )
    key = " &nbsp; ".join(f'<i style="background:{colour}"></i>{name}' for name, colour in READINESS.items())
    return _chart(title, f'<div class="lot-days">{"".join(columns)}</div><p>{key}</p>', note)


def remark(text: str) -> str:
    return f'<section class="lot-chart"><p>{escape(text)}</p></section>'


def not_counted(failed: int, photos: int) -> str:
    return remark(f"Not counted: {failed} of {counted(photos, 'photo')}.") if failed else ""


def _chart(title: str, body: str, note: str) -> str:
    said = f"<p>{escape(note)}</p>" if note else ""
    return f'<section class="lot-chart"><h2>{escape(title)}</h2>{body}{said}</section>'
