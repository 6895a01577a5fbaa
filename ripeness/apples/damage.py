"""Where a damaged apple is damaged: the detector's boxes, squared with each pixel's chance."""

from dataclasses import dataclass

import cv2
import numpy as np

from ripeness.apples.cropping import areas, into, out_of, ovals, window
from ripeness.apples.finder import distinct
from ripeness.apples.look.features import SIDE
from ripeness.apples.sighting import Sighting

BOX_SCORE = 0.3  # at the middle sensitivity
SPECK = 0.05  # a box under this share of the crop may be too fine for the pixels' chances
LEAST_PIXELS = 8  # of a patch that no box vouches for
OWN_BOX = 100  # a smaller patch is outlined and measured, but goes with the nearest box
SCATTERED = 0.5  # a large box with several patches, which fill less of it than this, gives way to them


@dataclass(frozen=True)
class Mark:
    """One defect. Its box is in shares of the photo, and its region covers the apple's crop."""

    box: np.ndarray
    score: float
    region: np.ndarray


def skin_of(sighting: Sighting) -> np.ndarray:
    """The apple in its crop: inside its outline, or without one the oval in its box."""
    if sighting.outline is None:
        return ovals(into(sighting.box[None], sighting.frame), SIDE)[0]
    corners = (16 * (SIDE * sighting.outline - 0.5)).round().astype(np.int32)
    return cv2.fillConvexPoly(np.zeros((SIDE, SIDE), np.uint8), corners, 1, shift=4) > 0


def marks_of(sighting: Sighting, sensitivity: float) -> list[Mark]:
    """The defects of an apple that is known to have some."""
    coarse, skin = cv2.resize(sighting.area, (SIDE, SIDE)), skin_of(sighting)
    chances = (sighting.look.damage / 255 if sighting.look else (coarse / 200).clip(0, 1)) * skin
    count, patches = cv2.connectedComponents((chances > 0.5).astype(np.uint8))
    sizes, free = np.bincount(patches.ravel()), np.arange(count) > 0
    found, marks = sighting.defects.above(BOX_SCORE - 0.4 * (sensitivity - 0.5)), []
    found = found[distinct(found.boxes)]
    for box, score in zip(found.boxes, found.strength.tolist(), strict=True):
        x0, y0, x1, y1 = window(place := into(box, sighting.frame), skin.shape, 0)
        inside, large = np.s_[y0:y1, x0:x1], areas(place) > SPECK
        held = np.bincount(patches[inside].ravel(), minlength=count)
        own, filled = (held > sizes / (2 if large else 6)) & (np.arange(count) > 0), 1 - held[0] / held.sum()
        region = own[patches]
        if not own.any():
            guess = score < BOX_SCORE or sighting.damage_odds() < 0
            if large and filled <= 0.25 and guess:  # it would swell the share
                continue
            region[inside] = patches[inside] > 0 if filled > 0.25 else large & (coarse[inside] > 100)
            if not region.any():
                region = ovals(place[None], SIDE)[0]
        elif large and filled < SCATTERED and (sizes[own] >= LEAST_PIXELS).sum() > 2:
            continue
        free &= ~own
        marks.append(Mark(box, score, region))
    for number in (n for n in np.argsort(-sizes) if free[n] and sizes[n] >= LEAST_PIXELS):
        patch = _boxed(patches == number, chances, sighting)
        if sizes[number] >= OWN_BOX or not marks:
            marks.append(patch)
        else:
            min(marks, key=lambda mark: np.abs(mark.box - patch.box).sum()).region[patch.region] = True
    return marks or [_likeliest(sighting, chances, skin)]


def damaged_share(sighting: Sighting, marks: list[Mark]) -> float:
    skin = skin_of(sighting)
    return float((np.any([mark.region for mark in marks], 0) & skin).sum() / max(1, skin.sum()))


def outlines_of(mark: Mark) -> list[np.ndarray]:
    """Each patch's corners, as shares of the crop."""
    fine = cv2.GaussianBlur(cv2.resize(mark.region * np.uint8(255), None, fx=3, fy=3), (5, 5), 0) > 127
    edges = cv2.findContours(fine.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return [(cv2.approxPolyDP(edge, 0.8, True)[:, 0] + 0.5) / len(fine) for edge in edges if len(edge) > 2]


def _likeliest(sighting: Sighting, chances: np.ndarray, skin: np.ndarray) -> Mark:
    """Nothing stands out, so only the most suspect spot is marked. The apple may well be sound."""
    depth = cv2.blur(skin.astype(np.float32), (SIDE // 2, SIDE // 2))  # settles a tie in favour of the middle
    row, column = np.unravel_index((cv2.blur(chances, (5, 5)) + 1e-3 * depth).argmax(), skin.shape)
    return _boxed(
        ovals(np.array([[column - 4, row - 4, column + 5, row + 5]]) / SIDE, SIDE)[0], chances, sighting
    )


def _boxed(region: np.ndarray, chances: np.ndarray, sighting: Sighting) -> Mark:
    x, y, width, height = cv2.boundingRect(region.astype(np.uint8))
    box = out_of(np.array([x, y, x + width, y + height]) / SIDE, sighting.frame)
    return Mark(box, float(chances[region].mean()), region)
