"""A folder of labelled photos made ready to train on, with an account of what was found in it."""

import logging
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from ripeness.data import splits
from ripeness.data.download import Progress
from ripeness.data.layouts import Entry, find_photos, list_folder
from ripeness.data.metadata import add_metadata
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


def survey_folders(folder: Path, progress: Progress | None = None) -> Survey:
    """Read class folders, a metadata.csv with a stage column, or one of the published sets."""
    folder = folder.absolute()
    photos = list_folder(folder)
    found, notes = read_published(photos) or add_metadata(folder, find_photos(folder, photos))
    labelled = [entry for entry in found if entry.label]
    if not labelled:
        raise InputError(f"The photos in {folder.name} have no labels. Put them in a folder for each.")
    if len(labelled) < len(found):
        notes.append(f"Photos left out because they are in no class folder: {len(found) - len(labelled)}.")
    screening = screen([entry.path for entry in labelled], progress)
    entries = [replace(e, split=e.split or "train") for e in labelled if e.path not in screening.errors]
    if not entries:
        raise InputError(f"No photo in {folder.name} can be read. {next(iter(screening.errors.values()))}")
    if not any(entry.split == "train" for entry in entries):
        raise InputError(f"{folder.name} has no training photos, only validation or test ones.")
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
