"""One fruit by every method: all that a browser needs to show any day by itself."""

import time
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from pages.shared.course import course
from ripeness.data.series import Series
from ripeness.days import LAST_DAY, middle_day
from ripeness.photos import open_photo
from ripeness.ripening.crops import Sight
from ripeness.ripening.methods.registry import METHODS
from ripeness.ripening.networks import load_networks
from ripeness.ripening.ripener import Ripening
from ripeness.urls import data_url

SIDE = 384


@lru_cache(maxsize=8)
def close_up(photo: Sight, crop: Path, insist: bool, seed: int, _saved: tuple) -> Ripening:
    return Ripening(photo, crop, insist=insist, seed=seed).close_up(SIDE)


def scene(fruit: Ripening, weights: dict[str, Path], series: Series | None) -> dict[str, Any]:
    """`weights` holds each method that this crop has. A slow method's stages are asked for later."""
    count = len(fruit.config.stages)
    panels = []
    for method, entry in METHODS.items():
        panel: dict[str, Any] = {"method": method, "name": entry.label, "steps": entry.steps}
        if method in weights and entry.slow:
            panel["frames"] = [None] * count
        elif method in weights:
            own = fruit.by(load_networks(weights[method], method))
            if entry.steps:
                panel |= _timed(own, [middle_day(stage, count) for stage in range(count)])
            else:
                panel |= {"course": course(own)[0], "ms": _timed(own, [LAST_DAY])["ms"], "frames": []}
        panels.append(panel)
    if series:
        photos = [series.source, *series.later]
        frames = [data_url(np.asarray(open_photo(item.path, SIDE))) for item in photos]
        dates = {"days": [i.growth_day for i in photos], "calendar": [i.calendar_day for i in photos]}
        panels.append({"method": "real", "name": "What really happened", "frames": frames, **dates})
    else:
        panels.append({"method": "photo", "name": "Original", "frames": [data_url(fruit.working)]})
    return {"photo": data_url(fruit.working), "panels": panels, "stages": fruit.config.stages}


@lru_cache(maxsize=40)
def slow_frame(fruit: Ripening, weights: Path, stage: int, _saved: tuple) -> dict[str, Any]:
    return _timed(fruit.by(load_networks(weights)), [middle_day(stage, len(fruit.config.stages))])


def _timed(fruit: Ripening, days: Sequence[float]) -> dict[str, Any]:
    """The frames, and the time for the last one alone."""
    frames = list(fruit.arrays(days[:-1]))
    began = time.perf_counter()
    frames += fruit.arrays(days[-1:])
    return {"ms": 1000 * (time.perf_counter() - began), "frames": list(map(data_url, frames))}


def saved_at(*weights: Path) -> tuple:
    """Part of each cache's key: a run's checkpoint changes while it trains."""
    return tuple((folder / "config.json").stat().st_mtime_ns for folder in weights)
