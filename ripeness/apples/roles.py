"""What each class of a box set is, where its name alone does not say."""

import re

import numpy as np

from ripeness import checkpoints
from ripeness.apples import names
from ripeness.apples.cropping import areas, shared
from ripeness.data.boxes import BoxSet
from ripeness.words import plural

APPLE, MARK, THING = "apple", "mark", "thing"
UNKNOWN = "unknown"  # a grade to the grader and the finder, and a defect to the defect detector
_THINGS = (
    "leaf",
    "leaves",
    "stem",
    "stalk",
    "calyx",
    "sticker",
    "label",
    "hand",
    "crate",
    "branch",
    "flower",
)


def roles_of(data: BoxSet) -> np.ndarray:
    """Boxes that lie inside others are marks. Those around marks, or beside apples, are whole apples."""
    counts, inside, around, beside = np.zeros((4, len(data.classes)))
    named = np.array([names.is_apple(name) for name in data.classes])
    things = np.array([_is_thing(name) for name in data.classes]) & ~named
    for item in (*data.train, *data.val, *data.test):
        boxes, labels = item.boxes[~things[item.labels]], item.labels[~things[item.labels]]
        sizes = areas(boxes)
        holds = (shared(boxes, boxes) > 0.8 * sizes) & (sizes[:, None] >= sizes) & (labels[:, None] != labels)
        for total, chosen in ((counts, True), (inside, holds.any(0)), (around, holds.any(1))):
            np.add.at(total, labels, chosen)
        np.add.at(beside, labels, named[labels].any())
    marks = (inside > counts / 2) | [name.casefold() == names.DEFECT for name in data.classes]
    graded = (around > counts / 2) | (beside > counts / 2) & (inside == 0)
    # Our own export names every mark `defect`, so whatever else it holds is a grade.
    graded |= names.DEFECT in data.classes and len(data.classes) > 1 and around.any()
    return np.select([named, things, marks, graded], [APPLE, THING, MARK, APPLE], UNKNOWN)


def _is_thing(name: str) -> bool:
    """Other produce, or what lies around apples."""
    kinds = checkpoints.read_config(checkpoints.find("kinds")).model["kinds"]
    word = "-".join(re.findall(r"[^\W\d_]+", name.casefold()))
    return names.grade_name(name) == names.OTHER or any(word in (k, plural(k)) for k in (*kinds, *_THINGS))
