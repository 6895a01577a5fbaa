"""Growth days from dated stages."""

from collections import defaultdict
from dataclasses import replace

from ripeness.data.layouts import Entry
from ripeness.days import LAST_DAY


def with_growth_days(entries: list[Entry], labels: list[str]) -> list[Entry]:
    """Where none is stated, a fruit's days in a stage share that stage's stretch of the scale evenly."""
    spent: dict[tuple[str | None, str | None], set[float]] = defaultdict(set)
    for entry in entries:
        if entry.fruit and entry.calendar_day is not None:
            spent[entry.fruit, entry.label].add(entry.calendar_day)

    def dated(entry: Entry) -> Entry:
        if entry.growth_day is not None or not entry.fruit or entry.calendar_day is None:
            return entry
        days = sorted(spent[entry.fruit, entry.label])
        stages = labels.index(str(entry.label)) + (days.index(entry.calendar_day) + 0.5) / len(days)
        return replace(entry, growth_day=LAST_DAY / len(labels) * stages)

    return [dated(entry) for entry in entries]
