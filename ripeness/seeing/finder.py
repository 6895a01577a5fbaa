"""Find and outline each fruit in a photo: a wide look, and a closer one where the fruit is small."""

import math
from dataclasses import replace

import cv2
import numpy as np

from ripeness.nn.resizing import resize
from ripeness.seeing.features import patch_features, pooled
from ripeness.seeing.fruit import Fruit
from ripeness.seeing.matte import mark

WHOLE: tuple[float, ...] = (0.0, 0.0, 1.0, 1.0)
FEW, USUAL, MANY = 12**2, 16**2, 26**2  # patches in a look
SMALL = 2.2  # a fruit's side in patches, under which a heap needs a finer look
MOST_LOOKS = 3


def find_fruit(photo: np.ndarray, patches: int = USUAL) -> list[Fruit]:
    """The fruit of every kind in an RGB photo, largest first. The first look has so many `patches`."""
    view, patches, detail = WHOLE, patches if max(photo.shape) > 128 else FEW, 0.0
    usual = patches
    fruits: list[Fruit] = []
    for _ in range(MOST_LOOKS):
        if patches / _area(view) < 1.8 * detail:  # another look would show little more
            break
        closer, detail = _look(photo, view, patches), patches / _area(view)
        if fruits and not closer and _area(view) < 0.5:
            return []  # it was no fruit after all
        fruits = closer or fruits
        view, patches = _next_look(photo, fruits, usual)
    return sorted(_with_neighbours(fruits, photo), key=lambda fruit: -fruit.area)


def close_up(photo: np.ndarray, fruit: Fruit) -> Fruit:
    """The fruit from a look of its own. From afar, a small one's patches also hold its neighbours."""
    mask = fruit.add_to(np.zeros(photo.shape[:2], np.float32))

    def overlap(other: Fruit) -> float:
        shared = (other.under(mask) * other.mask).sum() / other.mask.sum() * other.area
        return float(shared / (fruit.area + other.area - shared))

    closer = max(_look(photo, *_next_look(photo, [fruit], FEW)), key=overlap, default=fruit)
    return closer if overlap(closer) > 0.25 else fruit


def features_in(photo: np.ndarray, boxes: np.ndarray) -> list[np.ndarray]:
    """The features of round fruit that another finder has boxed, from one look at them all."""
    disc = (np.hypot(*np.mgrid[-1:1:16j, -1:1:16j]) < 1).astype(np.float32)
    view, patches = _next_look(
        photo, [Fruit(tuple(box), disc, 0) for box in boxes], FEW if len(boxes) < 3 else USUAL
    )
    _, tokens, (origin, extent) = _describe(photo, view, patches)
    within = ((boxes.reshape(-1, 2, 2) - origin) / extent).clip(0, 1)
    return [_pooled(tokens, Fruit(tuple(corners.flat), disc, 0)) for corners in within]


def _area(box: tuple[float, ...]) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def _next_look(photo: np.ndarray, fruits: list[Fruit], usual: int) -> tuple[tuple[float, ...], int]:
    """The part that holds the fruit, and enough patches for it. No patch covers fewer than 8 x 8 pixels."""
    size = np.array(photo.shape[1::-1])
    if not fruits:
        return WHOLE, min(MANY, size.prod() // 200)
    corners = np.reshape([fruit.window for fruit in fruits], (-1, 2)) * size
    low, high = corners.min(0), corners.max(0)
    extent = np.minimum(np.maximum(1.3 * (high - low), max(96, 0.75 * (high - low).max())), size)
    low = ((low + high - extent) / 2).clip(0, size - extent)
    view = (*(low / size), *((low + extent) / size))
    typical = np.percentile(
        areas := [fruit.area for fruit in fruits], 50, weights=areas, method="inverted_cdf"
    )
    wanted = MANY if typical / _area(view) * USUAL < SMALL**2 else usual
    return view, int(max(FEW, min(wanted, extent.prod() / 64)))


def _describe(
    photo: np.ndarray, view: tuple[float, ...], patches: int
) -> tuple[np.ndarray, np.ndarray, tuple]:
    """The view's pixels, its patch tokens, and its exact origin and extent."""
    size = np.array(photo.shape[1::-1])
    low, high = np.round(np.reshape(view, (2, 2)) * size).astype(int)
    part = photo[low[1] : high[1], low[0] : high[0]]
    stretch = math.sqrt(np.clip(part.shape[1] / part.shape[0], 1 / 8, 8))
    rows, columns = (2 * round(math.sqrt(patches) * scale / 2) for scale in (1 / stretch, stretch))
    return part, patch_features(part, rows, columns), (low / size, (high - low) / size)


def _pooled(tokens: np.ndarray, fruit: Fruit) -> np.ndarray:
    return pooled(tokens, fruit.add_to(np.zeros(4 * np.array(tokens.shape[:2]), np.float32)))


def _look(photo: np.ndarray, view: tuple[float, ...], patches: int) -> list[Fruit]:
    part, tokens, (origin, extent) = _describe(photo, view, patches)
    found = []
    for fruit in _split(_without_backdrop(mark(part, tokens), part)):
        window = origin + extent * np.reshape(fruit.window, (2, 2))
        found.append(Fruit(tuple(window.flat), fruit.mask, fruit.band * extent[0], _pooled(tokens, fruit)))
    return found


def _without_backdrop(marks: np.ndarray, photo: np.ndarray) -> np.ndarray:
    """A sheet of paper beside a fruit can pass for more of it, but runs on outside with no edge or change."""
    colours, outside = resize(photo, *marks.shape[1::-1]), marks[..., 0] < 0.5
    light = colours.sum(2, dtype=np.float32) + 1
    lit = outside & (light > 300)
    if lit.mean() < 0.05:
        return marks
    ground = np.median(colours[lit][::7], 0)
    change = colours / light[..., None] - (ground / ground.sum()).astype(np.float32)
    alike = (np.abs(change).max(2) < 0.015) & (abs(light / ground.sum() - 1) < 0.15)
    flat = cv2.morphologyEx(light, cv2.MORPH_GRADIENT, np.ones((3, 3))) < 16
    parts = cv2.connectedComponents((alike & flat).astype(np.uint8), connectivity=4)[1].astype(int)
    backdrop = np.bincount(parts.ravel(), outside.ravel()) > 0.25 * np.bincount(parts.ravel())
    backdrop[0] = False
    return marks * (1 - cv2.dilate(backdrop[parts].astype(np.uint8), np.ones((3, 3))))[..., None]


def _split(marks: np.ndarray) -> list[Fruit]:
    """Every pixel of skin joins the nearest core."""
    skin, cores = marks[..., 0], (marks[..., 1] > 0.5).astype(np.uint8)
    _, parts, stats, _ = cv2.connectedComponentsWithStats(cores, connectivity=4)
    cores *= stats[parts.astype(int), cv2.CC_STAT_AREA] >= 10
    if not cores.any():  # a fruit too thin or too hidden to have shown one
        cores = cv2.erode((skin > 0.8).astype(np.uint8), np.ones((7, 7), np.uint8)).astype(np.uint8)
    if not cores.any():
        return []
    _, nearest = cv2.distanceTransformWithLabels(1 - cores, cv2.DIST_L2, 5)
    solid, found = (skin > 0.5) | (cores > 0), []
    for label in np.unique(nearest[cores > 0]):
        x, y, width, height = cv2.boundingRect(((nearest == label) & solid).astype(np.uint8))
        rows, columns = box = np.s_[max(0, y - 24) : y + height + 24, max(0, x - 24) : x + width + 24]
        own = nearest[box] == label
        core = own & (cores[box] > 0)
        if skin[box][core].mean() < 0.6:
            continue
        pieces = cv2.connectedComponents((own & solid[box]).astype(np.uint8))[1]
        near = cv2.dilate((pieces == pieces[core].max()).astype(np.uint8), np.ones((5, 5), np.uint8))
        mask = skin[box] * cv2.blur((own * near).astype(np.float32), (3, 3))
        if (mask > 0.5).sum() > 30:
            corners = [columns.start, rows.start, columns.start + own.shape[1], rows.start + own.shape[0]]
            found.append(Fruit.from_mask(mask, 2, tuple(np.divide(corners, skin.shape[::-1] * 2))))
    return found


def _with_neighbours(fruits: list[Fruit], photo: np.ndarray) -> list[Fruit]:
    if len(fruits) < 2:
        return fruits
    scale = min(1.0, 512 / max(photo.shape))
    every = np.zeros([max(1, round(side * scale)) for side in photo.shape[:2]], np.float32)
    for fruit in fruits:
        fruit.add_to(every)
    found = []
    for fruit in fruits:
        around = every[fruit.region(every)]
        others = around - resize(fruit.mask, *around.shape[::-1])
        found.append(replace(fruit, neighbours=others) if others.max() > 0.05 else fruit)
    return found
