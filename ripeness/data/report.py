"""What a data set holds, to look at before training on it."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from PIL import Image, ImageDraw, ImageOps

from ripeness.data import order
from ripeness.data.boxes import Boxed, NoLabels, read_boxes
from ripeness.data.download import Progress
from ripeness.data.labelling import Labelling
from ripeness.data.layouts import list_folder
from ripeness.data.published import read_published
from ripeness.data.screening import screen
from ripeness.data.splits import SPLITS
from ripeness.data.survey import survey_folders
from ripeness.photos import open_photo

THUMBNAILS, SIDE = 8, 96
MOST_SHOWN = 30  # classes with a row on the contact sheet
IMBALANCE = 3
T = TypeVar("T")


@dataclass(frozen=True)
class Row:
    """One class or stage in a data set's report."""

    label: str
    name: str
    counts: dict[str, int]  # photos, or boxes, by split
    thumbnails: list[Image.Image]
    shown: Sequence[Path] = ()  # the photos of a folder's thumbnails


@dataclass
class DatasetReport:
    """A data set's classes, counts and problems."""

    folder: Path
    kind: str
    rows: list[Row]  # for stages, least ripe first
    unreadable: list[str]
    duplicates: list[tuple[Path, Path]]
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    photos: dict[str, int] = field(default_factory=dict)  # by split
    labelling: Labelling | None = None

    def remarks(self) -> list[str]:
        """All that there is to say beside the counts."""
        pairs = ([os.path.relpath(path, self.folder) for path in pair] for pair in self.duplicates)
        copies = (f"{copy} is a copy of {original}." for copy, original in pairs)
        return [*self.warnings, *self.notes, *self.unreadable, *copies]

    def as_json(self) -> dict[str, Any]:
        boxed = self.rows if self.kind == "boxes" else []
        splits = {
            split: {"photos": self.photos[split], "boxes": sum(row.counts[split] for row in boxed)}
            for split in SPLITS
        }
        return {"splits": splits, "classes": [row.name for row in self.rows], "notes": self.remarks()}


def describe(
    folder: Path, kind: str | None, progress: Progress | None = None, labelling: Labelling | None = None
) -> DatasetReport:
    """`kind` is the registry's: stages, classes or boxes. Without one: boxes if there are any, or stages."""
    if kind is None and (labelling or read_published(list_folder(folder))):
        kind = "stages"
    try:
        report = _folders(folder, kind, progress, labelling) if kind == "stages" else _boxes(folder, progress)
    except NoLabels:  # classes come as boxes named by class, or as folders
        if kind == "boxes":
            raise
        report = _folders(folder, kind or "stages", progress)
    sizes = sorted((row.counts["train"], row.name) for row in report.rows)
    if len(sizes) > 1 and sizes[-1][0] >= IMBALANCE * sizes[0][0]:
        (fewest, rare), (most, common) = sizes[0], sizes[-1]
        report.warnings.append(f"Imbalanced: {common} has {most} to train on, but {rare} has {fewest}.")
    return report


def _folders(
    folder: Path, kind: str, progress: Progress | None, labelling: Labelling | None = None
) -> DatasetReport:
    survey = survey_folders(folder, progress, labelling)
    labels, warnings = survey.labels, []
    if kind == "stages":
        labels = order.known_order(survey) or []
        if not labels:
            labels = order.order_by_colour(survey)
            warnings.append(
                "The stages' names do not give their order. This one is guessed from colour: check it."
            )
    trained = {entry.path for entry in survey.entries if entry.split == "train"}
    # A set too small to hold photos out is scored on its training photos. They count once.
    entries = [entry for entry in survey.entries if entry.split == "train" or entry.path not in trained]
    rows: list[Row] = []
    for label, name in zip(labels, order.names_of(labels), strict=True):
        own = [entry for entry in entries if entry.label == label]
        counts = Counter(entry.split for entry in own)
        shown = _spread([entry.path for entry in own]) if len(rows) < MOST_SHOWN else []
        thumbnails = [ImageOps.fit(open_photo(path, 2 * SIDE), (SIDE, SIDE)) for path in shown]
        rows.append(Row(label, name, {split: counts[split] for split in SPLITS}, thumbnails, shown))
    unreadable = _located(survey.screening.errors, folder)
    photos = {split: sum(row.counts[split] for row in rows) for split in SPLITS}
    notes = list(survey.notes)
    if kept_at := sorted({entry.celsius for entry in entries if entry.celsius is not None}):
        notes.append(f"Storage temperatures: {', '.join(f'{each:g}' for each in kept_at)} °C.")
    return DatasetReport(
        folder, kind, rows, unreadable, survey.duplicates, notes, warnings, photos, labelling
    )


def _boxes(folder: Path, progress: Progress | None) -> DatasetReport:
    boxes = read_boxes(folder)
    trained = {item.path for item in boxes.train}
    held_out = [item for item in boxes.val if item.path not in trained]
    splits = dict(zip(SPLITS, (boxes.train, held_out, boxes.test), strict=True))
    screening = screen([item.path for items in splits.values() for item in items], progress)
    first: dict[int, tuple[str, Path]] = {}
    duplicates = []
    for split, items in splits.items():
        for path in (item.path for item in items if item.path in screening.pictures):
            original_split, original = first.setdefault(screening.pictures[path], (split, path))
            if original_split != split:
                duplicates.append((path, original))
    counts = {split: boxes.counts(items) for split, items in splits.items()}
    rows = []
    for number, name in enumerate(boxes.classes):
        own = [item for item in boxes.train if number in item.labels and item.path in screening.pictures]
        thumbnails = [_boxed(item, number) for item in _spread(own)] if number < MOST_SHOWN else []
        rows.append(Row(name, name, {split: counts[split][name] for split in SPLITS}, thumbnails))
    negatives, total = sum(not len(item.labels) for item in boxes.train), len(boxes.train)
    notes = [f"Counts are of {boxes.format} boxes. {negatives} of {total} training photos have none."]
    unreadable = boxes.unreadable + _located(screening.errors, folder)
    photos = {split: len(items) for split, items in splits.items()}
    return DatasetReport(folder, "boxes", rows, unreadable, duplicates, notes + boxes.notes, [], photos)


def _boxed(item: Boxed, label: int) -> Image.Image:
    photo = open_photo(item.path, SIDE)
    for box in item.boxes[item.labels == label] * (photo.size * 2):
        ImageDraw.Draw(photo).rectangle(box.tolist(), outline="#00b4ff", width=2)
    return ImageOps.pad(photo, (SIDE, SIDE), color="#808080")


def _spread(items: Sequence[T]) -> Sequence[T]:
    return items[:: max(1, len(items) // THUMBNAILS)][:THUMBNAILS]


def _located(errors: dict[Path, str], folder: Path) -> list[str]:
    """A message that starts with a file's name gets the file's folders too."""
    located = []
    for path, error in errors.items():
        place = str(path.absolute().relative_to(folder.absolute())) if error.startswith(path.name) else ""
        located.append(place + error.removeprefix(path.name))
    return located
