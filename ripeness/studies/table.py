"""The one table that every study's results are shown in, on a page or in Markdown."""

from collections.abc import Collection, Sequence
from typing import NamedTuple


class Table(NamedTuple):
    """Cells are plain text, or None where a row has no value. Whoever shows them escapes them."""

    header: Sequence[str]
    rows: Sequence[Sequence[str | None]]
    best: Collection[tuple[int, int]] = ()  # the row and column of each cell to set in bold

    def markdown(self) -> str:
        body = [
            [f"**{cell}**" if (y, x) in self.best else cell or "" for x, cell in enumerate(row)]
            for y, row in enumerate(self.rows)
        ]
        lines = [self.header, ["---"] * len(self.header), *body]
        return "".join(f"| {' | '.join(cell.replace('|', '/') for cell in line)} |\n" for line in lines)


def percent(mean: float, spread: float | None = None) -> str:
    """A share as a percentage, with its spread between seeds if there is one."""
    return f"{100 * mean:.1f}" if spread is None else f"{100 * mean:.1f} ± {100 * spread:.1f}"
