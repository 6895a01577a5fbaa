"""Ripened photos as files."""

import io
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from ripeness.days import LAST_DAY, day_label
from ripeness.files import COMMENT, save_output
from ripeness.ripening.ripener import Ripening

TIMELAPSE_SIDE = 640


def save_frames(
    ripening: Ripening, days: Sequence[float], folder: Path, stem: str, spare: Collection[Path] = ()
) -> Iterator[Path]:
    """Write a full-size PNG for each day, yielding each path as it is done. See `save_output` for `spare`."""
    for day, frame in zip(days, ripening.arrays(days), strict=True):
        # OpenCV's encoder is twice as fast as Pillow's fastest, for a file a fifth larger.
        _, png = cv2.imencode(".png", cv2.cvtColor(frame, cv2.COLOR_RGB2BGR))
        yield save_output(folder / f"{_named(ripening, stem)}_day{day_label(day)}.png", png.tobytes(), spare)


def save_timelapse(ripening: Ripening, folder: Path, stem: str, spare: Collection[Path] = ()) -> Path:
    """Write days 0 to 56 as a looping GIF."""
    frames = list(ripening.arrays(range(LAST_DAY + 1), TIMELAPSE_SIDE))
    # One palette and one fixed grain for all days: no banding, and a background that holds still.
    palette = Image.fromarray(np.vstack([frame[::3, ::3] for frame in frames[::4]])).quantize(255)
    grain = np.random.default_rng(0).integers(-3, 4, (*frames[0].shape[:2], 1), np.int16)
    grainy = (Image.fromarray((frame + grain).clip(0, 255).astype(np.uint8)) for frame in frames)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in grainy)
    gif, durations = io.BytesIO(), [600, *[70] * (LAST_DAY - 1), 1200]
    first.save(gif, "GIF", save_all=True, append_images=rest, duration=durations, loop=0, comment=COMMENT)
    return save_output(folder / f"{_named(ripening, stem)}_timelapse.gif", gif.getvalue(), spare)


def _named(ripening: Ripening, stem: str) -> str:
    """Another outcome does not replace the first."""
    return f"{stem}_seed{ripening.seed}" if ripening.seed else stem
