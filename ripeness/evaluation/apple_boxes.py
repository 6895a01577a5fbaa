"""Scores defect boxes on whole photos, whichever tool drew them."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from ripeness.apples import names
from ripeness.apples.datasets import DefectSet
from ripeness.apples.detections import Detections
from ripeness.apples.scores import Truth, best_threshold, box_scores, mean_ap
from ripeness.data.boxes import Boxed
from ripeness.data.splits import photos_of
from ripeness.errors import InputError
from ripeness.evaluation.scores import Scores, by_source, rounded
from ripeness.photos import SUFFIXES, photo_size


def truths_of(data: DefectSet, items: list[Boxed]) -> list[Truth]:
    return [(boxes, np.zeros(len(boxes), int)) for boxes in map(data.defects, items)]


def score_boxes(data: DefectSet, items: list[Boxed], found: Sequence[Detections], least: float) -> Scores:
    """mAP ranks every box. Precision and recall count those with a score of at least `least`."""
    truths = truths_of(data, items)

    def ranked(chosen: list[int]) -> float | None:
        own = [truths[n] for n in chosen]
        return mean_ap(own, [found[n] for n in chosen]) if any(len(boxes) for boxes, _ in own) else None

    sources = by_source([item.path for item in items], ranked)
    shown = box_scores(truths, [boxes[boxes.scores[:, 0] >= least] for boxes in found])
    return {"mAP": sources.pop("all") or 0.0, **shown, "by_source": sources}


def score_predictions(
    file: Path, folder: Path, split: str = "test", least: float = 0.25, ids: Path | None = None
) -> Scores:
    """Score a COCO file of another tool's defects. `ids` is the annotation file that its numbers refer to."""
    data = DefectSet(folder)
    items = photos_of(data.data, split)
    try:
        found = _read(file, ids, data, items, split)
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"{file.name} cannot be read as COCO predictions: {error} is missing.") from None
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{file.name} cannot be read as COCO predictions: {error}.") from None
    scores: Scores = {"photos": len(items), "with_boxes": sum(map(bool, found))}
    scores |= score_boxes(data, items, found, least)
    if split == "val":
        scores["best_threshold"] = best_threshold(truths_of(data, items), found)
    return rounded(scores)


def _read(file: Path, ids: Path | None, data: DefectSet, items: list[Boxed], split: str) -> list[Detections]:
    content = json.loads(file.read_bytes())
    notes = content["annotations"] if isinstance(content, dict) else content
    index = json.loads(ids.read_bytes()) if ids else content if isinstance(content, dict) else {}
    images = {image["id"]: image for image in index.get("images", [])}
    kinds = {kind["id"]: str(kind["name"]) for kind in index.get("categories", [])}
    if not kinds and (data.apple.any() or len({note.get("category_id") for note in notes}) > len(data.apple)):
        raise InputError(f"{file.name} does not name its classes. Give the annotation file as well (ids).")
    places = {item.path.stem: place for place, item in enumerate(items)}
    if len(places) < len(items):
        raise InputError(f"Two {split} photos share a name, so a prediction could mean either.")
    marks = {name for name, mark in zip(data.data.classes, data.mark, strict=True) if mark}
    ours = names.DEFECT in kinds.values() and names.OTHER in kinds.values()  # whose other classes are grades
    sizes = [photo_size(item.path) for item in items]
    rows = defaultdict(list)
    for note in notes:
        image = images[note["image_id"]] if images else note
        # In a COCO set a bare number is an id, which need not be the name of the photo.
        if "file_name" not in image and isinstance(note["image_id"], int) and data.data.format == "COCO":
            raise InputError(f"{file.name} numbers its photos. Give the annotation file as well (ids).")
        name = PureWindowsPath(str(image.get("file_name", note["image_id"])))
        place = places.get(name.stem if name.suffix.lower() in SUFFIXES else name.name)
        if place is None:
            hint = " Give the annotation file as well (ids)." if str(name).isdigit() else ""
            raise InputError(f"{file.name} has a box on '{name}', which is not a {split} photo.{hint}")
        kind = kinds[note["category_id"]] if kinds else names.DEFECT
        if kind == names.DEFECT if ours else kind in marks or not names.is_apple(kind):
            width, height = sizes[place]
            rows[place].append(_row(note, image.get("width") or width, image.get("height") or height))
    if notes and all(max(note["bbox"]) <= 1 for note in notes):
        raise ValueError("its boxes are in shares of the photo, not in pixels")
    tables = (np.reshape(rows[place], (-1, 5)) for place in range(len(items)))
    return [Detections(table[:, :4], table[:, 4:]) for table in tables]


def _row(note: dict[str, Any], width: float, height: float) -> list[float]:
    x, y, w, h = map(float, note["bbox"])
    row = [x / width, y / height, (x + w) / width, (y + h) / height, float(note["score"])]
    if not np.isfinite(row).all() or min(w, h) < 0 or max(row[2:4]) > 1.25:
        raise ValueError(f"{note['bbox']} is not x, y, width and height in its photo's pixels")
    return row
