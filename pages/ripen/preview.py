"""All that a browser needs to show any day by itself."""

from typing import Any

import cv2
import numpy as np

from ripeness.days import FILMSTRIP, KEY_DAYS
from ripeness.ripening.ages import box_of, stage_colour
from ripeness.ripening.crops import WORKING_SIDE
from ripeness.ripening.ripener import Ripening
from ripeness.seeing.fruit import Fruit
from ripeness.urls import data_url


def preview(ripening: Ripening) -> dict[str, Any]:
    """The photo, the part with fruit on each key day, and each fruit's mean colour on those days."""
    photo = ripening.working
    rows, columns = zip(*(fruit.region(photo) for fruit in ripening.fruits), strict=True)
    # On JPEG's grid of 16 pixels, so that the part's background is the photo's to the bit.
    left, top = (min(side.start for side in sides) // 16 * 16 for sides in (columns, rows))
    right, bottom = (-(-max(side.stop for side in sides) // 16) * 16 for sides in (columns, rows))
    skins = [_skin(photo, [fruit]) for fruit in ripening.fruits] + [_skin(photo, ripening.fruits)]
    frames, colours = [], []
    for frame in ripening.arrays(KEY_DAYS, WORKING_SIDE):
        frames.append(data_url(frame[top:bottom, left:right]))
        colours.append([frame[skin].mean(0) for skin in skins])
    *courses, whole = np.array(colours, np.float32).swapaxes(0, 1)
    age, fruits = ripening.age, []
    for outline, fruit, course in zip(ripening.fruits, age.fruits, courses, strict=True):
        colour = stage_colour(age.stages.index(fruit.stage), len(age.stages))
        about = {
            "box": box_of(outline, (photo.shape[1], photo.shape[0])),
            "stage": fruit.stage,
            "colour": colour,
        }
        fruits.append(about | _subject(fruit.growth_day, course))
    return {
        "photo": data_url(photo),
        "corner": [left, top],
        "keyDays": list(KEY_DAYS),
        "frames": frames,
        "filmstrip": FILMSTRIP,
        "stages": ripening.config.stages,
        "whole": _subject(age.growth_day, whole),
        "fruits": fruits,
    }


def _skin(photo: np.ndarray, fruits: list[Fruit]) -> tuple[np.ndarray, ...]:
    """The rows and columns of a sample of the fruits' pixels."""
    skin = np.zeros(photo.shape[:2], np.float32)
    for fruit in fruits:
        fruit.add_to(skin)
    places = np.flatnonzero(skin >= 0.9 * min(1, skin.max()))
    return np.unravel_index(places[:: len(places) // 2000 + 1], skin.shape)


def _subject(day: float, colours: np.ndarray) -> dict[str, Any]:
    """What the slider and the chart show of one fruit, or of all."""
    lab = cv2.cvtColor(colours[None] / 255, cv2.COLOR_RGB2Lab)[0].astype(float)
    return {"day": day, "colours": colours.round().tolist(), "lab": lab.round(1).tolist()}
