"""Find each fruit in a photo: a wide look for large ones, a fine look for small ones, then a close-up."""

from dataclasses import replace

import cv2
import numpy as np
import torch
from scipy.ndimage import find_objects

from ripeness.nn.colour import lab
from ripeness.nn.resizing import resize
from ripeness.seeing.cutouts import SIDE, roundness
from ripeness.seeing.fruit import Fruit
from ripeness.seeing.network import Matte

FINE_SIDE = 448
LARGE = 0.035  # the share of the photo above which the wide look is believed
CLOSE_UPS = 8
STRANGE = 20  # CIELAB units outside the crop's range: more than a coloured lamp explains


def find_fruit(matte: Matte, photo: np.ndarray, real_range: list[list[list[float]]]) -> list[Fruit]:
    """A crop's fruits in an RGB photo, largest first. `real_range` is that crop's colour by day."""
    low, _, high = np.array(real_range).swapaxes(0, 1)
    fruits = [fruit for fruit in _any_fruit(matte, photo) if _strangeness(fruit, photo, low, high) < STRANGE]
    if len(fruits) > 1:
        every = np.zeros(photo.shape[:2], np.float32)
        for fruit in fruits:
            fruit.add_to(every)
        alone = (fruit.under(_painted(fruit, photo)) for fruit in fruits)
        fruits = [replace(f, neighbours=f.under(every) - own) for f, own in zip(fruits, alone, strict=True)]
    return sorted(fruits, key=lambda fruit: -fruit.area)


def _any_fruit(matte: Matte, photo: np.ndarray) -> list[Fruit]:
    longest = max(photo.shape[:2])
    overview = _look(matte, photo, SIDE)
    wide = _split(overview, speck=0.03)
    if longest <= 1.5 * SIDE:
        return wide
    marks = _look(matte, photo, min(FINE_SIDE, int(1.3 * longest)))
    # A faint find needs both looks.
    fine = [
        fruit
        for fruit in _split(marks, speck=0)
        if np.median(fruit.mask[fruit.mask > 0.5]) > 0.9 or _share_within(fruit, overview[..., 0]) > 0.3
    ]
    fruits = _without_fingertips(
        _reconcile([fruit for fruit in wide if fruit.area > LARGE], fine, marks), marks
    )
    if len(fruits) > CLOSE_UPS:
        return fruits
    return [closer for fruit in fruits if (closer := _close_up(matte, photo, fruit))]


def _strangeness(fruit: Fruit, photo: np.ndarray, low: np.ndarray, high: np.ndarray) -> float:
    """How far a colour is from any that the crop has, which tells the tomatoes beside the avocados."""
    colour = lab(torch.tensor(fruit.under(photo)[fruit.mask > 0.5].mean(0) / 255)).numpy()
    # Lightness counts for less: it is as much the lamp's as the fruit's.
    return float(np.linalg.norm((colour - colour.clip(low, high)) * [0.6, 1, 1], axis=1).min())


def _look(matte: Matte, photo: np.ndarray, side: int) -> np.ndarray:
    scale = side / max(photo.shape[:2])
    height, width = (32 * max(1, round(length * scale / 32)) for length in photo.shape[:2])
    return matte.predict(resize(photo, width, height))


def _split(marks: np.ndarray, speck: float) -> list[Fruit]:
    """Every fruit pixel joins the nearest core. Cores under `speck` of the largest do not count."""
    fruit, cores = marks[..., 0], (marks[..., 1] > 0.5).astype(np.uint8)
    _, parts, stats, _ = cv2.connectedComponentsWithStats(cores, connectivity=4)
    areas = stats[:, cv2.CC_STAT_AREA]
    cores *= areas[parts.astype(int)] >= max(8, speck * areas[1:].max(initial=0))
    if not cores.any():
        return []
    distance, nearest = cv2.distanceTransformWithLabels(1 - cores, cv2.DIST_L2, 5)
    found = []
    for label, tight in enumerate(find_objects(nearest), 1):
        rows, columns = box = tuple(slice(max(0, side.start - 6), side.stop + 6) for side in tight)
        own = nearest[box] == label
        core = own & (cores[box] > 0)
        reach = np.sqrt(core.sum())
        # Opening cuts off what hangs on by a thin bridge: a stem, a fingertip.
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * int(0.12 * reach) + 1,) * 2)
        solid = own & (fruit[box] > 0.5) & (distance[box] < 3 + 0.6 * reach)
        pieces = cv2.connectedComponents(
            cv2.morphologyEx(solid.astype(np.uint8), cv2.MORPH_OPEN, disc) | core
        )[1]
        near = cv2.dilate((pieces == pieces[core].max()).astype(np.uint8), np.ones((5, 5), np.uint8))
        mask = fruit[box] * cv2.blur((own * near).astype(np.float32), (3, 3))
        if fruit[box][core].mean() > 0.7 and (mask > 0.5).any():
            corners = [columns.start, rows.start, columns.start + own.shape[1], rows.start + own.shape[0]]
            found.append(Fruit.from_mask(mask, 2, tuple(np.divide(corners, fruit.shape[::-1] * 2))))
    return found


def _painted(fruit: Fruit, like: np.ndarray) -> np.ndarray:
    return fruit.add_to(np.zeros(like.shape[:2], np.float32))


def _share_within(fruit: Fruit, whole: np.ndarray) -> float:
    return float((fruit.under(whole) * fruit.mask).sum() / fruit.mask.sum())


def _reconcile(large: list[Fruit], small: list[Fruit], marks: np.ndarray) -> list[Fruit]:
    """Each fruit once. What the wide look took for one fruit and the fine look for many is a heap."""
    kept = []
    for fruit in large:
        whole = _painted(fruit, marks)
        inside = [_share_within(other, whole) > 0.4 for other in small]
        areas = [other.area for other, within in zip(small, inside, strict=True) if within]
        if len(areas) < 2 or max(areas) > 0.7 * fruit.area or sum(areas) < 0.7 * fruit.area:
            kept.append(fruit)
            small = [other for other, within in zip(small, inside, strict=True) if not within]
    return kept + small


def _without_fingertips(fruits: list[Fruit], marks: np.ndarray) -> list[Fruit]:
    """What touches a large fruit and is a tenth of its size is holding it, or is its stem."""
    for large in [fruit for fruit in fruits if fruit.area > LARGE and roundness(fruit.mask) > 0.9]:
        beside = cv2.dilate(_painted(large, marks), np.ones((15, 15), np.uint8))
        kept = [f for f in fruits if f.area > large.area / 10 or _share_within(f, beside) < 0.02]
        if len(fruits) - len(kept) <= 5:  # more than a hand has is a heap
            fruits = kept
    return fruits


def _close_up(matte: Matte, photo: np.ndarray, fruit: Fruit) -> Fruit | None:
    """A finer outline from a view that the fruit nearly fills, or None if no fruit is there after all."""
    corners = np.reshape(fruit.window, (2, 2))
    around = (corners + 0.2 * (corners - corners[::-1])).clip(0, 1)
    rows, columns = replace(fruit, window=tuple(around.flat)).region(photo)
    frame = np.divide([[columns.start, rows.start], [columns.stop, rows.stop]], photo.shape[1::-1])
    marks = _look(matte, photo[rows, columns], SIDE)
    within = ((corners - frame[0]) / (frame[1] - frame[0])).clip(0, 1)
    before = _painted(replace(fruit, window=tuple(within.flat)), marks)
    parts = [_painted(part, marks) for part in _split(marks, 0.03) if _share_within(part, before) > 0.5]
    return Fruit.from_mask(np.sum(parts, 0), 2, tuple(frame.flat)) if parts else None
