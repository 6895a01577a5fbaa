"""A split's crops, described once and kept on disk."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ripeness.apples.cropping import WHOLE
from ripeness.apples.inspector import Inspector
from ripeness.apples.look.features import SIDE, view_of
from ripeness.apples.recipe.look_crops import crops_in
from ripeness.files import atomic


@dataclass(frozen=True)
class LookSet:
    """A row for each crop."""

    names: np.ndarray
    grades: np.ndarray
    pixels: np.ndarray
    patches: np.ndarray
    summaries: np.ndarray
    targets: np.ndarray
    outlined: np.ndarray  # whether its target is known
    chances: np.ndarray  # the shipped grader's
    strongest: np.ndarray  # the shipped defect detector's best score. Only validation has it

    @property
    def sources(self) -> np.ndarray:
        return np.array([name.split("_")[0] for name in self.names])


def look_set(data: Path, split: str, cache: Path) -> LookSet:
    if not (file := cache / f"{split}.npz").exists():
        inspector, rows = Inspector(), []
        inspector.for_apples = False  # the first three networks alone
        for crop in tqdm(crops_in(data, split), f"Describing {split}", disable=None):
            view, chances = view_of(crop.pixels), inspector.chances([crop.pixels])[0]
            marks = inspector.examine(crop.pixels, WHOLE, chances).defects.strength if split == "val" else [0]
            target = np.zeros((SIDE, SIDE), np.uint8) if crop.target is None else crop.target
            seen = view.pixels, view.patches.astype(np.float16), view.summary
            known = target, crop.target is not None
            rows.append((crop.name, crop.grade, *seen, *known, chances, max(marks, default=0)))
        with atomic(file) as partial:
            np.savez(partial, *map(np.array, zip(*rows, strict=True)))
    return LookSet(*np.load(file).values())
