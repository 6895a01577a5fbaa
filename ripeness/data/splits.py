"""The splits: their names, and making a validation split that shares no fruit with training."""

from __future__ import annotations

import hashlib
import os
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ripeness.errors import InputError

if TYPE_CHECKING:
    from ripeness.data.layouts import Entry

SPLITS = ("train", "val", "test")
HELD_OUT = SPLITS[1:]
_NAME = r"(train|val|test)(?:ing|id|idation)?"
SHARE = 0.1
FEWEST_GROUPS = 5  # a guess that leaves fewer is more likely to have found sessions than fruits


def split_of(folder: str, ending: bool = False) -> str | None:
    """The split that a folder is named after: `Validation set`, or with `ending` also `apples_val2017`."""
    pattern = rf"(?:^|[ _-]){_NAME}\d*$" if ending else rf"^\s*{_NAME}(?:[\s_-]*(?:set|data|images))?\s*$"
    found = re.search(pattern, folder.casefold())
    return found[1] if found else None


def split_of_folders(parts: Sequence[str]) -> str | None:
    """That of the innermost folder that ends in one."""
    return next(filter(None, (split_of(part, ending=True) for part in reversed(parts))), None)


def split_in(name: str) -> str | None:
    """The one split among the words of a file's name: `instances_val2017`, `test_annotations.coco`."""
    found = set(re.findall(rf"(?<![a-z]){_NAME}(?![a-z])", name.casefold()))
    return found.pop() if len(found) == 1 else None


def check_split(split: str, allowed: tuple[str, ...] = HELD_OUT) -> None:
    if split not in allowed:
        raise InputError(f"The split is {' or '.join(allowed)}.")


def photos_of(data: Any, split: str, allowed: tuple[str, ...] = HELD_OUT) -> list[Any]:
    """The items of a staged or boxed set in the split that a user asked for."""
    check_split(split, allowed)
    if not (items := getattr(data, split)):
        raise InputError(f"{data.name} has no {split} photos.")
    return items


def shuffled(items: list[Any], rng: np.random.Generator) -> list[Any]:
    return [items[index] for index in rng.permutation(len(items))]


def hold_out(entries: list[Entry], pictures: Mapping[Path, int]) -> set[Path]:
    """About a tenth of each label, in whole fruits. The same photos always give the same choice."""
    from scipy.cluster.hierarchy import DisjointSet  # slow to import, and the app's start needs none of it

    families = DisjointSet()
    keys = fruit_keys(entries)
    for entry, key in zip(entries, keys, strict=True):
        families.add(key)
        families.add(pictures[entry.path])
        families.merge(key, pictures[entry.path])
    groups: dict[object, list[Entry]] = defaultdict(list)
    for entry, key in zip(entries, keys, strict=True):
        groups[families[key]].append(entry)

    totals = Counter(entry.label for entry in entries)
    taken: Counter[str | None] = Counter()
    chosen: set[Path] = set()
    for group in sorted(groups.values(), key=lambda g: hashlib.sha256(os.fsencode(g[0].path.name)).digest()):
        counts = Counter(entry.label for entry in group)
        wanted = any(taken[label] < SHARE * totals[label] for label in counts)
        if wanted and all(taken[label] + count <= totals[label] / 2 for label, count in counts.items()):
            taken += counts
            chosen.update(entry.path for entry in group)
    return chosen


def fruit_keys(entries: list[Entry]) -> list[str]:
    """What the photos of one fruit share: a stated fruit, or else a folder or the start of a name."""
    names = [_series(entry.path.stem) for entry in entries]
    folders = [entry.group or name for entry, name in zip(entries, names, strict=True)]
    guesses = next((keys for keys in (folders, names) if len(set(keys)) >= FEWEST_GROUPS), None)
    keys = guesses or [str(entry.path) for entry in entries]
    return [entry.fruit or key for entry, key in zip(entries, keys, strict=True)]


def _series(stem: str) -> str:
    """`day3_fruit12` and `fruit12_b` give `fruit12`; `007_d02` gives `007`; `IMG_1003_4` gives `img_1003`."""
    stem = stem.casefold()
    found = re.search(r"(fruit|sample|specimen)[ _-]?\d+", stem)
    found = found or re.match(r"\D*\d{8}[_-]\d{6}", stem)  # a phone's date and time are one number
    found = found or re.match(r"\D*\d+", re.sub(r"(?<![a-z])(day|d)[ _-]?\d+[ _-]*", "", stem))
    return found[0] if found else stem
