"""Whether to accept a lot, from the apples that were sampled."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ripeness.apples.reports import GradeReport
from ripeness.errors import InputError
from ripeness.words import counted

ACCEPT, REJECT, SAMPLE_MORE = "accept", "reject", "sample more"
RISK = 0.05  # of accepting a lot that is over a tolerance, and of rejecting one that is under it
MOST_NAMED = 10
LARGEST_SAMPLE = 10_000
BASIS = (
    "The verdict takes the apples for a random sample, each seen once and graded rightly. "
    "Early rot can pass for a blemish. It is no official class."
)


@dataclass(frozen=True)
class Tolerance:
    """The largest share of a lot's fruit that a buyer takes with each fault."""

    defective: float = 0.1
    decayed: float = 0.01

    def __post_init__(self) -> None:
        if not all(0 < share < 1 for share in vars(self).values()):
            raise InputError("A tolerated share lies above 0 and below 100% (1). No sample can show none.")


@dataclass(frozen=True)
class Check:
    """One fault's count in the sample, against its tolerated share."""

    fault: str
    tolerated: float
    apples: int
    found: int
    fewest: int  # were every unsure apple without it
    most: int  # were every unsure apple with it

    @property
    def interval(self) -> tuple[float, float]:
        """The lot's share, whichever way the unsure apples fall."""
        return float(_bounds(self.fewest, self.apples)[0]), float(_bounds(self.most, self.apples)[1])

    @property
    def decision(self) -> str:
        low, high = self.interval
        return ACCEPT if high <= self.tolerated else REJECT if low > self.tolerated else SAMPLE_MORE

    @property
    def needed(self) -> int | None:
        """How many more apples would decide it at the share found, once none is unsure."""
        sizes = np.arange(self.apples, max(self.apples + 1, LARGEST_SAMPLE))
        low, high = _bounds(sizes * self.found / max(1, self.apples), sizes)
        decided = (high <= self.tolerated) | (low > self.tolerated)
        return int(decided.argmax()) if decided.any() else None

    def __str__(self) -> str:
        low, high = self.interval
        return (
            f"{self.found:,} {self.fault} ({self.found / max(1, self.apples):.1%}), so {low:.1%} to "
            f"{high:.1%} of the lot; {100 * self.tolerated:g}% is tolerated."
        )


@dataclass(frozen=True)
class LotVerdict:
    """What a lot's photos add up to. `str` gives it in words."""

    photos: int
    apples: int
    unsure: int
    unreadable: list[str]
    empty: list[str]  # photos in which no apple was found
    checks: list[Check]

    @property
    def decision(self) -> str:
        decisions = {check.decision for check in self.checks}
        return next(decision for decision in (REJECT, SAMPLE_MORE, ACCEPT) if decision in decisions)

    @property
    def counts(self) -> str:
        parts = f"{counted(self.photos, 'photo')}, {counted(self.apples, 'apple')}, {self.unsure:,} unsure."
        return parts + _named("Unreadable", self.unreadable) + _named("No apple found", self.empty)

    @property
    def reasons(self) -> list[str]:
        if not self.apples:
            return []
        return [*map(str, self.checks), *([self._advice()] if self.decision == SAMPLE_MORE else [])]

    def __str__(self) -> str:
        return "\n  ".join([f"{self.decision.capitalize()}: {self.counts}", *self.reasons])

    def _advice(self) -> str:
        needs = [math.inf if check.needed is None else check.needed for check in self.checks]
        over = [n for n, c in zip(needs, self.checks, strict=True) if c.found > c.tolerated * c.apples]
        more = min(over) if over else max(needs)  # one fault rejects, but it takes all to accept
        if more == math.inf:
            return "The lot is too near a tolerance for any likely sample to decide."
        if more:
            return f"At this rate, about {counted(int(more), 'more apple')} would decide."
        return "Checking the unsure apples may decide."


def lot_verdict(reports: Sequence[GradeReport], tolerance: Tolerance) -> LotVerdict:
    apples = [apple for report in reports for apple in report.apples]
    damage = [(bool(apple.defects), apple.unsure_of_damage) for apple in apples]
    decay = [(bool(apple.decayed), apple.unsure_of_decay) for apple in apples]
    return LotVerdict(
        len(reports),
        len(apples),
        sum(apple.unsure or apple.unsure_of_decay for apple in apples),
        [Path(report.file).name for report in reports if report.error],
        [Path(report.file).name for report in reports if not report.error and not report.apples],
        [_check("defective", tolerance.defective, damage), _check("decayed", tolerance.decayed, decay)],
    )


def _check(fault: str, tolerated: float, apples: list[tuple[bool, bool]]) -> Check:
    """Each apple is whether it has the fault, and whether that is unsure."""
    has, unsure = np.array(apples, bool).reshape(-1, 2).T
    return Check(fault, tolerated, len(apples), *(int(x.sum()) for x in (has, has & ~unsure, has | unsure)))


def _bounds(found: np.ndarray | int, sampled: np.ndarray | int) -> tuple[np.ndarray, np.ndarray]:
    """Clopper and Pearson's exact limits of a share, each one-sided."""
    from scipy.special import betaincinv

    low = np.where(found > 0, betaincinv(found, sampled - found + 1, RISK), 0)
    return low, np.where(found < sampled, betaincinv(found + 1, sampled - found, 1 - RISK), 1)


def _named(what: str, files: list[str]) -> str:
    more = f" and {len(files) - MOST_NAMED:,} more" if len(files) > MOST_NAMED else ""
    return f" {what}: {', '.join(files[:MOST_NAMED])}{more}." if files else ""
