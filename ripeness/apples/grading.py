"""Grading from Python: `ripeness.grade(photo)` and `ripeness.grade_all(paths)`."""

from collections.abc import Iterable, Iterator
from functools import cache

from ripeness.apples.inspector import Inspector
from ripeness.apples.reports import GradeReport, GradeSettings
from ripeness.apples.verdict import judge
from ripeness.photos import Photo, each_photo

_shipped = cache(Inspector)


def grade(photo: Photo, inspector: Inspector | None = None, **settings: float) -> GradeReport:
    """Grade every apple in a photo. The settings are `sensitivity`, `moderate` and `severe`."""
    chosen = GradeSettings(**settings)
    return judge((inspector or _shipped()).inspect(photo), chosen)


def grade_all(
    inputs: Photo | Iterable[Photo], inspector: Inspector | None = None, **settings: float
) -> Iterator[GradeReport]:
    """A report for each photo in a list, a folder or a batch of arrays. A failed one has an `error`."""
    chosen = GradeSettings(**settings)
    photos = each_photo(inputs)
    return (judge(inspection, chosen) for inspection in (inspector or _shipped()).inspect_all(photos))
