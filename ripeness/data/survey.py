"""A folder of labelled photos made ready to train on, with an account of what was found in it."""

import logging
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from ripeness.data import splits
from ripeness.data.dates import with_calendar_days
from ripeness.data.download import Progress
from ripeness.data.labelling import Labelling
from ripeness.data.layouts import Entry, find_photos, list_folder
from ripeness.data.metadata import add_metadata
from ripeness.data.patterns import NamePattern
from ripeness.data.published import read_published
from ripeness.data.screening import Screening, screen
from ripeness.errors import InputError
from ripeness.words import counted

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Survey:
    """A folder's usable photos, and what was left out."""

    labels: list[str]
    entries: list[Entry]  # readable, labelled and split; "train" and "val" are never empty
    duplicates: list[tuple[Path, Path]]  # a photo left out of val or test, and its copy in an earlier split
    notes: list[str]
    screening: Screening
    found: list[Entry]  # every photo as it was read, before any was left out or held out


def survey_folders(
    folder: Path, progress: Progress | None = None, labelling: Labelling | None = None
) -> Survey:
    """Read class folders, a sheet with a stage column, names that fit a pattern, or a published set."""
    folder = folder.absolute()
    found, notes = read_labels(folder, labelling)
    labelled = [entry for entry in found if entry.label]
    if not labelled:
        raise InputError(
            f"The photos in {folder.name} have no labels. Put them in a folder for each, "
            "or give a name pattern or a sheet."
        )
    if len(labelled) < len(found):
        notes.append(f"Photos left out because they are in no class folder: {len(found) - len(labelled)}.")
    screening = screen([entry.path for entry in labelled], progress)
    entries = [replace(e, split=e.split or "train") for e in labelled if e.path not in screening.errors]
    if not entries:
        raise InputError(f"No photo in {folder.name} can be read. {next(iter(screening.errors.values()))}")
    if not any(entry.split == "train" for entry in entries):
        raise InputError(f"{folder.name} has no training photos, only validation or test ones.")
    entries, dated = with_calendar_days(entries, labelling.date_order if labelling else None)
    notes += dated
    _check_storage(entries)
    entries, duplicates = _without_leaks(entries, screening)
    if not any(entry.split == "val" for entry in entries):
        entries = _with_validation(entries, screening, notes)
    if shared := _shared_fruits(entries):
        notes.append(f"Fruits with photos in more than one split, which flatters scores: {shared}.")
    for note in notes:
        log.info(note)
    if screening.errors or duplicates:
        log.info(
            f"Left out: {len(screening.errors)} unreadable, {len(duplicates)} copied across splits. "
            "`ripeness data check` lists them."
        )
    labels = sorted({str(entry.label) for entry in entries})
    return Survey(labels, entries, duplicates, notes, screening, found)


def read_labels(folder: Path, labelling: Labelling | None = None) -> tuple[list[Entry], list[str]]:
    """What folders, names and sheets say of each photo, and notes. No photo is opened."""
    photos, given = list_folder(folder), labelling or Labelling()
    if not (given.pattern or given.sheet) and (published := read_published(photos)):
        return published
    found = find_photos(folder, photos)
    found, unfit = NamePattern(given.pattern).label(found) if given.pattern else (found, [])
    found, notes = add_metadata(folder, found, given.sheet)
    return found, unfit + notes


def _check_storage(entries: list[Entry]) -> None:
    """Trials often number their fruits from 1 in each storage, which would join different fruits."""
    kept_at: dict[tuple[str, float], float] = {}
    for entry in entries:
        if entry.fruit and entry.calendar_day is not None and entry.celsius is not None:
            other = kept_at.setdefault((entry.fruit, entry.calendar_day), entry.celsius)
            if abs(other - entry.celsius) > 1:
                raise InputError(
                    f"Fruit {entry.fruit} is at both {other:g} and {entry.celsius:g} °C on one day. "
                    "If these are two fruits, give each a name of its own."
                )


def _without_leaks(entries: list[Entry], screening: Screening) -> tuple[list[Entry], list[tuple[Path, Path]]]:
    first: dict[int, Entry] = {}
    for entry in sorted(entries, key=lambda entry: splits.SPLITS.index(entry.split)):
        first.setdefault(screening.pictures[entry.path], entry)
    pairs = [(entry, first[screening.pictures[entry.path]]) for entry in entries]
    kept = [entry for entry, original in pairs if entry.split == original.split]
    return kept, [(entry.path, original.path) for entry, original in pairs if entry.split != original.split]


def _with_validation(entries: list[Entry], screening: Screening, notes: list[str]) -> list[Entry]:
    train = [entry for entry in entries if entry.split == "train"]
    if chosen := splits.hold_out(train, screening.pictures):
        notes.append(
            f"A validation split of {counted(len(chosen), 'photo')} was made, keeping each fruit's together."
        )
        return [replace(entry, split="val") if entry.path in chosen else entry for entry in entries]
    notes.append("There are too few fruits to hold any out, so scores come from the training photos.")
    return entries + [replace(entry, split="val") for entry in train]


def _shared_fruits(entries: list[Entry]) -> int:
    seen = defaultdict(set)
    for entry in entries:
        if entry.fruit:
            seen[entry.fruit].add(entry.split)
    return sum(len(found) > 1 for found in seen.values())
