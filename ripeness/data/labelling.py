"""What a user says about a data set whose folders do not label it. A run keeps it."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict

from ripeness.data.dates import ORDERS
from ripeness.data.patterns import NamePattern
from ripeness.errors import InputError


class Labelling(BaseModel):
    """Where each photo's fruit, date and stage are found, besides the folders and metadata.csv."""

    model_config = ConfigDict(frozen=True)
    pattern: str | None = None  # of the photos' names: see `NamePattern`
    sheet: Path | None = None  # read in place of metadata.csv
    date_order: str | None = None  # one of `dates.ORDERS`


def labelling_of(pattern: str | None, sheet: str | Path | None, date_order: str | None) -> Labelling | None:
    """Check what was typed. None if it is all empty."""
    pattern = (pattern or "").strip() or None
    if pattern:
        NamePattern(pattern)
    if date_order and date_order not in ORDERS:
        raise InputError(f"The date order is {' or '.join(ORDERS)}, not '{date_order}'.")
    file = Path(sheet).expanduser().absolute() if sheet else None
    if file and not file.is_file():
        raise InputError(f"There is no sheet at {file}.")
    if file and file.suffix.lower() not in (".csv", ".tsv", ".txt", ".xlsx"):
        raise InputError(f"{file.name} cannot be read as a sheet. Save it as CSV or .xlsx.")
    if not (pattern or file or date_order):
        return None
    return Labelling(pattern=pattern, sheet=file, date_order=date_order or None)
