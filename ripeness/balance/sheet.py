"""The balanced set's metadata.csv: all that the input's said, and where each synthetic image came from."""

import csv
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TextIO

from ripeness.data.layouts import Entry
from ripeness.data.spreadsheets import escape_formula, escape_path

ORIGIN = ["synthetic", "source", "day", "model", "seed"]
KNOWN = ["fruit", "growth_day", "calendar_day"]


def is_synthetic(entry: Entry) -> bool:
    """Whether an earlier balancing made it. A spreadsheet may have respelled the mark."""
    marks = (cell for name, cell in entry.cells.items() if name.casefold() == "synthetic")
    return bool(re.fullmatch(r"1([.,]0*)?|true|yes", next(marks, "").casefold()))


class Sheet:
    """Writes a row for each copied or generated image."""

    def __init__(self, file: TextIO, entries: Iterable[Entry]) -> None:
        given = dict.fromkeys(name for entry in entries for name in _cells(entry))
        columns = ["file_name", *ORIGIN, *(name for name in given if name not in ORIGIN)]
        self.writer = csv.DictWriter(file, columns)
        self.writer.writerow({name: escape_formula(name) for name in columns})

    def copied(self, place: Path, entry: Entry) -> None:
        self._write(place, _cells(entry) | {"synthetic": str(int(is_synthetic(entry)))})

    def generated(
        self, place: Path, source: Path, fruit: str | None, day: float, model: str, seed: int
    ) -> None:
        """It shares its source's fruit, so that a split by fruit keeps the two together."""
        origin = dict(zip(ORIGIN, ["1", escape_path(source), f"{day:g}", model, str(seed)], strict=True))
        self._write(place, origin | ({"fruit": fruit} if fruit else {}))

    def _write(self, place: Path, cells: dict[str, str]) -> None:
        escaped = {name: escape_formula(cell) for name, cell in cells.items()}
        self.writer.writerow({"file_name": escape_path(place)} | escaped)


def _cells(entry: Entry) -> dict[str, str]:
    values = {name: value for name in KNOWN if (value := getattr(entry, name)) is not None}
    known = {name: f"{value:.15g}" if isinstance(value, float) else value for name, value in values.items()}
    if is_synthetic(entry):
        return known | {k.casefold() if k.casefold() in ORIGIN else k: v for k, v in entry.cells.items()}
    own = {name: cell for name, cell in entry.cells.items() if name.casefold() != "synthetic"}
    return known | {f"original_{k}" if k.casefold() in ORIGIN else k: v for k, v in own.items()}
