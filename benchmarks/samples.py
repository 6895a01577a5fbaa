"""Inputs for the timings, made from the rendered examples."""

from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from ripeness.data.examples import examples
from ripeness.data.render import PRACTICE_STAGES, write_practice_set

WIDTHS = {0.3: 640, 12: 4000, 119: 12600}  # by megapixels


@cache
def photo(folder: Path, crop: str, megapixels: float) -> Path:
    """With a camera's grain, which is what makes a large photo slow to decode and to save."""
    width = WIDTHS[megapixels]
    pixels = np.array(
        Image.open(examples(crop)[0].path).resize((width, width * 3 // 4), Image.Resampling.BILINEAR)
    )
    np.minimum(pixels, 247, out=pixels)
    pixels += np.random.default_rng(0).integers(0, 9, (*pixels.shape[:2], 1), np.uint8)
    Image.fromarray(pixels).save(path := folder / f"{crop}-{width}.jpg", quality=92)
    return path


def lot(folder: Path, count: int) -> Path:
    """A folder of 12 MP photos of apples."""
    (made := folder / f"lot-{count}").mkdir()
    for number in range(count):
        (made / f"{count}-{number:03}.jpg").hardlink_to(photo(folder, "apple", 12))
    return made


def berries(folder: Path, count: int, name: str) -> Path:
    """A data set in four stages, of which the last has half as many photos as each other."""
    stages = [*PRACTICE_STAGES[:-1]] * 2 + [PRACTICE_STAGES[-1]]
    sources, rng = _practice(folder), np.random.default_rng(0)
    for number in range(count):
        stage = stages[number % len(stages)]
        pixels = sources[stage][number % len(sources[stage])]
        # Shifted and tinted, so that none is a copy of another.
        varied = np.roll(pixels, rng.integers(-8, 9, 2), (0, 1)) + rng.integers(-12, 13, 3)
        (path := folder / f"{name}-{count}" / stage / f"{number}.jpg").parent.mkdir(
            parents=True, exist_ok=True
        )
        Image.fromarray(varied.clip(0, 255).astype(np.uint8)).save(path)
    return folder / f"{name}-{count}"


@cache
def _practice(folder: Path) -> dict[str, list[np.ndarray]]:
    made = write_practice_set(folder / "practice", photos_per_stage=10)
    return {
        stage: [np.asarray(Image.open(file), np.int16) for file in sorted(made.glob(f"*/{stage}/*"))]
        for stage in PRACTICE_STAGES
    }
