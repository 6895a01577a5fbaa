"""Reading each photo's fruit, date and stage from its name, such as `07_B_2026-05-28_U.png`."""

import re
import unicodedata
from dataclasses import replace
from pathlib import Path

from ripeness.data.layouts import Entry, plain
from ripeness.data.temperatures import parse_celsius
from ripeness.errors import InputError
from ripeness.photos import SUFFIXES

EXAMPLE = "{fruit}_*_{date}_{stage}"
MOST_PARTS = 10
_TEXT = "[^/]+?"
_DATES = [rf"\d{{1,4}}{mark}(?:\d\d?|[a-z]{{3,9}}){mark}\d{{1,4}}" for mark in (r"\-", "_", r"\.", " ")]
PARTS = {
    "fruit": _TEXT,
    "date": rf"(?<!\d)(?:{'|'.join(_DATES)}|\d{{8}}|\d{{6}})(?!\d)",
    "day": r"(?<!\d)\d{1,4}(?:\.\d+)?(?!\d)",
    "stage": _TEXT,
    "celsius": _TEXT,
    "": "[^/]*?",
}


class NamePattern:
    """Parts in braces, `*` for anything, and `/` between folders. Each takes as little as it can."""

    def __init__(self, pattern: str) -> None:
        self.pattern = pattern
        text = _normal(pattern).replace("\\", "/").strip("/").replace("*", "{}")
        text = re.sub(rf"({'|'.join(map(re.escape, SUFFIXES))}|\.\{{\}})$", "", text, flags=re.IGNORECASE)
        pieces = re.split(r"\{([^{}]*)\}", text)
        between, self.parts = pieces[::2], [part.strip().casefold() for part in pieces[1::2]]
        named = [part for part in self.parts if part]
        if not named or not PARTS.keys() >= set(named) or re.search("[{}]", "".join(between)):
            known = ", ".join(f"{{{part}}}" for part in PARTS if part)
            raise InputError(f"A name pattern is made of {known} and *, such as {EXAMPLE}")
        if len(self.parts) > MOST_PARTS:
            raise InputError(f"A name pattern has at most {MOST_PARTS} parts.")
        if twice := [part for part in named if part != "fruit" and named.count(part) > 1]:
            raise InputError(f"The name pattern has {{{twice[0]}}} twice.")
        for first, gap, second in zip(self.parts, between[1:], self.parts[1:], strict=False):
            if not gap and {first, second}.isdisjoint({"date", "day"}):
                raise InputError(f"The name pattern needs a character between its parts, as in {EXAMPLE}")
        groups = [f"({PARTS[part]})" for part in self.parts]
        joined = "".join(re.escape(gap) + group for gap, group in zip(between, [*groups, ""], strict=True))
        self._expression, self._depth = re.compile(joined, re.IGNORECASE), text.count("/") + 1

    def read(self, photo: Path) -> dict[str, str] | None:
        """Its named parts, or None if it does not fit. Several {fruit} are joined."""
        found = self._expression.fullmatch(_normal("/".join(photo.with_suffix("").parts[-self._depth :])))
        if not found:
            return None
        read: dict[str, str] = {}
        for part, text in zip(self.parts, found.groups(), strict=True):
            read[part] = f"{read[part]}_{text}" if part in read else text
        return {part: text for part, text in read.items() if part}

    def label(self, entries: list[Entry]) -> tuple[list[Entry], list[str]]:
        """The entries that fit, with what their names say, and a note on the others."""
        fitting, others = [], []
        spellings: dict[str, str] = {}
        for entry in entries:
            if (read := self.read(entry.path)) is None:
                others.append(entry.path.name)
                continue
            stage = plain(read["stage"]) if "stage" in read else None
            fitting.append(
                replace(
                    entry,
                    label=spellings.setdefault(stage.casefold(), stage) if stage else entry.label,
                    fruit=read["fruit"].casefold() if "fruit" in read else None,
                    date=read.get("date"),
                    calendar_day=float(read["day"]) if "day" in read else None,
                    celsius=parse_celsius(read["celsius"], entry.path.name) if "celsius" in read else None,
                )
            )
        if not fitting:
            raise InputError(f"No photo's name fits the pattern {self.pattern}. One is {others[0]}.")
        note = f"Photos left out because their names do not fit the pattern: {len(others)}, such as "
        return fitting, [f"{note}{others[0]}."] if others else []


def _normal(name: str) -> str:
    return unicodedata.normalize("NFKC", name)
