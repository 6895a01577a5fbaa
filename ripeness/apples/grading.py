"""Grading from Python: `ripeness.grade(photo)` and `ripeness.grade_all(paths)`."""

from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from ripeness.apples.inspector import Inspector
from ripeness.apples.reports import GradeReport, GradeSettings
from ripeness.apples.verdict import judge
from ripeness.photos import Photo, list_photos

_shipped = cache(Inspector)


def grade(photo: Photo, inspector: Inspector | None = None, **settings: float) -> GradeReport:
    """Grade every apple in a path or a PIL image. The settings are `sensitivity`, `moderate` and `severe`."""
    chosen = GradeSettings(**settings)
    return judge((inspector or _shipped()).inspect(photo), chosen)


def grade_all(
    inputs: Iterable[str | Path] | str | Path, inspector: Inspector | None = None, **settings: float
) -> Iterator[GradeReport]:
    """A report for each photo in these files and folders. One that cannot be read has its `error` set."""
    chosen = GradeSettings(**settings)
    photos = list_photos([inputs] if isinstance(inputs, str | Path) else inputs)
    return (judge(inspection, chosen) for inspection in (inspector or _shipped()).inspect_all(photos))
