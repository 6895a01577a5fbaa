"""Find each fruit in a photo: a wide look for large ones, a fine look for small ones, then a close-up."""

import cv2
import numpy as np
from scipy.ndimage import find_objects

from ripeness.growth.fruit import Fruit
from ripeness.growth.matte.cutouts import SIDE
from ripeness.growth.matte.edges import resize
from ripeness.growth.matte.network import Matte

FINE_SIDE = 448
LARGE = 0.035  # the share of the photo above which the wide look is believed
CLOSE_UPS = 6
LEAST_LIKENESS = 0.1  # a fruit is passed over only when it is plainly another crop


def find_fruit(matte: Matte, photo: np.ndarray, crop: str) -> list[Fruit]:
    """The crop's fruits in an RGB photo, largest first."""
    longest = max(photo.shape[:2])
    found = _split(_look(matte, photo, SIDE))
    if longest > 1.5 * SIDE:
        marks = _look(matte, photo, min(FINE_SIDE, int(1.3 * longest)))
        found = _reconcile([item for item in found if item[0].area > LARGE], _split(marks), marks)
    if crop in matte.crops:
        found = [item for item in found if item[1][matte.crops.index(crop)] > LEAST_LIKENESS]
    fruits = sorted((fruit for fruit, _ in found), key=lambda fruit: -fruit.area)
    if len(fruits) > CLOSE_UPS or longest <= 1.5 * SIDE:
        return fruits
    return [closer for fruit in fruits if (closer := _close_up(matte, photo, fruit))]


Found = tuple[Fruit, np.ndarray]  # with its likeness to each crop


def _look(matte: Matte, photo: np.ndarray, side: int) -> np.ndarray:
    height, width = (
        max(32, 32 * round(length * side / max(photo.shape[:2]) / 32)) for length in photo.shape[:2]
    )
    return matte.predict(resize(photo, width, height)[None])[0]


def _split(marks: np.ndarray) -> list[Found]:
    """One fruit for each core; every fruit pixel joins the nearest core."""
    fruit, cores = marks[..., 0], (marks[..., 1] > 0.5).astype(np.uint8)
    _, parts, stats, _ = cv2.connectedComponentsWithStats(cores, connectivity=4)
    cores *= stats[parts, cv2.CC_STAT_AREA] >= 8
    if not cores.any():
        return []
    distance, nearest = cv2.distanceTransformWithLabels(1 - cores, cv2.DIST_L2, 5)
    found = []
    for label, box in enumerate(find_objects(nearest), 1):
        box = tuple(slice(max(0, side.start - 4), side.stop + 4) for side in box)
        own = nearest[box] == label
        core = own & (cores[box] > 0)
        own &= distance[box] < 3 + 0.8 * np.sqrt(core.sum())
        mask = fruit[box] * cv2.blur(own.astype(np.float32), (3, 3))
        if fruit[box][core].mean() > 0.8 and (mask > 0.5).any():
            x, y, (height, width) = box[1].start, box[0].start, own.shape
            frame = tuple(np.divide([x, y, x + width, y + height], fruit.shape[::-1] * 2))
            found.append((Fruit.from_mask(mask, 2, frame), marks[box][core][:, 2:].mean(0)))
    return found


def _painted(fruit: Fruit, like: np.ndarray) -> np.ndarray:
    """A fruit's mask over a whole photo the size of `like`."""
    whole = np.zeros(like.shape[:2], np.float32)
    region = whole[fruit.region(whole)]
    region += resize(fruit.mask, *region.shape[::-1])
    return whole


def _reconcile(large: list[Found], small: list[Found], marks: np.ndarray) -> list[Found]:
    """Each fruit once. What the wide look took for one fruit and the fine look for many is a heap."""
    kept = []
    for item in large:
        whole = _painted(item[0], marks)
        shares = [_share_within(fruit, whole) for fruit, _ in small]
        inside = [fruit.area for (fruit, _), share in zip(small, shares, strict=True) if share > 0.4]
        if len(inside) < 3 or max(inside) > 0.6 * item[0].area or sum(inside) < 0.6 * item[0].area:
            kept.append(item)
            small = [other for other, share in zip(small, shares, strict=True) if share <= 0.4]
    return kept + small


def _share_within(fruit: Fruit, whole: np.ndarray) -> float:
    return float(
        (resize(whole[fruit.region(whole)], *fruit.mask.shape[::-1]) * fruit.mask).sum() / fruit.mask.sum()
    )


def _close_up(matte: Matte, photo: np.ndarray, fruit: Fruit) -> Fruit | None:
    """A finer outline from a view that the fruit nearly fills, or None if no fruit is there after all."""
    corners = np.reshape(fruit.window, (2, 2))
    around = (corners + 0.2 * (corners - corners[::-1])).clip(0, 1)
    rows, columns = Fruit(tuple(around.flat), fruit.mask, fruit.band).region(photo)
    frame = np.divide([[columns.start, rows.start], [columns.stop, rows.stop]], photo.shape[1::-1])
    marks = _look(matte, photo[rows, columns], SIDE)
    inside = Fruit(tuple(((corners - frame[0]) / (frame[1] - frame[0])).clip(0, 1).flat), fruit.mask, 0)
    before = _painted(inside, marks)
    mask = sum(_painted(part, marks) for part, _ in _split(marks) if _share_within(part, before) > 0.5)
    return Fruit.from_mask(mask, 2, tuple(frame.flat)) if np.max(mask) > 0.5 else None  # type: ignore[arg-type]
