"""Class data sets: a folder of photos for each class."""

from dataclasses import dataclass
from pathlib import Path

from ripeness.data.survey import survey_folders


@dataclass(frozen=True)
class ClassSet:
    classes: list[str]
    train: list[tuple[Path, str]]  # each photo with its class
    val: list[tuple[Path, str]]
    test: list[tuple[Path, str]]


def read_classes(folder: Path) -> ClassSet:
    survey = survey_folders(folder)
    splits = (
        [(entry.path, str(entry.label)) for entry in survey.entries if entry.split == split]
        for split in ("train", "val", "test")
    )
    return ClassSet(survey.labels, *splits)
