"""When each photo was taken, and so how many days its fruit had been kept."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime
from pathlib import Path

from PIL import ExifTags, Image

from ripeness.data.layouts import Entry
from ripeness.errors import InputError
from ripeness.words import counted

ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
YEARS = range(1990, 2100)
_CLEAR = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y")
_FORMATS = {"dmy": ("%d %m %Y", "%d %m %y"), "mdy": ("%m %d %Y", "%m %d %y"), "ymd": ("%y %m %d",)}


def parse_dates(texts: Iterable[str], order: str | None = None) -> dict[str, date]:
    """A set's dates are read together, since one 28/05 settles the order of them all."""
    texts = list(dict.fromkeys(texts))
    readings = {each: {text: _parse(text, each) for text in texts} for each in ([order] if order else ORDERS)}
    for text in texts:
        if not any(reading[text] for reading in readings.values()):
            stated = f" with the {ORDERS[order]}" if order else ""
            raise InputError(f"'{text}' is not a date{stated}. Write dates like 2026-05-28.")
    whole = {each: reading for each, reading in readings.items() if all(reading.values())}
    if not whole:
        raise InputError("Some dates have the day first and some the month. Write them all like 2026-05-28.")
    for text in texts:
        if len(meanings := {reading[text]: each for each, reading in whole.items()}) > 1:
            said = (
                f"The date '{text}' may be {' or '.join(f'{day:%d %B %Y}'.lstrip('0') for day in meanings)}."
            )
            raise InputError(
                f"{said} Say which with --date-order {' or '.join(meanings.values())}.",
                on_page=f"{said} Say which under Date order.",
            )
    return {text: day for text, day in next(iter(whole.values())).items() if day}


def _parse(text: str, order: str) -> date | None:
    text = re.sub(r"[ T,]+\d\d?:\d\d.*", "", unicodedata.normalize("NFKC", text).strip())  # less any time
    cuts = [" ".join(re.findall(r"\d+|[a-z]{3,}", text.casefold()))]
    if re.fullmatch(r"\d{6}|\d{8}", text):
        cuts = [f"{text[:-4]} {text[-4:-2]} {text[-2:]}", f"{text[:2]} {text[2:4]} {text[4:]}"]
    for cut in cuts:
        for form in (*_FORMATS[order], *_CLEAR):
            with suppress(ValueError):
                if (day := datetime.strptime(cut, form).date()).year in YEARS:
                    return day
    return None


def taken_on(photo: Path) -> date | None:
    """By the camera's clock. EXIF's plain DateTime is not it: an editor sets that on saving."""
    with suppress(OSError, ValueError, SyntaxError), Image.open(photo) as image:
        taken = image.getexif().get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal)
        return _parse(str(taken), "ymd")
    return None


def with_calendar_days(entries: list[Entry], order: str | None = None) -> tuple[list[Entry], list[str]]:
    """Count the days of each fruit that states none, from its dates or else from its photos' EXIF."""
    fruits = defaultdict(list)
    for entry in entries:
        if entry.fruit:
            fruits[entry.fruit].append(entry)
    uncounted = [own for own in fruits.values() if all(entry.calendar_day is None for entry in own)]
    written = parse_dates((entry.date for own in uncounted for entry in own if entry.date), order)
    days: dict[Path, float] = {}
    by_camera = 0
    for own in uncounted:
        stated = {entry.path: written[entry.date] for entry in own if entry.date}
        dates = stated or {entry.path: day for entry in own if (day := taken_on(entry.path))}
        if len(set(dates.values())) > 1:
            first = min(dates.values())
            days |= {path: float((day - first).days) for path, day in dates.items()}
            by_camera += 0 if stated else len(dates)
    notes = []
    if days:
        series = len({entry.fruit for entry in entries if entry.path in days})
        notes.append(f"Dated series: {counted(series, 'fruit')}, over up to {max(days.values()):g} days.")
    if by_camera:
        notes.append(f"Photos dated by their EXIF: {by_camera}.")
    if not fruits and any(entry.date for entry in entries):
        notes.append("The dates are not used, because nothing says which fruit each photo shows.")
    return [replace(e, calendar_day=days[e.path]) if e.path in days else e for e in entries], notes
