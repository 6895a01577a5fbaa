"""Staged data sets: photos of one crop, labelled with ripeness stages that have an order."""

import logging
import os
import shlex
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from pathlib import Path

from ripeness.data import order
from ripeness.data.growth import with_growth_days
from ripeness.data.labelling import Labelling
from ripeness.data.splits import SPLITS
from ripeness.data.survey import Survey, survey_folders
from ripeness.errors import InputError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Item:
    """A photo with its stage, as an index into `StagedSet.stages`."""

    path: Path
    stage: int
    fruit: str | None = None  # shared by the photos of one fruit
    growth_day: float | None = None
    calendar_day: float | None = None
    mask: Path | None = None  # 255 the centred fruit, 128 others of its kind, 0 the rest
    celsius: float | None = None  # at which its fruit was kept


@dataclass(frozen=True)
class StagedSet:
    """One crop's photos, by split."""

    name: str
    stages: list[str]  # display names, least ripe first
    train: list[Item]  # has every stage
    val: list[Item]  # never empty
    test: list[Item]


def read_staged(
    folder: Path, stages: list[str] | None = None, labelling: Labelling | None = None
) -> StagedSet:
    """Read any layout that `survey_folders` does. `stages` gives their order, and may leave some out."""
    folder = folder.absolute()
    survey = survey_folders(folder, labelling=labelling)
    labels = stage_labels(survey, stages)
    entries = [entry for label in labels for entry in survey.entries if entry.label == label]
    # Growth days belong to one order of all the stages. Under another, they are worked out again.
    days = [day for label in labels if (day := order.mean_day(survey, label)) is not None]
    dated = len(labels) == len(survey.labels) and all(a < b for a, b in pairwise(days))
    entries = with_growth_days(entries if dated else [replace(e, growth_day=None) for e in entries], labels)

    @cache
    def masks(parent: Path) -> Path | None:
        """Masks mirror the photos, in `<folder>-masks` beside the data set or beside a folder inside it."""
        roots = [root for root in parent.parents if root.is_relative_to(folder) and root.name]
        mirrors = (root.with_name(f"{root.name}-masks") / parent.relative_to(root) for root in roots)
        return next((mirror for mirror in mirrors if mirror.is_dir()), None)

    splits: dict[str | None, list[Item]] = {split: [] for split in SPLITS}
    for entry in entries:
        mask = (mirror := masks(entry.path.parent)) and mirror / f"{entry.path.stem}.png"
        mask = mask if mask and os.path.lexists(mask) else None
        known = entry.fruit, entry.growth_day, entry.calendar_day, mask, entry.celsius
        splits[entry.split].append(Item(entry.path, labels.index(str(entry.label)), *known))
    train, val, test = splits.values()
    names = order.stated_names(labels, stages)
    log.info(f"{folder.name}: {len(train)} training photos. Stages, least ripe first: {', '.join(names)}.")
    if not dated and any(entry.growth_day is not None for entry in survey.entries):
        log.info("The stated growth days do not fit these stages, so days come from the dates or the photos.")
    return StagedSet(folder.name, names, train, val or train, test)


def stage_labels(survey: Survey, stages: list[str] | None) -> list[str]:
    """The survey's labels to train on, least ripe first."""
    labels = order.stated_order(survey.labels, stages) if stages else order.known_order(survey)
    if len(labels or survey.labels) < 2:
        raise InputError("A slider needs photos of at least two stages, in a folder for each.")
    if labels is None:
        guess = ",".join(order.names_of(order.order_by_colour(survey)))
        raise InputError(
            f"The stages' names do not give their order. By colour it may be: --stages {shlex.quote(guess)}",
            on_page=f"The stages' names do not give their order. Type it under Stage order, such as {guess}",
        )
    trained = {entry.label for entry in survey.entries if entry.split == "train"}
    if untrained := [label for label in labels if label not in trained]:
        raise InputError(f"The stage '{untrained[0]}' has no training photos. Is it spelled two ways?")
    return labels
