"""COCO and LabelMe labels."""

import json
import math
import re
from pathlib import Path
from typing import Any

from ripeness.data.labels.records import LABEL_STUDIO, Record, number
from ripeness.data.splits import split_in
from ripeness.data.text import read_text


def read_json(file: Path) -> list[Record]:
    """Nothing, for a JSON file of another kind."""
    text = read_text(file)
    if not re.search(r'"(images|annotations|shapes)"\s*:', text):
        return []
    data = json.loads(text)
    keys = data.keys() if isinstance(data, dict) else set()
    if {"images", "annotations", "categories"} <= keys:
        return _coco(file, data)
    return [_labelme(file, data)] if "shapes" in keys else []


def _coco(file: Path, data: dict[str, Any]) -> list[Record]:
    names = {str(category["id"]): str(category["name"]).strip() for category in data["categories"]}
    used = {str(note["category_id"]) for note in data["annotations"]}
    classes = [name for key, name in names.items() if key in used]
    upright = LABEL_STUDIO in str(data.get("info"))
    records: dict[str, Record] = {}
    for image in data["images"]:
        size = number(image.get("width") or 0), number(image.get("height") or 0)
        record = Record(file, "COCO", [image["file_name"]], size, classes, split_in(file.stem), upright)
        if records.setdefault(str(image["id"]), record) != record:
            raise ValueError(f"two images have the id {image['id']}")
    for note in data["annotations"]:
        record, name = records[str(note["image_id"])], names[str(note["category_id"])]
        if note.get("iscrowd"):
            record.skipped += 1
        elif not note.get("bbox") and note.get("segmentation"):
            record.add(name, [value for outline in note["segmentation"] for value in outline])
        else:
            x, y, width, height = map(number, note["bbox"])
            record.add(name, [x, y, x + width, y + height])
    return list(records.values())


def _labelme(file: Path, data: dict[str, Any]) -> Record:
    size = number(data.get("imageWidth") or 0), number(data.get("imageHeight") or 0)
    record = Record(file, "LabelMe", [file.name, data.get("imagePath") or ""], size)
    for shape in data["shapes"]:
        kind, points = shape.get("shape_type"), shape["points"]
        if kind == "circle":  # its centre, and a point on its rim
            (x, y), radius = points[0], math.dist(*points)
            points = [x - radius, y - radius, x + radius, y + radius]
        if kind in ("point", "points", "line", "linestrip"):
            record.skipped += 1
        else:
            record.add("" if shape["label"] is None else str(shape["label"]), points)
    return record
