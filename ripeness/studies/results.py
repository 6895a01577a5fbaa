"""What a study found: one JSON file, written by its run and read by the tabs."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from ripeness import paths
from ripeness.errors import InputError

FORMAT_VERSION = 1
MEASURED = Path(__file__).parent / "measured"


class Results(BaseModel):
    """What results.json holds."""

    format_version: int = FORMAT_VERSION
    study: str
    data: str
    budget: dict[str, Any]  # of each run that the study made
    hardware: str
    findings: dict[str, Any]


def read(file: Path) -> Results:
    try:
        found = Results.model_validate_json(file.read_bytes())
    except (OSError, ValidationError):
        raise InputError(f"{file} holds no readable results.") from None
    if found.format_version > FORMAT_VERSION:
        raise InputError(f"{file} has format {found.format_version}: upgrade Ripeness Lab to open it.")
    return found


def available(study: str, runs: bool = True) -> dict[str, Results]:
    """A study's results by label: the shipped ones, then the user's runs."""
    files = {file.stem: file for file in sorted(MEASURED.glob("*.json"))}
    if runs:
        files |= {f"{f.parent.name} (run)": f for f in sorted(paths.runs_folder().glob("*/results.json"))}
    found = {}
    for label, file in files.items():
        with suppress(InputError):
            found[label] = read(file)
    return {label: each for label, each in found.items() if each.study == study}
