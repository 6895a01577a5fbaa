from pathlib import Path

import pytest

from ripeness.data.series import series_in
from ripeness.data.splits import split_of
from ripeness.data.staged import Item


@pytest.mark.parametrize(
    ("folder", "whole", "ending"),
    [
        ("Training", "train", "train"),
        ("valid", "val", "val"),
        ("Test set", "test", None),
        ("apples_val2017", None, "val"),
        ("latest", None, None),
        ("valencia", None, None),
    ],
)
def test_split_names(folder, whole, ending):
    assert (split_of(folder), split_of(folder, ending=True)) == (whole, ending)


@pytest.mark.parametrize(
    ("stages", "unripe", "early"), [([0, 0, 1], 1, 1), ([0, 1, 2], 0, 1), ([0, 1], 0, 0), ([1, 2], None, 0)]
)
def test_a_series_needs_no_particular_calendar_day(stages, unripe, early):
    items = [Item(Path(f"{n}.jpg"), stage, "a", 10.0 * n, 7.0 * n) for n, stage in enumerate(stages)]
    assert [each.source for each in series_in(items)] == ([] if unripe is None else [items[unripe]])
    (series,) = series_in(items, from_unripe=False)
    assert [series.source, *series.later] == items[early:]
