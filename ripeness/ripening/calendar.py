"""From growth days to calendar days, at a storage temperature. `calendar_fit` makes the tables."""

import math
from datetime import date, timedelta
from typing import Annotated, Protocol

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat, model_validator

from ripeness.days import LAST_DAY
from ripeness.errors import InputError

KNOTS = np.arange(0.0, LAST_DAY + 1, 2)  # the growth days that the tables have rows for
Range = tuple[float, float, float]  # low, likely, high: eight fruits in ten lie between the ends
Days = Annotated[float, Field(ge=0, le=3650)]
Table = Annotated[list[tuple[Days, Days, Days]], Field(min_length=len(KNOTS), max_length=len(KNOTS))]


class Score(BaseModel):
    """How a forecast did on photos taken before the event, of fruit that it was not fitted to."""

    mean_error: float  # in days
    coverage: float  # the share of true values within the 80% range
    photos: int


class Storage(BaseModel):
    """How fruit ripened at one temperature."""

    celsius: FiniteFloat | None = None  # None if the photos state none
    elapsed: Annotated[list[Days], Field(min_length=len(KNOTS), max_length=len(KNOTS))]  # since growth day 0
    to_ripe: Table
    to_overripe: Table | None = None


class Calendar(BaseModel):
    """A crop's forecast, fitted to dated photos of the same fruits."""

    storages: list[Storage] = Field(min_length=1)  # coldest first
    ripe_from: FiniteFloat  # the growth day at which the ripe stage begins
    overripe_from: FiniteFloat | None = None
    stages: list[str] = Field(default=[], max_length=2)  # the names of those two stages
    ripe_score: Score | None = None
    overripe_score: Score | None = None

    @model_validator(mode="after")
    def _ordered(self) -> "Calendar":
        stated = self.temperatures
        if len(self.storages) > 1 and (len(stated) < len(self.storages) or stated != sorted(set(stated))):
            raise ValueError("storages need rising temperatures")
        return self

    @property
    def temperatures(self) -> list[float]:
        """Those that were measured. With none, the calendar holds for storage like the training fruit's."""
        return [storage.celsius for storage in self.storages if storage.celsius is not None]

    @property
    def limits(self) -> tuple[float, float] | None:
        """The temperatures that it answers for. One storage shows no trend, so it reaches less far."""
        stated = self.temperatures
        reach = 3 if len(stated) > 1 else 2
        return (stated[0] - reach, stated[-1] + reach) if stated else None

    def answers(self, celsius: float | None) -> bool:
        if not self.limits:
            return celsius is None
        return celsius is not None and self.limits[0] <= celsius <= self.limits[1]

    def check(self, celsius: float | None) -> None:
        if self.answers(celsius):
            return
        if not self.limits:
            raise InputError(
                "This crop's dated photos state no temperature. Give none, and its forecast is for "
                "fruit stored as they were."
            )
        measured = " and ".join(f"{each:g}" for each in self.temperatures)
        raise InputError(
            f"This crop's calendar was measured at {measured} °C. "
            f"Give a temperature from {self.limits[0]:g} to {self.limits[1]:g} °C."
        )

    def forecast(self, growth_day: float, celsius: float | None) -> tuple[Range, Range | None]:
        """The days until ripe and until overripe, 0 once past. None if the crop was not seen to get there."""
        ripe = self._until(growth_day, self.ripe_from, [each.to_ripe for each in self.storages], celsius)
        tables = [each.to_overripe for each in self.storages if each.to_overripe]
        if self.overripe_from is None or len(tables) < len(self.storages):
            return _rounded(ripe), None
        overripe = self._until(growth_day, self.overripe_from, tables, celsius)
        return _rounded(ripe), _rounded(np.maximum(ripe, overripe))

    def days_between(self, first: float, second: float, celsius: float | None) -> float:
        """The likely calendar days from one growth day to another, negative if that is an earlier one."""
        elapsed = self._at(celsius, [each.elapsed for each in self.storages])
        clock = np.interp([first, second], KNOTS, elapsed) - np.interp(first, KNOTS, elapsed)
        if second <= first:
            return float(clock[1])
        # The way ahead passes through the forecast's own dates, so that the two never disagree.
        marks = [(first, 0.0)]
        for day, days in zip(
            (self.ripe_from, self.overripe_from), self.forecast(first, celsius), strict=True
        ):
            if days and day and day > first:
                marks.append((day, days[1]))
        usual, own = np.interp([day for day, _ in marks], KNOTS, elapsed), [days for _, days in marks]
        wanted = np.interp(second, KNOTS, elapsed)
        return float(np.interp(wanted, usual, own) + max(0, wanted - usual[-1]))

    def summary(self) -> str:
        """Which stages it forecasts, and its measured error."""
        scores = {"ripe": self.ripe_score, "overripe": self.overripe_score}
        errors = [f"{score.mean_error:.1f} days until {event}" for event, score in scores.items() if score]
        named = [
            f"{event} means '{stage}'"
            for event, stage in zip(scores, self.stages, strict=False)
            if stage != event
        ]
        meaning = f"Here {' and '.join(named)}. " if named else ""
        if not errors:
            return f"{meaning}Too few fruits were held out to measure this forecast's error."
        return f"{meaning}On held-out fruit, the mean error was {' and '.join(errors)}."

    def _until(self, growth_day: float, event: float, tables: list, celsius: float | None) -> np.ndarray:
        days = np.array([np.interp(growth_day, KNOTS, column) for column in self._at(celsius, tables).T])
        return np.sort(days) * (growth_day < event)

    def _at(self, celsius: float | None, tables: list) -> np.ndarray:
        """Each degree speeds ripening by a like factor, so it is the logarithm that is interpolated."""
        self.check(celsius)
        if len(tables) == 1 or celsius is None:
            return np.array(tables[0])
        warm = int(np.clip(np.searchsorted(self.temperatures, celsius), 1, len(tables) - 1))
        low, high = self.temperatures[warm - 1 : warm + 1]
        share = float(np.clip((celsius - low) / (high - low), -0.5, 1.5))  # close storages show a poor trend
        return np.expm1((1 - share) * np.log1p(tables[warm - 1]) + share * np.log1p(tables[warm])).clip(0)


class Forecast(Protocol):
    @property
    def days_to_ripe(self) -> Range | None: ...
    @property
    def days_to_overripe(self) -> Range | None: ...


def no_calendar(crop: str) -> str:
    return f"There is no calendar for {crop}. It takes dated photos of the same fruits as they ripen."


def whole_days(days: float) -> int:
    return math.floor(days + 0.5)


def in_words(fruit: Forecast, today: date | None = None) -> str:
    """Such as "Ready on Thursday (Wednesday to Friday); use by Monday". Empty without a forecast."""
    ripe, overripe, start = fruit.days_to_ripe, fruit.days_to_overripe, today or date.today()
    if ripe is None:
        return ""
    if overripe and not overripe[2]:
        return "Overripe"
    low, likely, high = (_day_name(start, whole_days(days)) for days in ripe)
    ready = f"Ready {likely}" if likely in ("today", "tomorrow") else f"Ready on {likely}"
    ready = "Ready now" if not ripe[2] else ready if low == high else f"{ready} ({low} to {high})"
    if overripe is None:
        return ready
    last_good = max(whole_days(overripe[1]) - 1, whole_days(ripe[1]))
    return f"{ready}; use by {_day_name(start, last_good)}" if last_good else f"{ready}; use today"


def _day_name(today: date, days: int) -> str:
    """From a week on, a weekday alone could mean two dates."""
    day = today + timedelta(days)
    return (
        ("today", "tomorrow")[days]
        if days < 2
        else f"{day:%A}"
        if days < 7
        else f"{day:%A} {day.day} {day:%B}"
    )


def _rounded(days: np.ndarray) -> Range:
    low, likely, high = days.round(1).tolist()
    return low, likely, high
