"""All that a browser needs to show any day by itself."""

from typing import Any

import cv2
import numpy as np

from pages.shared.course import Pixels, course
from ripeness.days import FILMSTRIP
from ripeness.nn.resizing import resize
from ripeness.ripening.ages import box_of, stage_colour
from ripeness.ripening.ripener import Ripening
from ripeness.seeing.fruit import Fruit
from ripeness.urls import data_url


def preview(ripening: Ripening) -> dict[str, Any]:
    """The photo, the course of the part with fruit, and each fruit's mean colour on the key days."""
    photo = ripening.working
    rows, columns = zip(*(fruit.region(photo) for fruit in ripening.fruits), strict=True)
    # On JPEG's grid of 16 pixels, so that the part's background is the photo's to the bit.
    left, top = (min(side.start for side in sides) // 16 * 16 for sides in (columns, rows))
    right, bottom = (-(-max(side.stop for side in sides) // 16) * 16 for sides in (columns, rows))
    skins = [_skin(photo, fruit) for fruit in ripening.fruits]
    drawing, colours = course(ripening, np.s_[top:bottom, left:right], skins)
    courses = [pixels.mean(1) for pixels in colours]
    whole = np.average(courses, 0, [fruit.area for fruit in ripening.fruits])
    age, fruits = ripening.age, []
    for outline, fruit, by_day in zip(ripening.fruits, age.fruits, courses, strict=True):
        colour = stage_colour(age.stages.index(fruit.stage), len(age.stages))
        about = {
            "box": box_of(outline, (photo.shape[1], photo.shape[0])),
            "stage": fruit.stage,
            "colour": colour,
        }
        fruits.append(about | _subject(fruit.growth_day, by_day))
    return {
        "photo": data_url(photo),
        "corner": [left, top],
        "course": drawing,
        "filmstrip": FILMSTRIP,
        "stages": ripening.config.stages,
        "whole": _subject(age.growth_day, whole),
        "fruits": fruits,
    }


def _skin(photo: np.ndarray, fruit: Fruit) -> Pixels:
    """A sample of the fruit's pixels."""
    region = fruit.region(photo)
    mask = resize(fruit.mask, *photo[region].shape[1::-1])
    places = np.flatnonzero(mask >= 0.9 * mask.max())
    rows, columns = np.unravel_index(places[:: len(places) // 300 + 1], mask.shape)
    return rows + region[0].start, columns + region[1].start


def _subject(day: float, colours: np.ndarray) -> dict[str, Any]:
    """What the slider and the chart show of one fruit, or of all."""
    lab = cv2.cvtColor(colours[None].astype(np.float32) / 255, cv2.COLOR_RGB2Lab)[0].astype(float)
    return {"day": day, "colours": colours.round().tolist(), "lab": lab.round(1).tolist()}
