"""A photo's whole course of ripening, in the form from which days.js draws any day."""

import base64
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from ripeness.days import KEY_DAYS
from ripeness.nn.resizing import resize
from ripeness.ripening.crops import WORKING_SIDE
from ripeness.ripening.looks import shares_on
from ripeness.ripening.ripener import Ripening
from ripeness.urls import data_url

FIRST_DAY, LEVELS_A_DAY = -14, 3  # turning days travel as grey levels
Pixels = tuple[np.ndarray, ...]  # rows and columns


def course(
    ripening: Ripening, part: tuple[slice, slice] = np.s_[:, :], skins: Sequence[Pixels] = ()
) -> tuple[dict[str, Any], list[np.ndarray]]:
    """Of this part of the working photo. Also the colours of each fruit's `skins` pixels on the key days."""
    if not ripening.networks.plans:
        frames = list(ripening.arrays(KEY_DAYS, WORKING_SIDE))
        drawing = {"keyDays": list(KEY_DAYS), "frames": [data_url(frame[part]) for frame in frames]}
        return drawing, [np.array([frame[skin] for frame in frames]) for skin in skins]
    photo, (fruits, frames) = ripening.working, ripening.looks()
    turning = np.zeros((len(frames) - 1, *photo.shape[:2]), np.float32)
    owner, nearest = np.zeros(photo.shape[:2], np.uint16), np.zeros(photo.shape[:2], np.float32)
    for number, (fruit, looks) in enumerate(zip(ripening.fruits, fruits, strict=True), 1):
        region = fruit.region(photo)
        size = photo[region].shape[1::-1]
        inside = resize(cv2.blur(fruit.mask, (5, 5)), *size) + 1e-3
        own = inside > nearest[region]
        owner[region][own], nearest[region][own] = number, inside[own]
        for whole, days in zip(turning, looks.turning, strict=True):
            np.copyto(whole[region], resize(days, *size), where=own)
    # Only pixels that some look changes, so that the rest stay the photo's to the bit.
    changed = sum(cv2.transform(cv2.absdiff(frame, photo), np.ones((1, 3))) > 0 for frame in frames)
    owner *= changed > 0
    colours = []
    for skin, looks in zip(skins, fruits, strict=False):
        moves = np.array([frame[skin] for frame in frames], np.float32) - photo[skin]
        by_look = shares_on([days[skin] for days in turning], looks.rates, looks.own, np.c_[KEY_DAYS])
        colours.append(photo[skin] + np.einsum("ldp,lpc->dpc", by_look, moves))
    levels = (
        cv2.addWeighted(days[part], LEVELS_A_DAY, days[part], 0, -LEVELS_A_DAY * FIRST_DAY, dtype=cv2.CV_8U)
        for days in turning
    )
    drawing = {
        "frames": [data_url(frame[part]) for frame in (photo, *frames)],
        "turning": list(map(data_url, levels)),
        "scale": [FIRST_DAY, LEVELS_A_DAY],
        "owner": _numbers(owner[part]),
        "fruits": [{"own": looks.own, "rates": looks.rates} for looks in fruits],
    }
    return drawing, colours


def _numbers(owner: np.ndarray) -> str:
    """A PNG with six bits in red and six in green: private browsers disturb the lowest ones."""
    red, green = ((bits % 64 * 4 + 2).astype(np.uint8) for bits in (owner, owner // 64))
    _, png = cv2.imencode(".png", cv2.merge([green, green, red]))
    return "data:image/png;base64," + base64.b64encode(png.tobytes()).decode()
