"""Box data sets, as YOLO, COCO, VOC, CVAT or LabelMe labels. A photo without labels is a negative."""

import logging
import os
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PIL import Image

from ripeness.data.labels.declared import DeclaredSplits
from ripeness.data.labels.index import PhotoIndex
from ripeness.data.labels.reading import Labels, match_labels, read_records, some
from ripeness.data.labels.yolo import read_description
from ripeness.data.splits import SPLITS
from ripeness.errors import InputError
from ripeness.files import visible_files
from ripeness.photos import SUFFIXES, PhotoError, photo_size

MASK_FOLDERS = {"masks", "segmentationclass", "segmentationobject"}
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Boxed:
    """A photo with its labelled boxes."""

    path: Path
    boxes: np.ndarray  # a row of x0, y0, x1, y1 for each, as shares of the upright photo
    labels: np.ndarray  # places in BoxSet.classes
    mask: Path | None = None  # bright on what the boxes enclose


@dataclass(frozen=True)
class BoxSet:
    """Boxed photos, by split."""

    name: str
    format: str
    classes: list[str]
    train: list[Boxed]
    val: list[Boxed]
    test: list[Boxed]
    unreadable: list[str] = field(default_factory=list)  # a message for each photo left out
    notes: list[str] = field(default_factory=list)  # on whatever else was not used as it stood

    def counts(self, items: list[Boxed]) -> dict[str, int]:
        """The number of boxes of each class."""
        counts = Counter(label for item in items for label in item.labels.tolist())
        return {name: counts[number] for number, name in enumerate(self.classes)}


class NoLabels(InputError):
    """A folder with no box labels in any known form."""


def read_boxes(folder: Path) -> BoxSet:
    """Read a set in any of the forms. Without a validation split, a tenth of the photos become one."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.")
    photos, others = _files(folder)
    sizes, unreadable = {}, []
    for photo in photos:
        try:
            sizes[photo] = photo_size(photo)
        except PhotoError as error:
            unreadable.append(str(error))
    if not sizes:
        raise InputError(f"{folder.name or folder} holds no readable photos.")
    labels, chosen, notes = _read_labels(PhotoIndex(folder, photos), sizes, others)

    splits: dict[str, list[Boxed]] = {split: [] for split in SPLITS}
    numbers = {name: number for number, name in enumerate(labels.classes)}
    for photo, split in chosen.items():
        own, mask = labels.boxes.get(photo, []), photo.parent.parent / "masks" / f"{photo.stem}.png"
        boxes = np.array([box for _, box in own], np.float32).reshape(-1, 4)
        kinds = np.array([numbers[name] for name, _ in own], int)
        splits[split].append(Boxed(photo, boxes, kinds, mask if os.path.lexists(mask) else None))
    if not splits["val"] and splits["train"]:
        mixed = sorted(splits["train"], key=lambda item: zlib.crc32(item.path.name.encode(errors="replace")))
        held = len(mixed) // 10
        splits |= {"val": mixed[:held] or mixed, "train": mixed[held:]}
        too_few = "There are too few photos to hold any out, so scores come from the training photos."
        notes.append(f"Training photos held out as a validation split: {held:,}." if held else too_few)
    for note in (*notes, *unreadable):
        log.info(note)
    return BoxSet(folder.name, labels.format, labels.classes, **splits, unreadable=unreadable, notes=notes)


def _files(folder: Path) -> tuple[list[Path], list[Path]]:
    """The photos, less masks, and the other files."""
    photos, others = [], []
    for file in visible_files(folder):
        if file.suffix.lower() not in SUFFIXES:
            others.append(file)
        elif MASK_FOLDERS.isdisjoint(part.casefold() for part in file.relative_to(folder).parts):
            photos.append(file)
    return photos, others


def _read_labels(
    index: PhotoIndex, sizes: dict[Path, tuple[int, int]], files: list[Path]
) -> tuple[Labels, dict[Path, str], list[str]]:
    """The labels, each photo's split, and notes that account for every file."""
    descriptions = list(filter(None, map(read_description, files)))
    described = {description.file for description in descriptions}
    records = read_records([file for file in files if file not in described], index, descriptions)
    if not any(record.boxes for record in records):
        raise NoLabels(
            f"{index.folder.name or index.folder} has no boxes for its photos: "
            "expected YOLO .txt, COCO or LabelMe .json, or VOC or CVAT .xml."
        )
    labels = match_labels(records, index, sizes)
    if not any(labels.boxes.values()):
        raise InputError(" ".join(["No box lies on a readable photo.", *labels.notes]))
    unread = sorted(set(files) - described - {record.file for record in records})
    declared = DeclaredSplits(index, labels.records)
    for description in descriptions:
        declared.add_description(description)
    declared.add_lists(unread)
    chosen, notes = declared.assign(list(sizes))
    if unused := [index.shown(file) for file in unread if file not in declared.lists]:
        notes.append(f"Files that are neither photos nor labels in a known form: {some(unused)}.")
    return labels, chosen, labels.notes + notes


def save_yolo(
    folder: Path, name: str, pixels: np.ndarray, boxes: np.ndarray, labels: Sequence[int] | np.ndarray
) -> None:
    """Write one photo into images/ and labels/. A fourth channel goes into masks/."""
    for part in ("images", "labels", "masks")[: pixels.shape[2] - 1]:
        (folder / part).mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels[..., :3]).save(folder / "images" / f"{name}.jpg", quality=92)
    rows = np.column_stack([labels, (boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2]])
    np.savetxt(folder / "labels" / f"{name}.txt", rows, "%.5g")
    if pixels.shape[2] == 4:
        Image.fromarray(pixels[..., 3]).save(folder / "masks" / f"{name}.png", compress_level=1)
