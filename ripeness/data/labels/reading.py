"""Reading every label file of a box set, and giving each photo its boxes once."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image

from ripeness.data.labels import yolo
from ripeness.data.labels.index import PhotoIndex
from ripeness.data.labels.json_formats import read_json
from ripeness.data.labels.records import Record, reading
from ripeness.data.labels.xml_formats import read_xml
from ripeness.errors import InputError

SAME_PLACE = 0.02  # of the photo's side; formats round a box differently


@dataclass(frozen=True)
class Labels:
    """A set's boxes, as shares of the upright photos."""

    format: str
    classes: list[str]
    boxes: dict[Path, list[tuple[str, list[float]]]]  # each labelled photo's classes and boxes
    records: dict[Path, list[Record]]  # all that speak of each photo
    notes: list[str]


def read_records(files: list[Path], index: PhotoIndex, descriptions: list[yolo.Description]) -> list[Record]:
    description_for = cache(lambda folder: yolo.description_for(folder, descriptions))
    records = []
    for file in files:
        kind, is_a_photos = file.suffix.lower(), index.has(file.stem)
        with reading(file):
            if kind == ".txt" and (is_a_photos or yolo.looks_like_labels(file)):
                records.append(yolo.read_yolo(file, description_for(file.parent)))
            elif kind in (".json", ".xml"):
                records += read_json(file) if kind == ".json" else read_xml(file)
    return records


def match_labels(records: list[Record], index: PhotoIndex, sizes: Mapping[Path, tuple[int, int]]) -> Labels:
    """`sizes` has the upright size of each photo that can be read."""
    counts = Counter(record.format for record in records)
    by_photo, lost = defaultdict(list), []
    # Where two formats say the same, the one that covers more photos is kept, and then one that has names.
    for record in sorted(records, key=lambda record: (-counts[record.format], record.numbered)):
        photo = index.find(record.file, record.photo_names)
        if photo and photo in sizes:
            with reading(record.file):
                by_photo[photo].append(replace(record, boxes=_in_shares(record, photo, sizes[photo])))
        elif photo is None and record.boxes:
            lost.append(record.photo_names[0])
    unlabelled = [index.shown(photo) for photo in sizes if photo not in by_photo]
    if lost and unlabelled:
        raise InputError(
            f"Labelled photos are missing ({some(lost)}), and other photos have no labels "
            f"({some(unlabelled)}). If they were renamed, restore their names. If not, remove either group."
        )
    kept = {photo: _once_each(own, photo, index) for photo, own in by_photo.items()}
    used = [record for own in kept.values() for record in own]
    boxes = {photo: _solid_boxes(own) for photo, own in kept.items()}
    dropped = sum(len(record.boxes) for record in used) - sum(map(len, boxes.values()))
    twice = [index.shown(photo) for photo in kept if len(kept[photo]) < len(by_photo[photo])]
    facts = {
        "Labels left out because their photo is missing": some(lost),
        "Photos that no label file names, taken to show nothing": some(unlabelled),
        "Photos labelled twice alike, counted once": some(twice),
        "Boxes left out because they are repeated, empty or outside the photo": dropped,
        "Points, lines, tags and crowds left out": sum(record.skipped for record in used),
    }
    notes = [f"{fact}: {amount}." for fact, amount in facts.items() if amount]
    formats = " and ".join(dict.fromkeys(record.format for record in used))
    return Labels(formats, _classes(used, index), boxes, by_photo, notes)


def some(names: Sequence[str]) -> str:
    """How many, with an example. Empty if there are none."""
    return f"{len(names):,}, such as {names[0]}" if names else ""


def _in_shares(record: Record, photo: Path, upright: tuple[int, int]) -> list[list[float]]:
    if record.size is None or not record.boxes:
        return record.boxes
    size = record.size if min(record.size) > 0 else upright
    corners = np.reshape(record.boxes, (-1, 2, 2))
    if (size[0] - size[1]) * (upright[0] - upright[1]) >= 0:
        corners = corners / size
    else:
        corners = corners / size[::-1] if record.upright else _turned(corners / size, photo)
    return np.sort(corners, axis=1).reshape(-1, 4).tolist()


def _turned(corners: np.ndarray, photo: Path) -> np.ndarray:
    """Some tools ignore a photo's rotation tag, and so label it on its side."""
    with Image.open(photo) as image:
        orientation = image.getexif().get(ExifTags.Base.Orientation)
    if orientation not in (5, 6, 7, 8):
        raise ValueError(f"it labels {photo.name} on its side")
    flipped = np.array([orientation in (6, 7), orientation in (7, 8)])
    return np.where(flipped, 1 - corners[..., ::-1], corners[..., ::-1])


def _once_each(records: list[Record], photo: Path, index: PhotoIndex) -> list[Record]:
    """A photo's records, less those that repeat another. Files for different classes add up."""
    kept: list[Record] = []
    for record in records:
        if any(_covers(record, other) and _covers(other, record) for other in kept):
            continue
        if rival := next((other for other in kept if set(other.names) & set(record.names)), None):
            raise InputError(
                f"{photo.name} is labelled differently in {index.shown(rival.file)} and "
                f"{index.shown(record.file)}. Keep one set of labels."
            )
        kept.append(record)
    return kept


def _covers(record: Record, other: Record) -> bool:
    """Whether `record` has every box of `other`."""
    apart = np.reshape(other.boxes, (-1, 1, 4)).clip(0, 1) - np.reshape(record.boxes, (-1, 4)).clip(0, 1)
    alike = np.array(other.names, str)[:, None] == np.array(record.names, str)
    alike |= record.numbered != other.numbered  # a number cannot be compared with a name
    return bool((alike & (np.abs(apart) < SAME_PLACE).all(2)).any(1).all())


def _solid_boxes(records: list[Record]) -> list[tuple[str, list[float]]]:
    pairs = (pair for record in records for pair in zip(record.names, record.boxes, strict=True))
    distinct = dict.fromkeys((name, tuple(np.clip(box, 0, 1).tolist())) for name, box in pairs)
    return [(name, list(box)) for name, box in distinct if box[2] > box[0] and box[3] > box[1]]


def _classes(records: list[Record], index: PhotoIndex) -> list[str]:
    numbered = [record for record in records if record.numbered and record.boxes]
    if numbered and (named := next((r for r in records if r.boxes and not r.numbered), None)):
        raise InputError(
            f"{index.shown(named.file)} names its classes, but {index.shown(numbered[0].file)} only numbers "
            "them. List the names in a classes.txt, or keep one set of labels."
        )
    if numbered:
        return [str(n) for n in range(1 + max(int(name) for record in numbered for name in record.names))]
    in_order = sorted(records, key=lambda record: record.file)
    return list(dict.fromkeys(name for record in in_order for name in (*record.classes, *record.names)))
