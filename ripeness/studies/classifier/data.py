"""The photos of a classifier study: its three splits, and the folder that its generators get."""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ripeness.balance.sheet import is_synthetic
from ripeness.balance.spans import stage_order
from ripeness.data import splits
from ripeness.data.staged import Item, StagedSet, read_staged
from ripeness.data.survey import survey_folders
from ripeness.errors import InputError
from ripeness.ripening.options import Crop

LOGGED = 4  # validation photos a stage, for the scores in a generator's log. No weight depends on them


@dataclass(frozen=True)
class StudySet:
    staged: StagedSet  # real photos only, with every stage in every split
    test_fruits: list[str]
    own_splits: bool  # false if validation or test photos had to be taken from training


def read_study_set(folder: Path, stages: list[str] | None, crop: Crop | None) -> StudySet:
    survey = survey_folders(folder)
    staged = read_staged(folder, stage_order(survey, stages, crop) if crop else stages)
    real = {entry.path: entry for entry in survey.entries if not is_synthetic(entry)}
    train, val, test = ([i for i in getattr(staged, split) if i.path in real] for split in splits.SPLITS)
    if not test:
        held = splits.hold_out([real[item.path] for item in train], survey.screening.pictures)
        train, test = ([item for item in train if (item.path in held) == wanted] for wanted in (False, True))
    trained = {item.path for item in train}
    val = [item for item in val if item.path not in trained]
    for split, items in [("training", train), ("validation", val), ("test", test)]:
        if lacking := sorted(set(range(len(staged.stages))) - {item.stage for item in items}):
            stage = staged.stages[lacking[0]]
            raise InputError(f"A study needs real {split} photos of '{stage}'. Add more fruits.")
    fruits = splits.fruit_keys([real[item.path] for item in test])
    own_splits = {"val", "test"} <= {entry.split for entry in survey.found}
    return StudySet(replace(staged, train=train, val=val, test=test), fruits, own_splits)


def thinned(items: list[Item], keep: int) -> list[Item]:
    """All of the first stage, and `keep` random photos of each later one."""
    kept = []
    for stage in sorted({item.stage for item in items}):
        own = [item for item in items if item.stage == stage]
        order = np.random.default_rng(stage).permutation(len(own))
        kept += [own[index] for index in sorted(order[: keep if stage else None])]
    return kept


def write_for_generators(staged: StagedSet, folder: Path) -> None:
    """Stage folders alone: days and series are labels that the classifier's other rows do not get."""
    for stage, name in enumerate(staged.stages):
        for split, items, most in [("train", staged.train, None), ("val", staged.val, LOGGED)]:
            place = folder / split / f"{stage} {name.replace('/', '-')}"
            place.mkdir(parents=True, exist_ok=True)
            for number, item in enumerate([item for item in items if item.stage == stage][:most]):
                shutil.copyfile(item.path, place / f"{number}{item.path.suffix}")
