"""Ripened photos as files."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from ripeness.days import LAST_DAY, day_label
from ripeness.ripening.ripener import Ripening

TIMELAPSE_SIDE = 640


def frame_path(folder: Path, stem: str, day: float) -> Path:
    return folder / f"{stem}_day{day_label(day)}.png"


def save_frames(ripening: Ripening, days: Sequence[float], folder: Path, stem: str) -> Iterator[Path]:
    """Write a full-size PNG for each day, yielding each path as it is done."""
    folder.mkdir(parents=True, exist_ok=True)
    for day, frame in zip(days, ripening.arrays(days), strict=True):
        # OpenCV's encoder is twice as fast as Pillow's fastest, for a file a fifth larger.
        _, png = cv2.imencode(".png", cv2.cvtColor(frame, cv2.COLOR_RGB2BGR))
        (path := frame_path(folder, stem, day)).write_bytes(png.tobytes())
        yield path


def save_timelapse(ripening: Ripening, path: Path, max_side: int = TIMELAPSE_SIDE) -> Path:
    """Write days 0 to 56 as a looping GIF."""
    frames = list(ripening.arrays(range(LAST_DAY + 1), max_side))
    # One palette and one fixed grain for all days: no banding, and a background that holds still.
    palette = Image.fromarray(np.vstack([frame[::3, ::3] for frame in frames[::4]])).quantize(255)
    grain = np.random.default_rng(0).integers(-3, 4, (*frames[0].shape[:2], 1), np.int16)
    first, *rest = (
        Image.fromarray((frame + grain).clip(0, 255).astype(np.uint8)).quantize(
            palette=palette, dither=Image.Dither.NONE
        )
        for frame in frames
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    first.save(path, save_all=True, append_images=rest, duration=[600, *[70] * (LAST_DAY - 1), 1200], loop=0)
    return path
