"""The growth-day axis: 0 to 56, shared evenly by a crop's stages."""

import math

import numpy as np

from ripeness.errors import InputError

LAST_DAY = 56
FILMSTRIP = (0, 5, 14, 20, 28, 35, 42, 56)  # the days of the paper's Figure 3
# Where a method moves the whole skin together, a blend of two frames this close is the day between.
KEY_DAYS = range(0, LAST_DAY + 1, 4)


def stage_of(day: float, stages: int) -> int:
    return min(stages - 1, int(day * stages / LAST_DAY))


def middle_day(stage: int, stages: int) -> float:
    return LAST_DAY * (stage + 0.5) / stages


def check_day(day: float) -> float:
    if not 0 <= day <= LAST_DAY:
        raise InputError(f"Day {day:g} is outside 0 to {LAST_DAY}.")
    return float(day)


def parse_days(texts: list[str]) -> list[float]:
    """Days such as "42" or "10.5", and ranges of whole days such as "0:56"."""
    days: list[float] = []
    for text in texts:
        try:
            ends = [float(part) for part in text.split(":", 1)]
        except ValueError:
            raise InputError(f"'{text}' is not a day. Write 42, 10.5 or a range such as 0:56.") from None
        ends = [check_day(end) for end in ends]
        found = range(math.ceil(min(ends)), math.floor(max(ends)) + 1) if len(ends) == 2 else ends
        if not found:
            raise InputError(f"There is no whole day in '{text}'.")
        days += found
    return list(dict.fromkeys(days))


def day_label(day: float) -> str:
    """As in file names: 05, 42, 07.5."""
    whole, _, fraction = np.format_float_positional(abs(day), trim="-").partition(".")
    return whole.zfill(2) + (f".{fraction}" if fraction else "")


def infer_days(features: np.ndarray, stages: np.ndarray, count: int) -> np.ndarray:
    """Spread each stage's photos evenly over its days, in the order of a fitted ripeness score."""
    scaled = (features - features.mean(0)) / (features.std(0) + 1e-6)
    ridge = scaled.T @ scaled + 0.02 * len(scaled) * np.eye(scaled.shape[1])
    score = scaled @ np.linalg.solve(ridge, scaled.T @ (stages - stages.mean()))
    days = np.zeros(len(stages))
    for stage in range(count):
        own = stages == stage
        days[own] = LAST_DAY / count * (stage + (score[own].argsort().argsort() + 0.5) / max(1, own.sum()))
    return days
