"""The rows under a sheet's header, from a CSV file or an Excel workbook."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

from ripeness.data.text import read_text
from ripeness.errors import InputError
from ripeness.photos import SUFFIXES

Rows = list[tuple[int, list[str]]]  # each row's line number and cells
SHEETS = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".numbers")  # the first three can be read
MAX_WORKBOOK_BYTES = 200 * 10**6  # unpacked
MAX_CELLS = 10**7


def read_table(file: Path, is_header: Callable[[list[str]], bool]) -> Rows:
    """From the header on, which may follow a title. Nothing, if no row is one."""
    if file.suffix.lower() != ".xlsx":
        return _from_csv(file, is_header)
    for rows in _worksheets(file):
        for start, (_, cells) in enumerate(rows):
            if is_header(cells):
                return rows[start:]
    return []


def _from_csv(file: Path, is_header: Callable[[list[str]], bool]) -> Rows:
    lines = io.StringIO(read_text(file), newline=None).readlines()
    for start, line in enumerate(lines):
        for delimiter in ",;\t|":
            if is_header([cell.strip('" \n') for cell in line.split(delimiter)]):
                return list(_parsed(lines, start, delimiter, file.name))
    return []


def _parsed(lines: list[str], start: int, delimiter: str, name: str) -> Iterator[tuple[int, list[str]]]:
    tidied = (re.sub(rf'" +(?=[{delimiter}\n])', '"', line) for line in lines[start:])
    reader = csv.reader(tidied, delimiter=delimiter, skipinitialspace=True, strict=True)
    number = start + 1
    try:
        for cells in reader:
            # A cell may span lines, but one that takes in another photo's row began with a stray quote.
            inside = (line.lower() for cell in cells for line in cell.splitlines()[1:])
            if any(delimiter in line and suffix in line for line in inside for suffix in SUFFIXES):
                raise csv.Error
            yield number, cells
            number = start + reader.line_num + 1
    except csv.Error:
        raise InputError(
            f'{name} line {number} has a quote (") that is not closed where its cell ends.'
        ) from None


def _worksheets(file: Path) -> list[Rows]:
    import openpyxl  # slow to import, and few sets need it

    try:
        with zipfile.ZipFile(file) as archive:
            if sum(info.file_size for info in archive.infolist()) > MAX_WORKBOOK_BYTES:
                raise ValueError(f"it unpacks to over {MAX_WORKBOOK_BYTES // 10**6} MB")
        with warnings.catch_warnings(action="ignore"):  # about styles and charts that it does not read
            sheets = openpyxl.load_workbook(file, data_only=True).worksheets
        if sum(sheet.max_row * sheet.max_column for sheet in sheets) > MAX_CELLS:
            raise ValueError(f"it has over {MAX_CELLS:,} cells")
    except Exception as error:  # openpyxl raises whatever its zip and XML readers do
        raise InputError(f"{file.name} cannot be read as a workbook: {error}. Save it as CSV.") from None
    tables = []
    for sheet in sheets:
        rows = [["" if value is None else str(value) for value in row] for row in sheet.values]
        for merged in sheet.merged_cells.ranges:  # one cell, such as a fruit's, down several rows
            for row in rows[merged.min_row : merged.max_row]:
                row[merged.min_col - 1] = rows[merged.min_row - 1][merged.min_col - 1]
        tables.append(list(enumerate(rows, 1)))
    return tables
