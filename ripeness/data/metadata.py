"""metadata.csv: each photo's fruit and days, and its stage and split where no folder gives them."""

import csv
import io
import re
import unicodedata
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

from charset_normalizer import from_path

from ripeness.data.layouts import Entry, plain, split_of
from ripeness.days import LAST_DAY
from ripeness.errors import InputError

COLUMNS = {
    **dict.fromkeys(("filename", "file", "image", "photo", "path"), "file_name"),
    **dict.fromkeys(("fruit", "fruitid"), "fruit"),
    **dict.fromkeys(("stage", "label", "class"), "stage"),
    "split": "split",
    "growthday": "growth_day",
    "calendarday": "calendar_day",
}
BLANKS = ("", "na", "n/a", "#n/a", "nan", "null", "-")


def add_metadata(folder: Path, entries: list[Entry]) -> tuple[list[Entry], list[str]]:
    """The entries with what metadata.csv says of them, and notes on what did not match."""
    places = [folder, *(parent for parent in reversed(entries[-1].path.parents) if folder in parent.parents)]
    files = (file for place in places for file in place.glob("*.[cC][sS][vV]"))
    file = next((file for file in files if file.stem.casefold() == "metadata"), None)
    if file is None:
        return entries, []
    by_ending: dict[str, list[int]] = defaultdict(list)
    for index, entry in enumerate(entries):
        parts = _parts(str(entry.path.relative_to(folder.parent)))
        for start in range(len(parts)):
            by_ending["/".join(parts[start:])].append(index)
        by_ending[PurePosixPath(parts[-1]).stem].append(index)

    rows = _read_rows(file)
    foldered = len({entry.label for entry in entries} - {None}) > 1
    result, lines = list(entries), dict[int, int]()
    missing = 0
    for line, row in rows.items():
        parts, where = _parts(row["file_name"]), f"{file.name} line {line}"
        # A path from the computer where the sheet was made ends like the photo's path here.
        endings = ("/".join(parts[start:]) for start in range(max(1, len(parts) - 1)))
        matches = next((by_ending[ending] for ending in endings if ending in by_ending), [])
        if len(matches) > 1:
            raise InputError(f"{where}: several photos are named {row['file_name']}. Add the folder.")
        missing += not matches
        for index in matches:
            entry = entries[index]
            updated = replace(
                entry,
                label=plain(row["stage"]).casefold() if "stage" in row and not foldered else entry.label,
                split=entry.split or split_of(row.get("split", "")),
                fruit=row.get("fruit"),
                growth_day=_number(row, "growth_day", LAST_DAY, where),
                calendar_day=_number(row, "calendar_day", 10_000, where),
                cells={name: cell for name, cell in row.items() if name not in COLUMNS.values()},
            )
            if index in lines and updated != result[index]:
                raise InputError(
                    f"{file.name} lines {lines[index]} and {line} disagree on {entry.path.name}."
                )
            result[index], lines[index] = updated, line
    if rows and not lines:
        raise InputError(f"No file name in {file.name} matches a photo, such as {entries[0].path.name}.")
    notes = [f"Rows of {file.name} that name no photo: {missing}."] if missing else []
    if len(lines) < len(entries):
        notes.append(f"Photos with no row in {file.name}: {len(entries) - len(lines)}.")
    return result, notes


def _read_rows(file: Path) -> dict[int, dict[str, str]]:
    """The filled cells of each row that names a file, by line. The header may follow a title."""
    text = str(from_path(file, cp_isolation=["utf_8", "utf_16", "cp1252"]).best() or "")
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
        try:
            for cells in reader:
                header = [COLUMNS.get(re.sub(r"[\W_]", "", cell.casefold()), cell.strip()) for cell in cells]
                if "file_name" in header and len(cells) > 1:
                    rows = {}
                    for cells in reader:
                        rows[reader.line_num] = _row(header, cells, f"{file.name} line {reader.line_num}")
                    return {line: row for line, row in rows.items() if "file_name" in row}
        except csv.Error as error:
            raise InputError(f"{file.name} line {reader.line_num} cannot be read: {error}.") from None
    raise InputError(f"{file.name} needs a header row with file_name, and fruit, growth_day or stage.")


def _row(header: list[str], cells: list[str], where: str) -> dict[str, str]:
    if any(cell.strip() for cell in cells[len(header) :]):
        raise InputError(f"{where} has more cells than the header. Is there a decimal comma without quotes?")
    pairs = filter(all, zip(header, map(str.strip, cells), strict=False))  # both named and filled
    known = COLUMNS.values()  # in the user's own columns, "n/a" is kept as typed
    return {name: cell for name, cell in pairs if not (name in known and cell.casefold() in BLANKS)}


def _number(row: dict[str, str], column: str, most: float, where: str) -> float | None:
    if column not in row:
        return None
    with suppress(ValueError):
        if 0 <= (value := float(row[column].replace(",", "."))) <= most:
            return value
    raise InputError(f"{where}: {column} is '{row[column]}', but must be a number from 0 to {most}.")


def _parts(name: str) -> tuple[str, ...]:
    return PurePosixPath(unicodedata.normalize("NFC", name).casefold().replace("\\", "/")).parts
