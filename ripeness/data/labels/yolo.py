"""YOLO labels, and the files that describe a YOLO set: data.yaml, Darknet's obj.data and lists of names."""

import math
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from ripeness.data.labels.records import Record, number, reading
from ripeness.data.splits import SPLITS, split_of
from ripeness.data.text import read_text
from ripeness.errors import InputError

MAX_CLASSES = 10_000
_NAME_LIST = re.compile(r"(_?classes|labels|obj\.names)( ?\(\d+\))?(\.txt)+|.*\.(names|labels)")
_YAML = (".yaml", ".yml")


@dataclass(frozen=True)
class Description:
    """What one file says of a YOLO set."""

    file: Path
    names: list[str] = field(default_factory=list)
    keypoints: int = 0  # the numbers that follow each box in a pose set
    root: str = ""
    splits: dict[str, list[str]] = field(default_factory=dict)  # each one's folders, or lists of photos


def read_description(file: Path) -> Description | None:
    with reading(file):
        if _NAME_LIST.fullmatch(file.name.lower()):
            return Description(file, [line.strip() for line in read_text(file).strip().splitlines()])
        if file.suffix.lower() == ".data":
            pairs = re.findall(r"^(\w+)\s*=\s*(.*\S)", read_text(file), re.MULTILINE)
            return Description(file, splits=_splits(dict(pairs)))
        if file.suffix.lower() in _YAML and re.search(r"\b(names|train)\W?\s*:", text := read_text(file)):
            data = yaml.load(text, yaml.BaseLoader)  # all text, so that a class called "no" stays a name
            return _from_yaml(file, data) if isinstance(data, dict) else None
    return None


def _from_yaml(file: Path, data: dict[str, Any]) -> Description:
    names = data.get("names")
    if isinstance(names, dict):
        given = {int(key): name for key, name in names.items()}
        names = [given.get(key, str(key)) for key in range(min(max(given) + 1, MAX_CLASSES))]
    names = [name.strip() for name in names] if isinstance(names, list) else []
    keypoints = math.prod(map(int, data.get("kpt_shape") or [0]))
    return Description(file, names, keypoints, data.get("path", "").strip(), _splits(data))


def _splits(data: dict[str, Any]) -> dict[str, list[str]]:
    splits: dict[str, list[str]] = {split: [] for split in SPLITS}
    for key, value in data.items():
        if (split := split_of(key)) and not isinstance(value, dict):
            places = [place.strip() for place in ([value] if isinstance(value, str) else value)]
            splits[split] += [place for place in places if place not in ("", "null", "~")]
    return splits


def description_for(folder: Path, descriptions: list[Description]) -> Description:
    """The one that names the classes of the labels in a folder. Merged exports each have their own."""

    def nearness(description: Description) -> tuple[bool, int, bool]:
        is_yaml, home = description.file.suffix.lower() in _YAML, description.file.parent
        return is_yaml and folder.is_relative_to(home), len(os.path.commonpath([folder, home])), is_yaml

    named = [description for description in descriptions if description.names]
    best = max(named, key=nearness, default=Description(folder))
    for other in named:
        if nearness(other) == nearness(best) and other.names != best.names:
            raise InputError(f"{best.file.name} and {other.file.name} name different classes. Keep one.")
    return best


def looks_like_labels(file: Path) -> bool:
    return bool(re.match(r"\s*\d\S*([ \t]+[\d.,e+-]+){4}", read_text(file)))


def read_yolo(file: Path, description: Description) -> Record:
    names = description.names
    record = Record(file, "YOLO", [file.name], classes=names, numbered=not names)
    for count, line in enumerate(read_text(file).splitlines(), 1):
        if not (words := line.partition("#")[0].split()):
            continue
        try:
            label, *values = map(number, words)
        except ValueError:
            raise ValueError(f"line {count} is not numbers with spaces between them") from None
        if len(values) == 4 + description.keypoints:
            values = values[:4]
        is_box = len(values) in (4, 5)  # a fifth is a detector's confidence
        if not (is_box or (len(values) > 5 and len(values) % 2 == 0 and not description.keypoints)):
            raise ValueError(f"line {count} is not 'class x y width height'")
        if not all(-0.1 <= value <= 1.1 for value in values):
            raise ValueError(f"line {count} is not in shares of the photo, 0 to 1")
        if not (label.is_integer() and 0 <= label < (len(names) or MAX_CLASSES)):
            raise ValueError(f"line {count} has class {label:g}, which is not in the list of names")
        if is_box:
            x, y, width, height = values[:4]
            values = [x - width / 2, y - height / 2, x + width / 2, y + height / 2]
        record.add(names[int(label)] if names else str(int(label)), values)
    return record
