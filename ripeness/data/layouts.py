"""Finding each photo's label, split and fruit in a folder, however people have laid it out."""

import re
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path

from ripeness.data.splits import split_of
from ripeness.errors import InputError
from ripeness.photos import photos_in


@dataclass(frozen=True)
class Entry:
    """A photo, with all that its folders and metadata.csv say about it."""

    path: Path
    label: str | None  # None for a photo outside every class folder
    split: str | None = None  # "train", "val" or "test"
    group: str | None = None  # the folder inside its class folder, which usually holds one fruit
    fruit: str | None = None
    growth_day: float | None = None
    calendar_day: float | None = None
    date: str | None = None  # as it was written
    celsius: float | None = None  # at which its fruit was kept
    cells: dict[str, str] = field(default_factory=dict, compare=False)  # metadata.csv's other columns


def plain(name: str) -> str:
    """A name as it is shown: accents composed (macOS stores them apart), and spaces for underscores."""
    return " ".join(unicodedata.normalize("NFC", name).replace("_", " ").split()) or name


def list_folder(folder: Path) -> list[Path]:
    """A data set's photos, less its masks."""
    if not folder.is_dir():
        raise InputError(f"There is no data folder at {folder}.")
    depth, masks = len(folder.parts), re.compile(r"(.*-)?masks", re.IGNORECASE)
    photos = [path for path in photos_in(folder) if not any(map(masks.fullmatch, path.parts[depth:-1]))]
    if not photos:
        raise InputError(f"{folder.name} holds no photos.")
    return photos


def find_photos(folder: Path, photos: list[Path] | None = None) -> list[Entry]:
    """Read class folders: `[wrapping folders/][split/]class/[fruit/]photo`, the split at any level."""
    photos = photos or list_folder(folder)
    places = {}
    for parent in dict.fromkeys(path.parent for path in photos):
        parts = parent.relative_to(folder).parts
        places[parent] = [part for part in parts if not split_of(part)], [*filter(None, map(split_of, parts))]
    depth = _class_depth([names for names, _ in places.values()])
    spellings: dict[str, str] = {}
    found = {}
    for parent, (names, splits) in places.items():
        label = plain(names[depth]) if len(names) > depth else None
        label = label and spellings.setdefault(label.casefold(), label)
        found[parent] = label, splits[-1] if splits else None, "/".join(names[depth + 1 :]) or None
    return [Entry(path, *found[path.parent]) for path in photos]


def _class_depth(folders: list[list[str]]) -> int:
    """The first level at which the folders part ways, or the last one if they never do."""
    deepest = max(map(len, folders))
    for depth in range(deepest):
        if len({plain(names[depth]).casefold() for names in folders if len(names) > depth}) > 1:
            return depth
    return max(deepest - 1, 0)
