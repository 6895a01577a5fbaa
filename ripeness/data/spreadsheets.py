"""Keeping users' text as text in a CSV file that a spreadsheet will open."""

import re
from pathlib import Path

_FORMULA = re.compile(r"(?![+-]?[\d.,]+\Z)\s*[=+@-]")


def escape_formula(cell: str) -> str:
    """For a cell that may hold a number. A leading apostrophe stops a spreadsheet from running it."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def escape_text(cell: str) -> str:
    """For a name, which must not be read as a number or a date either."""
    cell = cell.encode(errors="replace").decode().replace("\r", " ")
    return escape_formula(cell) if any(c.isalpha() and c not in "eE" for c in cell) else f"'{cell}"


def escape_path(path: Path) -> str:
    """Harmless in a spreadsheet, and still the same path."""
    return f"./{path.as_posix()}" if _FORMULA.match(path.as_posix()) else path.as_posix()
