"""All that a browser needs to show any day by itself."""

from typing import Any

import numpy as np
import torch

from ripeness.days import FILMSTRIP, KEY_DAYS
from ripeness.nn.colour import lab
from ripeness.ripening.crops import WORKING_SIDE
from ripeness.ripening.ripener import Ripening
from ripeness.urls import data_url


def preview(ripening: Ripening) -> dict[str, Any]:
    """The photo, the part with fruit on each key day, and the fruit's mean colour on those days."""
    photo = ripening.working
    rows, columns = zip(*(fruit.region(photo) for fruit in ripening.fruits), strict=True)
    # On JPEG's grid of 16 pixels, so that the part's background is the photo's to the bit.
    left, top = (min(side.start for side in sides) // 16 * 16 for sides in (columns, rows))
    right, bottom = (-(-max(side.stop for side in sides) // 16) * 16 for sides in (columns, rows))
    skin = np.zeros(photo.shape[:2], np.float32)
    for fruit in ripening.fruits:
        fruit.add_to(skin)
    ys, xs = (axis[:: len(axis) // 5000 + 1] for axis in (skin >= 0.9 * min(1, skin.max())).nonzero())
    frames, colours = [], []
    for frame in ripening.arrays(KEY_DAYS, WORKING_SIDE):
        frames.append(data_url(frame[top:bottom, left:right]))
        colours.append(frame[ys, xs].mean(0))
    return {
        "photo": data_url(photo),
        "corner": [left, top],
        "keyDays": list(KEY_DAYS),
        "frames": frames,
        "colours": np.round(colours).tolist(),
        "lab": lab(torch.tensor(np.array(colours)) / 255).tolist(),
        "filmstrip": FILMSTRIP,
        "stages": ripening.config.stages,
        "ownDay": ripening.age.growth_day,
        "fruits": len(ripening.fruits),
    }
