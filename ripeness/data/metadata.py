"""metadata.csv: each photo's fruit and days, and its stage and split where no folder gives them."""

import re
import unicodedata
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

from ripeness.data.layouts import Entry, plain, split_of
from ripeness.data.tables import SHEETS, read_table
from ripeness.data.temperatures import parse_celsius, states_temperature
from ripeness.days import LAST_DAY
from ripeness.errors import InputError

# Of two headers for one column, the earlier here is read.
COLUMNS = {
    **dict.fromkeys(("filename", "file", "image", "photo", "path"), "file_name"),
    **dict.fromkeys(("fruit", "fruitid"), "fruit"),
    **dict.fromkeys(("stage", "label", "class"), "stage"),
    "split": "split",
    **dict.fromkeys(("growthday", "growthdays"), "growth_day"),
    **dict.fromkeys(("calendarday", "calendardays"), "calendar_day"),
}
# These keep the user's own headers, so that a balanced copy of the set has them too.
DATES = ("date", "datetaken", "photodate", "capturedate", "datetime", "timestamp")
TEMPERATURES = (
    "celsius",
    "storagetemperature",
    "storagetemp",
    "temperaturec",
    "tempc",
    "temperature",
    "temp",
)
BLANKS = ("", "na", "n/a", "#n/a", "nan", "null", "-")


def add_metadata(
    folder: Path, entries: list[Entry], sheet: Path | None = None
) -> tuple[list[Entry], list[str]]:
    """The entries with what `sheet`, or else metadata.csv, says of them, and notes on what did not match."""
    sheets, unread = ([sheet], []) if sheet else _find_sheets(folder, entries)
    notes = [f"{name} was not read: only metadata.csv or metadata.xlsx is." for name in unread]
    result = list(entries)
    foldered = len({entry.label for entry in entries} - {None}) > 1
    for file in sheets:
        own = [index for index, entry in enumerate(entries) if sheet or file.parent in entry.path.parents]
        updated, said = _with_sheet(folder, file, [entries[index] for index in own], foldered)
        notes += said
        for index, entry in zip(own, updated, strict=True):
            result[index] = entry
    return result, notes


def _find_sheets(folder: Path, entries: list[Entry]) -> tuple[list[Path], list[str]]:
    """The outermost sheet above each photo, and the names of others that may have been meant."""
    parents = {entry.path.parent for entry in entries}
    places = {place for own in parents for place in (own, *own.parents) if place.is_relative_to(folder)}
    sheets: list[Path] = []
    unread = []
    for place in sorted(places):
        files = sorted(file for file in place.iterdir() if not file.name.startswith((".", "~$")))
        named = [file for file in files if _is_metadata(file)]
        best = [file for file in named if file.name.casefold() == "metadata.csv"] or named
        covered = any(sheet.parent in place.parents for sheet in sheets)
        if len(best) > 1 and not covered:
            raise InputError(f"Both {best[0].name} and {best[1].name} may be the metadata. Keep one.")
        sheets += [] if covered else best
        unread += named if named or covered else [file for file in files if file.suffix.lower() in SHEETS]
    return sheets, [file.relative_to(folder).as_posix() for file in unread if file not in sheets]


def _is_metadata(file: Path) -> bool:
    """Also as Windows and browsers rename it: `metadata.csv.csv`, `metadata (1).csv`, `metadata.csv.txt`."""
    pattern = r"(copy of )?meta[ _-]?data(\b|_).*(?<=\.)(csv|tsv|xlsx|csv\.txt)"
    return bool(re.fullmatch(pattern, file.name.casefold()))


def _with_sheet(
    folder: Path, file: Path, entries: list[Entry], foldered: bool
) -> tuple[list[Entry], list[str]]:
    """`foldered` says that the folders give the stages."""
    by_ending: dict[str, list[int]] = defaultdict(list)
    for index, entry in enumerate(entries):
        parts = _parts(str(entry.path.relative_to(folder.parent)))
        for start in range(len(parts)):
            by_ending["/".join(parts[start:])].append(index)
        by_ending[PurePosixPath(parts[-1]).stem].append(index)

    rows = _read_rows(file)
    result, lines = list(entries), dict[int, int]()
    missing = 0
    headers = list(dict.fromkeys(name for row in rows.values() for name in row))
    dates, temperatures = _first_of(DATES, headers), _temperature_column(headers, rows)
    for line, row in rows.items():
        parts, where = _parts(row["file_name"]), f"{file.name} line {line}"
        # A path from the computer where the sheet was made ends like the photo's path here.
        endings = ("/".join(parts[start:]) for start in range(max(1, len(parts) - 1)))
        matches = next((by_ending[ending] for ending in endings if ending in by_ending), [])
        if len(matches) > 1:
            raise InputError(f"{where}: several photos are named {row['file_name']}. Add the folder.")
        missing += not matches
        for index in matches:
            entry, day = entries[index], _number(row, "calendar_day", 10_000, where)
            celsius = _celsius(row, temperatures, where)
            updated = replace(
                entry,
                label=plain(row["stage"]).casefold() if "stage" in row and not foldered else entry.label,
                split=entry.split or _split(row, where),
                fruit=row.get("fruit", entry.fruit),
                growth_day=_number(row, "growth_day", LAST_DAY, where),
                calendar_day=entry.calendar_day if day is None else day,
                date=_filled(row, dates) or entry.date,
                celsius=entry.celsius if celsius is None else celsius,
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
    if others := dict.fromkeys(n for entry in result for n in entry.cells if n not in (dates, temperatures)):
        notes.append(f"Columns of {file.name} that training ignores: {', '.join(others)}.")
    return result, notes


def _first_of(keys: tuple[str, ...], headers: list[str]) -> str:
    return next((header for key in keys for header in headers if _key(header) == key), "")


def _temperature_column(headers: list[str], rows: dict[int, dict[str, str]]) -> str:
    """A column named `storage` is one only if all its cells are temperatures."""
    storage = _first_of(("storage",), headers)
    named = all(states_temperature(cell) for row in rows.values() if (cell := _filled(row, storage)))
    return _first_of(TEMPERATURES, headers) or (storage if named else "")


def _filled(row: dict[str, str], header: str) -> str | None:
    return None if row.get(header, "").casefold() in BLANKS else row[header]


def _celsius(row: dict[str, str], header: str, where: str) -> float | None:
    fahrenheit = bool(re.search(r"\bf(ahrenheit)?\b", _narrow(header).casefold()))
    return parse_celsius(cell, where, fahrenheit) if (cell := _filled(row, header)) else None


def _read_rows(file: Path) -> dict[int, dict[str, str]]:
    """The filled cells of each row that names a file, by line."""
    table = read_table(
        file, lambda cells: len(cells) > 1 and "file_name" in map(COLUMNS.get, map(_key, cells))
    )
    if not table:
        raise InputError(f"{file.name} needs a header row with file_name, and fruit, growth_day or stage.")
    header = _header(table[0][1], file)
    rows = {line: _row(header, cells, f"{file.name} line {line}") for line, cells in table[1:]}
    return {line: row for line, row in rows.items() if "file_name" in row}


def _key(header: str) -> str:
    """`Growth day (0-56)` is `growthday`. `Fruit (g)` is a weight, so it keeps its brackets' text."""
    header = _narrow(header).casefold()
    return re.sub(r"[\W_]", "", header if "fruit" in header else re.split(r"[(\[]", header)[0])


def _header(cells: list[str], file: Path) -> list[str]:
    """Our names for the columns that we read, and the user's for the rest."""
    header, keys = [cell.strip() for cell in cells], [_key(cell) for cell in cells]
    taken = set()
    for key, column in COLUMNS.items():
        if key in keys and column not in taken:
            if keys.count(key) > 1:
                raise InputError(f"{file.name} has two columns for {column}. Rename or remove one.")
            header[keys.index(key)] = column
            taken.add(column)
    return header


def _row(header: list[str], cells: list[str], where: str) -> dict[str, str]:
    if any(cell.strip() for cell in cells[len(header) :]):
        raise InputError(f"{where} has more cells than the header. Is there a decimal comma without quotes?")
    pairs = filter(all, zip(header, map(str.strip, cells), strict=False))  # both named and filled
    known = COLUMNS.values()  # in the user's own columns, "n/a" is kept as typed
    return {name: cell for name, cell in pairs if not (name in known and cell.casefold() in BLANKS)}


def _split(row: dict[str, str], where: str) -> str | None:
    split = split_of(_narrow(row.get("split", "")))
    if "split" in row and not split:
        raise InputError(f"{where}: split is '{row['split']}', but must be train, val or test.")
    return split


def _number(row: dict[str, str], column: str, most: float, where: str) -> float | None:
    if column not in row:
        return None
    with suppress(ValueError):
        if 0 <= (value := float(_narrow(row[column]).replace(",", "."))) <= most:
            return value
    raise InputError(f"{where}: {column} is '{row[column]}', but must be a number from 0 to {most}.")


def _narrow(cell: str) -> str:
    """Chinese and Japanese keyboards type full-width letters, digits and brackets."""
    return unicodedata.normalize("NFKC", cell)


def _parts(name: str) -> tuple[str, ...]:
    return PurePosixPath(unicodedata.normalize("NFC", name).casefold().replace("\\", "/")).parts
