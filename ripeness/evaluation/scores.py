"""Gathering scores for a report."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

Scores = dict[str, Any]


def by_source(photos: list[Path], score: Callable[[list[int]], Any]) -> Scores:
    sources: dict[str, list[int]] = {"all": list(range(len(photos)))}
    for number, photo in enumerate(photos):
        if "_" in photo.name:
            sources.setdefault(photo.name.split("_")[0], []).append(number)
    return {source: score(chosen) for source, chosen in sources.items()}


def mean(values: Sequence[Any] | np.ndarray) -> float | None:
    return float(np.mean(values)) if len(values) else None


def rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: rounded(item) for key, item in value.items()}
    return round(value, 4) if isinstance(value, float) else value
