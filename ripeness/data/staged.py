"""Staged data sets: a folder of photos for each ripeness stage, in order."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path

from ripeness.errors import InputError
from ripeness.photos import photos_in


@dataclass(frozen=True)
class Item:
    path: Path
    stage: int
    fruit: str | None = None  # shared by the photos of one fruit
    growth_day: float | None = None
    calendar_day: float | None = None
    mask: Path | None = None  # 255 the centred fruit, 128 others of its kind, 0 the rest


@dataclass(frozen=True)
class StagedSet:
    name: str
    stages: list[str]  # display names, least ripe first
    train: list[Item]
    val: list[Item]
    test: list[Item]


def read_staged(folder: Path) -> StagedSet:
    """Read `<split>/<n>_<stage>/*`, with metadata.csv and the masks in `<folder>-masks` if present."""
    stages = sorted(path.name for path in (folder / "train").glob("*/"))
    if len(stages) < 2:
        raise InputError(f"{folder} needs a folder for each of at least two stages.")
    rows = {}
    if (folder / "metadata.csv").exists():
        with (folder / "metadata.csv").open(encoding="utf-8-sig") as file:
            rows = {row["file_name"]: row for row in csv.DictReader(file)}

    def item(path: Path, stage: int) -> Item:
        name = path.relative_to(folder)
        row = rows.get(name.as_posix(), {})
        mask = folder.with_name(f"{folder.name}-masks") / name.with_suffix(".png")
        days = [float(row[key]) if row.get(key) else None for key in ("growth_day", "calendar_day")]
        return Item(path, stage, row.get("fruit"), days[0], days[1], mask if mask.exists() else None)

    splits = [
        [
            item(path, number)
            for number, stage in enumerate(stages)
            for path in photos_in(folder / split / stage)
        ]
        for split in ("train", "val", "test")
    ]
    return StagedSet(
        folder.name, [re.sub(r"^\d+_", "", stage).replace("_", " ") for stage in stages], *splits
    )
