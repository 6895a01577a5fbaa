"""Box data sets, in YOLO, COCO or VOC form. A photo without labels is a negative."""

import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PIL import Image

from ripeness.data.boxes_formats import MASK_FOLDERS, read_labels
from ripeness.data.splits import SPLITS, split_of
from ripeness.errors import InputError
from ripeness.photos import PhotoError, photo_size, photos_in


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

    def counts(self, items: list[Boxed]) -> dict[str, int]:
        """The number of boxes of each class."""
        counts = Counter(label for item in items for label in item.labels.tolist())
        return {name: counts[number] for number, name in enumerate(self.classes)}


class NoLabels(InputError):
    """A folder with no box labels in any known form."""


def read_boxes(folder: Path) -> BoxSet:
    """Read a set in any of the three forms. Without a validation split, a tenth of the photos become one."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.")
    photos, unreadable = [], []
    for photo in photos_in(folder):
        if MASK_FOLDERS.isdisjoint(part.casefold() for part in photo.relative_to(folder).parts):
            try:
                photo_size(photo)
                photos.append(photo)
            except PhotoError as error:
                unreadable.append(str(error))
    if not photos:
        raise InputError(f"{folder} holds no readable photos.")
    labels = read_labels(folder, photos)
    if labels is None:
        raise NoLabels(f"{folder} has no boxes for its photos: expected YOLO .txt, COCO .json or VOC .xml.")

    splits: dict[str, list[Boxed]] = {split: [] for split in SPLITS}
    for photo in photos:
        rows = np.array(labels.rows.get(photo, []), np.float32).reshape(-1, 5)
        corners = np.sort(rows[:, 1:].clip(0, 1).reshape(-1, 2, 2), axis=1)
        solid = (corners[:, 1] > corners[:, 0]).all(1)
        mask = photo.parent.parent / "masks" / f"{photo.stem}.png"
        boxes, kinds = corners.reshape(-1, 4)[solid], rows[solid, 0].astype(int)
        item = Boxed(photo, boxes, kinds, mask if mask.exists() else None)
        named = (split_of(part, ending=True) for part in photo.relative_to(folder).parts[-2::-1])
        splits[next(filter(None, named), "train")].append(item)
    if not splits["val"] and splits["train"]:
        mixed = sorted(splits["train"], key=lambda item: zlib.crc32(item.path.name.encode(errors="replace")))
        held = len(mixed) // 10
        # A handful of photos cannot spare any, so it is scored on itself.
        splits |= {"val": mixed[:held] or mixed, "train": mixed[held:]}
    return BoxSet(folder.name, labels.format, labels.classes, **splits, unreadable=unreadable)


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
