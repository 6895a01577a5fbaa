"""Dates for the fruit on show. The browser gets them for every growth day, so that it scrubs by itself."""

from datetime import date, timedelta
from typing import Any

from pages.server import access
from pages.server.errors import plain_errors
from pages.shared.tables import note
from ripeness.data.temperatures import parse_celsius
from ripeness.days import LAST_DAY
from ripeness.errors import InputError
from ripeness.ripening.calendar import Calendar, in_words, no_calendar, whole_days
from ripeness.ripening.methods.registry import crop_of
from ripeness.ripening.options import Crop

MOST_FRUITS = 1000  # more than are ever found in one photo


def calendar_at(crop: Crop, typed: str | None) -> tuple[Calendar, float | None]:
    """The crop's calendar and the temperature to ask it at. The InputError says why there are no dates."""
    if not crop.calendar:
        raise InputError(no_calendar(crop.crop))
    if not crop.calendar.limits:
        return crop.calendar, None
    if not (typed and typed.strip()):
        low, high = crop.calendar.limits
        raise InputError(f"Give a storage temperature, {low:g} to {high:g} °C, to see when each is ready.")
    crop.calendar.check(celsius := parse_celsius(typed, "Storage"))
    return crop.calendar, celsius


@plain_errors()
def forecast(shown: dict[str, Any] | None, typed: str | None) -> tuple[dict[str, Any] | None, str]:
    """Each fruit's forecast in words and the slider's dates, and a note on how far to trust them."""
    from ripeness.ripening.ages import FruitAge

    if not shown:
        return None, ""
    answer, today = {"question": shown["question"]}, date.fromisoformat(shown["today"])
    try:
        calendar, celsius = calendar_at(crop_of(access.crop_folder(shown["crop"], access.crops())), typed)
    except InputError as error:
        return answer, note(error.on_page)
    days = shown["fruits"][:MOST_FRUITS]
    fruits = [FruitAge((0, 0, 0, 0), day, "", *calendar.forecast(day, celsius)) for day in days]
    ahead = [whole_days(calendar.days_between(shown["own"], day, celsius)) for day in range(LAST_DAY + 1)]
    answer["fruits"] = [in_words(fruit, today) for fruit in fruits]
    answer["slider"] = [f"{day:%a} {day.day} {day:%b}" for day in (today + timedelta(n) for n in ahead)]
    kept = " They are for fruit stored as the training fruit was." if celsius is None else ""
    return answer, note(f"Dates count from today, with an 80% range in brackets.{kept} {calendar.summary()}")
