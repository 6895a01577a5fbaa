"""A lot of ripening fruit: how many are in each stage, and how many are ready on each coming day."""

from collections import Counter
from collections.abc import Sequence
from datetime import date

from ripeness.lots import charts
from ripeness.lots.report import LotPhoto, LotReport
from ripeness.ripening.ages import Age, FruitAge, stage_colour
from ripeness.ripening.calendar import in_words, whole_days
from ripeness.words import counted

MOST_DAYS = 60
LIMITS = (
    "Growth day is a ripeness scale from 0 to 56, not a date. A photo shows the skin, not firmness or taste."
)


def stage_counts(ages: Sequence[Age]) -> dict[str, int]:
    """Of one crop's photos, least ripe first."""
    counts = Counter(fruit.stage for age in ages for fruit in age.fruits)
    return {stage: counts[stage] for stage in dict.fromkeys(stage for age in ages for stage in age.stages)}


def readiness_by_day(fruits: Sequence[FruitAge]) -> list[Counter[str]]:
    """From today until nothing changes any more, by each fruit's likely days. Empty without a forecast."""
    spans = [_ready_days(fruit) for fruit in fruits if fruit.days_to_ripe]
    last = max((first if end is None else end for first, end in spans), default=-1)
    return [
        Counter(
            "Not yet" if day < first else "Ready" if end is None or day < end else "Overripe"
            for first, end in spans
        )
        for day in range(min(last, MOST_DAYS) + 1)
    ]


def _ready_days(fruit: FruitAge) -> tuple[int, int | None]:
    """Its first ready day, and the day after the "use by" of `in_words`."""
    first, over = whole_days(fruit.days_to_ripe[1] if fruit.days_to_ripe else 0), fruit.days_to_overripe
    if over is None:
        return first, None
    return first, max(whole_days(over[1]), first + 1) if over[2] else 0


def summary(ages: Sequence[Age], today: date) -> str:
    """Each crop's charts, as HTML."""
    parts = []
    for crop in dict.fromkeys(age.crop for age in ages if not age.error):
        own = [age for age in ages if age.crop == crop]
        counts, fruits = stage_counts(own), [fruit for age in own for fruit in age.fruits]
        colours = [stage_colour(stage, len(counts)) for stage in range(len(counts))]
        parts.append(charts.bars(f"{counted(len(fruits), 'fruit')} by stage: {crop}", counts, colours))
        if days := readiness_by_day(fruits):
            kept = "" if own[0].celsius is None else f", kept at {own[0].celsius:g} °C"
            note = "By each fruit's likely days, counted from today as the day of the photos."
            parts.append(charts.coming_days(f"Ready on each day{kept}", days, today, note))
        parts += [charts.remark(note) for note in dict.fromkeys(age.note for age in own if age.note)]
    return "".join(parts) + charts.not_counted(sum(bool(age.error) for age in ages), len(ages))


def age_report(ages: Sequence[Age], today: date) -> LotReport:
    dated = any(fruit.days_to_ripe for age in ages for fruit in age.fruits)
    columns = ["Fruit", "Stage", "Growth day", *["Forecast (80% range)"] * dated]
    photos = []
    for age in ages:
        rows = [
            (number, fruit.stage, whole_days(fruit.growth_day), in_words(fruit, today))[: len(columns)]
            for number, fruit in enumerate(age.fruits, 1)
        ]
        photos.append(LotPhoto(age.file, None if age.error else age.draw, rows, age.error or ""))
    return LotReport(summary(ages, today), columns, photos, LIMITS)
