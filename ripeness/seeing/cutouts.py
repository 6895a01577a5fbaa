"""Cut the centred fruit out of training photos, with or without masks."""

from dataclasses import dataclass

import cv2
import numpy as np

from ripeness.data.staged import Item
from ripeness.nn.resizing import resize
from ripeness.photos import open_photo
from ripeness.seeing.edges import Outline
from ripeness.seeing.network import Matte

SIDE = 160
RED = 0.2


@dataclass(frozen=True)
class Cutout:
    """Arrays are SIDE x SIDE bytes."""

    photo: np.ndarray
    labels: np.ndarray  # any fruit, the centred fruit's core, core known, fruit known
    sprite: np.ndarray  # the centred fruit alone: RGB and opacity
    roundness: float  # low where a leaf hides the fruit or the mask is wrong
    trusted: bool  # the mask was given, so it also marks the neighbours


def make_cutouts(items: list[Item], count: int, teacher: Matte | None) -> list[Cutout]:
    """About `count` cutouts, the same number from each stage."""
    stages = sorted({item.stage for item in items})
    kept = []
    for stage in stages:
        own = [item for item in items if item.stage == stage]
        picks = np.random.default_rng(0).permutation(len(own))[: 2 * count // len(stages)]
        made = sorted((_cutout(own[index], teacher) for index in picks), key=lambda cutout: -cutout.roundness)
        # A guessed mask that went wrong is seldom convex, so only the rounder half is believed.
        kept += [cutout for rank, cutout in enumerate(made) if cutout.trusted or rank < (len(made) + 1) // 2]
    return kept


def masks_of(item: Item, photo: np.ndarray, teacher: Matte | None) -> tuple[np.ndarray, np.ndarray]:
    """The centred fruit and its neighbours: from the mask file, or else guessed, with no neighbours."""
    if item.mask:
        marks = np.asarray(open_photo(item.mask, 4 * SIDE))[..., 0]
        return (marks > 192).astype(np.float32), (abs(marks - 128.0) < 64).astype(np.float32)
    mask = _guess_mask(photo, teacher)
    return mask, np.zeros_like(mask)


def _guess_mask(photo: np.ndarray, teacher: Matte | None) -> np.ndarray:
    """The fruit in the middle of a photo: the teacher's view where it has one, or else GrabCut's."""
    if teacher is not None:
        fruit = teacher.predict(resize(photo, SIDE, SIDE))[..., 0]
        parts = cv2.connectedComponents((fruit > 0.5).astype(np.uint8))[1]
        middle = parts[SIDE // 4 : -SIDE // 4, SIDE // 4 : -SIDE // 4]
        if (middle > 0).mean() > 0.1:
            largest = parts == np.bincount(middle[middle > 0]).argmax()
            return fruit * cv2.dilate(largest.astype(np.uint8), np.ones((5, 5), np.uint8))
    red, green, blue = resize(photo, 96, 96).astype(np.float32).transpose(2, 0, 1)
    light = red + green + blue + 30
    # Hue apart from brightness, so that a shadow looks like the table and not like a dark fruit.
    colours = np.dstack([128 + 400 * (red - green) / light, 128 + 400 * (green - blue) / light, light / 6])
    radius = np.hypot(*(np.mgrid[:96, :96] - 47.5)) / 96
    rings = np.array([cv2.GC_FGD, cv2.GC_PR_FGD, cv2.GC_PR_BGD, cv2.GC_BGD], np.uint8)
    mask = rings[np.digitize(radius, [0.1, 0.32, 0.56])]
    cv2.setRNGSeed(0)
    models = np.zeros((2, 1, 65))
    cv2.grabCut(
        colours.clip(0, 255).astype(np.uint8),
        mask,
        (0, 0, 0, 0),
        models[0],
        models[1],
        3,
        cv2.GC_INIT_WITH_MASK,
    )
    stemless = cv2.morphologyEx(
        mask & 1, cv2.MORPH_OPEN, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (13, 13))
    )
    return cv2.blur(stemless.astype(np.float32), (3, 3))


def roundness(alpha: np.ndarray) -> float:
    """Area over convex area."""
    points = cv2.findNonZero((alpha > 0.5).astype(np.uint8))
    return len(points) / (cv2.contourArea(cv2.convexHull(points)) + 1)


def core_of(alpha: np.ndarray) -> np.ndarray:
    """The inner part of a fruit. Touching fruits keep separate cores."""
    depth = cv2.distanceTransform((alpha > 0.5).astype(np.uint8), cv2.DIST_L2, 3)
    return (depth > 0.33 * depth.max()).astype(np.float32)


def redness(pixels: np.ndarray) -> np.ndarray:
    """From -1 (green) to 1 (red)."""
    red, green = (pixels[..., channel].astype(np.float32) for channel in (0, 1))
    return (red - green) / (red + green + 20)


def _without_calyx(photo: np.ndarray, alpha: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The skin and where it is known. Drawn masks take in the calyx and stems, which must not ripen."""
    inside, red = alpha > 0.5, cv2.blur(redness(photo), (3, 3))
    if np.median(red[inside]) > RED:
        glint = photo.min(2) > 150
        return alpha * np.maximum(np.clip((red - 0.04) / 0.08, 0, 1), glint), np.ones_like(alpha)
    # Green on green cannot be told by hue, so what is dark or busy is left undecided.
    light = photo[..., 1].astype(np.float32)
    busy = cv2.blur(np.abs(light - cv2.blur(light, (7, 7))), (7, 7)) > 3
    interior = cv2.erode(inside.astype(np.uint8), np.ones((7, 7), np.uint8)) > 0
    return alpha, 1 - interior * (busy | (light < 0.7 * np.median(light[inside]))).astype(np.float32)


def _cutout(item: Item, teacher: Matte | None) -> Cutout:
    photo = resize(np.asarray(open_photo(item.path, 2 * SIDE)), SIDE, SIDE)
    mask, others = (resize(layer, SIDE, SIDE) for layer in masks_of(item, photo, teacher))
    colours, alpha = Outline(photo, mask, band=2).cut()
    convex = roundness(alpha) if alpha.mean() > 0.04 else 0.0
    skin, known = _without_calyx(photo, alpha) if item.mask and convex else (alpha, np.ones_like(alpha))
    labels = np.dstack([np.maximum(skin, others), core_of(alpha), 1 - others, known])
    if np.mean(skin * known) < 0.82 * alpha.mean():  # a calyx would be pasted as fruit
        convex = min(convex, 0.9)
    sprite = np.dstack([colours, 255 * alpha]).round().astype(np.uint8)
    return Cutout(photo, (255 * labels).round().astype(np.uint8), sprite, convex, item.mask is not None)
