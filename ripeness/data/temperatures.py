"""Storage temperatures, as people write them."""

import re
import unicodedata

from ripeness.errors import InputError

AMBIENT = 20.0
COLDEST, WARMEST = -5, 45
_ROOM = r"t?am|t?amb(ient)?|rt|room( temp(erature)?)?"


def states_temperature(text: str) -> bool:
    """Whether a storage's name is a temperature beyond doubt. `3` may be a room and `T1` a treatment."""
    return bool(re.fullmatch(rf"{_ROOM}|t\d\d|-?[\d.,]+ ?°? ?c|-?[\d.,]+ ?° ?f", _typed(text)))


def parse_celsius(text: str, where: str, fahrenheit: bool = False) -> float:
    """`10`, `10 °C`, `50 °F`, `T10` or `ambient`. `fahrenheit` is the unit of a bare number."""
    if re.fullmatch(_ROOM, _typed(text)):
        return AMBIENT
    if found := re.fullmatch(r"t?([+-]?\d+(?:[.,]\d+)?) ?°? ?([cf]?)", _typed(text)):
        degrees = float(found[1].replace(",", "."))
        if found[2] == "f" or (fahrenheit and not found[2]):
            degrees = round((degrees - 32) / 1.8, 1)
        if COLDEST <= degrees <= WARMEST:
            return degrees
    raise InputError(
        f"{where}: the temperature is '{text}', but must be {COLDEST} to {WARMEST} °C, or ambient."
    )


def _typed(text: str) -> str:
    signs = text.replace("º", "°").replace("\N{MINUS SIGN}", "-")
    return unicodedata.normalize("NFKC", signs).strip().casefold()
