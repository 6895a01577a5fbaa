"""YOLO, COCO and VOC label files, each read into the same rows."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from unicodedata import normalize
from xml.etree import ElementTree

import numpy as np
import yaml
from PIL import ExifTags, Image

from ripeness.errors import InputError
from ripeness.photos import photo_size

MASK_FOLDERS = {"masks", "segmentationclass", "segmentationobject"}
_NAME_LISTS = ("classes.txt", "obj.names", "classes.names", "_darknet.labels")
MAX_CLASSES = 10_000


@dataclass
class Labels:
    format: str
    classes: list[str] = field(default_factory=list)
    # For each photo: class, x0, y0, x1, y1, as shares of the upright photo.
    rows: dict[Path, list[list[float]]] = field(default_factory=lambda: defaultdict(list))

    def add(self, photo: Path, name: str, box: Sequence[float], size: tuple[float, float]) -> None:
        """Add a box in pixels, drawn on a copy of the photo that had this size (0 where none is stated)."""
        if name not in self.classes:
            self.classes.append(name)
        if not np.isfinite(box).all():
            raise ValueError("a box is not a number")
        upright = photo_size(photo)
        corners = np.reshape(box, (2, 2)) / (size if min(size) > 0 else upright)
        if (size[0] - size[1]) * (upright[0] - upright[1]) < 0:
            corners = _turned(corners, photo)
        self.rows[photo].append([self.classes.index(name), *corners.ravel()])


def read_labels(folder: Path, photos: list[Path]) -> Labels | None:
    files = defaultdict(list)
    for path in sorted(folder.rglob("*")):
        if not any(part.startswith(".") or part == "__MACOSX" for part in path.relative_to(folder).parts):
            files[path.suffix.lower()].append(path)
    index = _Index(photos)
    for read in (_coco, _voc, _yolo):
        labels = read(files, index)
        if labels.rows:
            return labels
    return None


class _Index:
    """Finds the photo that a label means. Of several with its name, it is the one with the likest path."""

    def __init__(self, photos: list[Path]) -> None:
        self.by_stem = defaultdict(list)
        for photo in photos:
            self.by_stem[_plain(photo.stem)].append(photo)

    def find(self, label_file: Path, name: str) -> Path | None:
        named = PureWindowsPath(name)  # splits at either kind of slash
        hints = {*label_file.parts, *named.parts, *label_file.stem.split("_")}
        photos = self.by_stem.get(_plain(named.stem), [])
        likeness = [(len(hints & set(photo.parts)), -len(photo.parts)) for photo in photos]
        if likeness and likeness.count(max(likeness)) > 1:
            raise ValueError(f"more than one photo is called {named.stem}")
        return photos[likeness.index(max(likeness))] if photos else None


def _coco(files: dict[str, list[Path]], index: _Index) -> Labels:
    labels = Labels("COCO")
    for file in files[".json"]:
        with _reading(file):
            data = json.loads(file.read_bytes())
            if not (isinstance(data, dict) and {"images", "annotations", "categories"} <= data.keys()):
                continue
            names = {category["id"]: str(category["name"]) for category in data["categories"]}
            images = {image["id"]: (image, index.find(file, image["file_name"])) for image in data["images"]}
            used = {note["category_id"] for note in data["annotations"]}
            labels.classes += [n for key, n in names.items() if key in used and n not in labels.classes]
            for note in data["annotations"]:
                image, photo = images[note["image_id"]]
                if photo and not note.get("iscrowd"):
                    x, y, width, height = map(float, note["bbox"])
                    size = float(image.get("width") or 0), float(image.get("height") or 0)
                    labels.add(photo, names[note["category_id"]], (x, y, x + width, y + height), size)
    return labels


def _voc(files: dict[str, list[Path]], index: _Index) -> Labels:
    labels = Labels("VOC")
    for file in files[".xml"]:
        with _reading(file):
            root = ElementTree.parse(file).getroot()
            photo = index.find(file, file.name) or index.find(file, root.findtext("filename") or "")
            size = float(root.findtext("size/width") or 0), float(root.findtext("size/height") or 0)
            for thing in root.findall("object"):
                sides = (thing.findtext(f"bndbox/{side}") or "" for side in ("xmin", "ymin", "xmax", "ymax"))
                box = [float(side.replace(",", ".")) for side in sides]
                if photo:
                    labels.add(photo, (thing.findtext("name") or "").strip(), box, size)
    return labels


def _yolo(files: dict[str, list[Path]], index: _Index) -> Labels:
    labels = Labels("YOLO", _yolo_names(files))
    named = bool(labels.classes)
    for file in files[".txt"]:
        with _reading(file):
            photo = None if file.name.lower() in _NAME_LISTS else index.find(file, file.name)
            if photo is None:
                continue
            for number, line in enumerate(file.read_text(encoding="utf-8-sig").splitlines(), 1):
                if not line.strip() or line.startswith("#"):
                    continue
                label, *values = map(float, line.replace(",", ".").split())
                if not (len(values) in (4, 5) or (len(values) > 5 and len(values) % 2 == 0)):
                    raise ValueError(f"line {number} is not 'class x y width height'")
                if not all(-0.1 <= value <= 1.1 for value in values):
                    raise ValueError(f"line {number} is not in shares of the photo, 0 to 1")
                if not 0 <= label < (len(labels.classes) if named else MAX_CLASSES):
                    raise ValueError(f"line {number} has class {label:g}, which is not in the list of names")
                labels.classes += [str(extra) for extra in range(len(labels.classes), int(label) + 1)]
                if len(values) > 5:  # an outline
                    box = [min(values[::2]), min(values[1::2]), max(values[::2]), max(values[1::2])]
                else:
                    x, y, width, height = values[:4]
                    box = [x - width / 2, y - height / 2, x + width / 2, y + height / 2]
                labels.rows[photo].append([label, *box])
    return labels


def _yolo_names(files: dict[str, list[Path]]) -> list[str]:
    for file in files[".yaml"] + files[".yml"]:
        with _reading(file):
            data = yaml.safe_load(file.read_bytes())
            names = data.get("names") if isinstance(data, dict) else None
            if isinstance(names, dict):
                names = [names.get(number, number) for number in range(min(max(names) + 1, MAX_CLASSES))]
            if isinstance(names, list):
                return [str(name) for name in names]
    for file in files[".txt"] + files[".names"] + files[".labels"]:
        if file.name.lower() in _NAME_LISTS:
            with _reading(file):
                return [line.strip() for line in file.read_text(encoding="utf-8-sig").strip().splitlines()]
    return []


def _turned(corners: np.ndarray, photo: Path) -> np.ndarray:
    """Some tools ignore a photo's rotation tag, and so label it on its side."""
    with Image.open(photo) as image:
        orientation = image.getexif().get(ExifTags.Base.Orientation)
    if orientation not in (5, 6, 7, 8):
        raise ValueError(f"it labels {photo.name} on its side")
    return np.abs([orientation in (6, 7), orientation in (7, 8)] - corners[:, ::-1])


def _plain(stem: str) -> str:
    return normalize("NFC", stem).casefold()


@contextmanager
def _reading(file: Path) -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise InputError(f"{file.name} cannot be read as labels: {error} is missing.") from None
    except (ValueError, TypeError, OSError, ElementTree.ParseError, yaml.YAMLError) as error:
        raise InputError(f"{file.name} cannot be read as labels: {error}.") from None
