"""Inputs for the timings, made from the rendered examples."""

from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

import ripeness
from ripeness.data.examples import examples
from ripeness.data.render import PRACTICE_STAGES, write_practice_set

Sources = dict[str, list[np.ndarray]]  # pictures by stage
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


def staged(folder: Path, sources: Sources, count: int) -> Path:
    """A data set whose last stage has half as many photos as each other."""
    stages, rng = [*sources, *sources][:-1], np.random.default_rng(0)
    for number in range(count):
        stage = stages[number % len(stages)]
        pixels = sources[stage][number % len(sources[stage])]
        # Shifted and tinted, so that none is a copy of another.
        varied = np.roll(pixels, rng.integers(-8, 9, 2), (0, 1)) + rng.integers(-12, 13, 3)
        (folder / stage).mkdir(parents=True, exist_ok=True)
        Image.fromarray(varied.clip(0, 255).astype(np.uint8)).save(folder / stage / f"{number}.jpg")
    return folder


@cache
def berries(scratch: Path) -> Sources:
    made = write_practice_set(scratch / "practice", photos_per_stage=10)
    return {
        stage: [np.asarray(Image.open(file), np.int16) for file in sorted(made.glob(f"*/{stage}/*"))]
        for stage in PRACTICE_STAGES
    }


@cache
def avocados() -> Sources:
    """The example's left avocado at 124 px, ripened to three stages."""
    days = {"unripe": 0, "ripe": 28, "overripe": 56}
    frames = ripeness.Ripening(examples("avocado")[0].path).frames(list(days.values()), 240)
    crops = ([np.asarray(frame.crop((10, 30, 134, 154)), np.int16)] for frame in frames)
    return dict(zip(days, crops, strict=True))
