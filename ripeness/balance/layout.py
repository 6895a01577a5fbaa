"""A data set as it was found, and where each of its photos goes in the balanced copy."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from ripeness.balance.sheet import is_synthetic
from ripeness.data.download import Progress
from ripeness.data.layouts import Entry, plain, split_of
from ripeness.data.survey import Survey, survey_folders
from ripeness.files import UniquePaths

LOADABLE = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp")  # by torchvision's ImageFolder


@dataclass(frozen=True)
class Layout:
    """A data set's photos, and their places in the copy."""

    folder: Path
    survey: Survey
    places: dict[Entry, Path]  # of every readable photo, relative to the copy
    homes: dict[str, Path]  # each class's training folder
    counts: dict[str, int]  # each class's training photos
    sources: dict[str, list[Entry]]  # those that may be ripened
    notes: list[str]

    @property
    def photos(self) -> list[Path]:
        """The real training photos of every class."""
        return [entry.path for own in self.sources.values() for entry in own]


def in_training(entry: Entry) -> bool:
    return entry.split in (None, "train")


def read_layout(folder: Path, progress: Progress | None = None) -> Layout:
    """The copy is `[split/]class/[fruit/]photo` under the input's own names, which ImageFolder can load."""
    folder = folder.absolute()
    survey = survey_folders(folder, progress)
    errors = survey.screening.errors
    entries = sorted((e for e in survey.found if e.path not in errors), key=lambda e: not in_training(e))
    splits, classes = _folder_names(folder, entries)
    names, places = UniquePaths(), {}
    # Photos that keep their name come first, so that a converted one cannot take it.
    for entry in sorted(entries, key=lambda entry: entry.path.suffix.lower() not in LOADABLE):
        place = Path(splits[entry.split or "train"], classes.get(entry.label or "", ""), entry.group or "")
        name = entry.path.name
        if entry.path.suffix.lower() not in LOADABLE:
            name = entry.path.stem + (".jpg" if in_training(entry) else ".png")
        places[entry] = names.take(place / name)

    train = [entry for entry in entries if entry.label and in_training(entry)]
    counts = dict(sorted(Counter(str(entry.label) for entry in train).items()))
    pictures = survey.screening.pictures
    held = {pictures.get(entry.path) for entry in entries if not in_training(entry)}
    real = [entry for entry in train if not is_synthetic(entry)]
    usable = [entry for entry in real if pictures[entry.path] not in held]
    converted = sum(entry.path.suffix.lower() not in LOADABLE for entry in entries)
    facts = {
        "Training photos with a copy in validation or test, never used as sources": len(real) - len(usable),
        "Photos in no class": sum(not entry.label for entry in entries),
        "Photos that ImageFolder would skip, saved as JPEG (in validation and test, lossless PNG)": converted,
    }
    notes = [f"Left out: {error}" for error in errors.values()]
    notes += [f"{fact}: {count:,}." for fact, count in facts.items() if count]
    if not held:
        notes.append(
            "This set has no validation or test split. When you make one, leave out the synthetic images, "
            "and keep their sources in training."
        )
    homes = {label: Path(splits["train"], classes[label]) for label in counts}
    sources = {label: [entry for entry in usable if entry.label == label] for label in counts}
    return Layout(folder, survey, places, homes, counts, sources, notes)


def _folder_names(folder: Path, entries: list[Entry]) -> tuple[dict[str, str], dict[str, str]]:
    """Of each split and each class. One spelling serves all splits, so that their class numbers agree."""
    splits: dict[str, str] = {}
    classes: dict[str, str] = {}
    names = UniquePaths([Path("metadata.csv")])
    for split, label, parent in dict.fromkeys((e.split or "train", e.label, e.path.parent) for e in entries):
        parts = parent.relative_to(folder).parts
        splits.setdefault(split, next((part for part in parts if split_of(part) == split), split))
        if label and label not in classes:
            own = (part for part in parts if plain(part).casefold() == label.casefold())
            classes[label] = names.take(Path(next(own, re.sub(r"[^\w ]+", "-", label)[:100]))).name
    return (splits if any(entry.split for entry in entries) else {"train": ""}), classes
