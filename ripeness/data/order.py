"""The order of a crop's stages. Alphabetical is usually wrong, and a wrong order ripens backwards."""

import re
import unicodedata
from collections import defaultdict
from statistics import fmean

import numpy as np

from ripeness.data.layouts import plain
from ripeness.data.survey import Survey
from ripeness.errors import InputError

# From least to most ripe. Names in one group say nothing about their order among themselves.
_WORDS = (
    "immature young early",
    "green unripe raw verde vert",
    "maturegreen underripe",
    "breaker breaking white whiteripe greenyellow yellowgreen",
    "turning yellow half halfripe halfripened semiripe semired partlyripe partiallyripe ripening mid pinton",
    "pink orange",
    "lightred nearlyripe almostripe ripefirm firmripe",
    "ripe red mature ripened fullred fullyred fullyripe fullyripened maduro rojo rouge mur",
    "ripesoft softripe darkred",
    "overripe overmature soft softened purple brown late sobremaduro",
    "black rotten spoiled spoilt decayed dry dried seco",
)
RANKS = {word: rank for rank, words in enumerate(_WORDS) for word in words.split()}


def display_name(label: str) -> str:
    """`0 green` is shown as `green`."""
    return re.sub(r"^\d+[\s.)-]+(?=[^\W\d]{3})(?!days?\b|weeks?\b)", "", label)


def names_of(labels: list[str]) -> list[str]:
    names = [display_name(label) for label in labels]
    return names if len({name.casefold() for name in names}) == len(names) else labels


def stated_order(labels: list[str], stages: list[str]) -> list[str]:
    """The labels that the user's names stand for. Stages that go unnamed are left out."""
    spellings = zip(names_of(labels) + labels, labels * 2, strict=True)
    known = {_typed(name): label for name, label in spellings}
    stages = [stage if _typed(stage) in known else stage.partition("=")[0].strip() for stage in stages]
    for stage in stages:
        if _typed(stage) not in known:
            raise InputError(f"There is no stage '{stage}'. The stages are: {', '.join(names_of(labels))}.")
    order = [known[_typed(stage)] for stage in stages]
    if len(set(order)) < len(order):
        raise InputError("The stage order names one stage twice.")
    return order


def stated_names(labels: list[str], stages: list[str] | None) -> list[str]:
    """The names of labels that are in their `stated_order`. The stage `U=unripe` gives U a name."""
    names = names_of(labels)
    for index, stage in enumerate(stages or []):
        if _typed(stage) not in (_typed(labels[index]), _typed(names[index])):
            names[index] = stage.partition("=")[2].strip() or names[index]
    if len({name.casefold() for name in names}) < len(names):
        raise InputError("Two stages have the same name.")
    return names


def mean_day(survey: Survey, label: str) -> float | None:
    """Of the growth days that are stated for a label's photos."""
    days = [e.growth_day for e in survey.entries if e.label == label and e.growth_day is not None]
    return fmean(days) if days else None


def known_order(survey: Survey) -> list[str] | None:
    """The order that metadata's growth days, the labels' numbers, ripeness words or dates settle."""
    labels = survey.labels
    numbers = [re.search(r"\d+(\.\d+)?", label) for label in labels]
    candidates: list[list[float | None]] = [
        [mean_day(survey, label) for label in labels],
        [float(found[0]) if found else None for found in numbers],
        [RANKS.get(re.sub("[^a-z]", "", unicodedata.normalize("NFD", label.casefold()))) for label in labels],
    ]
    for keys in candidates:
        if None not in keys and len(set(keys)) == len(keys):
            return [label for _, label in sorted(zip(keys, labels, strict=True))]
    return _order_by_date(survey)


def _order_by_date(survey: Survey) -> list[str] | None:
    """The one order in which most dated fruits pass through the stages, if there is one."""
    days: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for entry in survey.entries:
        if entry.fruit and entry.calendar_day is not None:
            days[entry.fruit][str(entry.label)].append(entry.calendar_day)

    def precedes(first: str, second: str) -> bool:
        both = (own for own in days.values() if first in own and second in own)
        return sum(np.sign(fmean(own[second]) - fmean(own[first])) for own in both) > 0

    left, found = list(survey.labels), []
    while left and days:
        earliest = [label for label in left if not any(precedes(other, label) for other in left)]
        if len(earliest) != 1:
            return None
        found += earliest
        left.remove(earliest[0])
    return found or None


def order_by_colour(survey: Survey) -> list[str]:
    """A guess: the greenest stage first, then the rest as their green light fades, from yellow to black."""
    colours = {}
    for label in survey.labels:
        thumbnails = [survey.screening.thumbnails[e.path] for e in survey.entries if e.label == label]
        colours[label] = np.mean(thumbnails, axis=0)[2:-2, 2:-2].mean((0, 1))
    first = max(colours, key=lambda label: colours[label][1] - colours[label][0])
    return sorted(colours, key=lambda label: (label != first, -colours[label][1]))


def _typed(name: str) -> str:
    return plain(name.replace(",", " ")).casefold()
