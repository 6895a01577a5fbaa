"""The public jujube and avocado sets, read in the layouts that their authors published."""

import re
from pathlib import Path

from ripeness.data.growth import with_growth_days
from ripeness.data.layouts import Entry
from ripeness.data.temperatures import parse_celsius, states_temperature
from ripeness.data.text import read_text
from ripeness.errors import InputError

JUJUBE_STAGES = ["green", "white ripe", "semi-red", "fully red", "softened"]
JUJUBE_SPLITS = {
    "data/train_jpg": "train",
    "data/validation_jpg": "val",
    "iResNet_50/image_label/test_jpg": "test",
}
JUJUBE_NOTE = (
    "The jujube files number their stages 0 to 4 and do not name them. The names are a guess from the "
    "paper, which uses the first four: check them against the contact sheet."
)
AVOCADO_STAGES = ["underripe", "breaking", "ripe firm", "ripe soft", "overripe"]
AVOCADO_FOLDER = "Datasets/detection/Images"
_AVOCADO_NAME = re.compile(r"(T[a-z0-9]+)_d(\d+)_(\d+)_[a-z]_([1-5])", re.IGNORECASE)


def read_published(photos: list[Path]) -> tuple[list[Entry], list[str]] | None:
    """Entries and notes, if the photos are laid out as one of the two sets."""
    folders = list(dict.fromkeys(path.parent for path in photos))
    if any(folder.name == "train_jpg" and folder.with_suffix(".txt").exists() for folder in folders):
        return _jujube(folders), [JUJUBE_NOTE]
    photos = [path for path in photos if path.parent.match(AVOCADO_FOLDER)] or photos
    named = [(path, found) for path in photos if (found := _AVOCADO_NAME.fullmatch(path.stem))]
    # Someone who has sorted these photos into folders means the folders.
    if len(named) > len(photos) / 2 and len({path.parent for path, _ in named}) == 1:
        return _avocado(named), []
    return None


def _jujube(folders: list[Path]) -> list[Entry]:
    entries = []
    for place, split in JUJUBE_SPLITS.items():
        folder = next((folder for folder in folders if folder.match(place)), None)
        if folder is None or not (listing := folder.with_suffix(".txt")).exists():
            continue
        for number, line in enumerate(read_text(listing).splitlines(), 1):
            if found := re.fullmatch(r"\s*([^/\\]+?)\s+([0-4])\s*", line):
                entries.append(Entry(folder / found[1], f"{found[2]} {JUJUBE_STAGES[int(found[2])]}", split))
            elif line.strip():
                raise InputError(f"{listing.name} line {number} should be a file name and a label, 0 to 4.")
    return entries


def _avocado(photos: list[tuple[Path, re.Match[str]]]) -> list[Entry]:
    labels = [f"{number} {name}" for number, name in enumerate(AVOCADO_STAGES, 1)]
    entries = []
    for path, name in photos:
        storage, day, fruit, stage = name.groups()
        celsius = parse_celsius(storage, path.name) if states_temperature(storage) else None
        entries.append(
            Entry(path, labels[int(stage) - 1], fruit=fruit, calendar_day=int(day), celsius=celsius)
        )
    return with_growth_days(entries, labels)
