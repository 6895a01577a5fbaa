"""What a label file says of one photo, whatever its format."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import yaml

from ripeness.errors import InputError

LABEL_STUDIO = "Label Studio"


@dataclass
class Record:
    """One photo's labels in one file."""

    file: Path
    format: str
    photo_names: Sequence[str]  # what the photo may be called, the likeliest first
    size: tuple[float, float] | None = None  # that the boxes were drawn at; 0 if unstated, None for shares
    classes: Sequence[str] = ()  # those that the file declares, in its order
    split: str | None = None
    upright: bool = False  # the tool draws on the upright photo, even where it states the unrotated size
    numbered: bool = False  # its classes have numbers and no names
    names: list[str] = field(default_factory=list)  # the class of each box
    boxes: list[list[float]] = field(default_factory=list)  # x0, y0, x1, y1
    skipped: int = 0  # shapes that are not one object's area: points, lines, crowds

    def add(self, name: str, points: Any) -> None:
        """Add the box around some x, y pairs: two corners, or an outline."""
        points = np.array(points, float).reshape(-1, 2)
        if not (len(points) and np.isfinite(points).all()):
            raise ValueError("a box is not a number")
        if not name.strip():
            raise ValueError("a box has no class name")
        self.names.append(name.strip())
        self.boxes.append([*points.min(0), *points.max(0)])


def number(text: object) -> float:
    """Tools on a computer set to German or French write decimal commas."""
    return float(str(text).replace(",", "."))


@contextmanager
def reading(file: Path) -> Iterator[None]:
    """Turns whatever is wrong inside a label file into a message that names it."""
    malformed = (ValueError, TypeError, AttributeError, IndexError, OverflowError, RecursionError)
    try:
        yield
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"{file.name} cannot be read as labels: {error} is missing.") from None
    except (*malformed, OSError, ElementTree.ParseError, yaml.YAMLError) as error:
        raise InputError(f"{file.name} cannot be read as labels: {error}.") from None
