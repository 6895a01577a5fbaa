"""Random changes of view, light and camera."""

from dataclasses import dataclass

import cv2
import numpy as np

from ripeness.apples.cropping import areas
from ripeness.nn.resizing import resize_by_halves


@dataclass(frozen=True)
class Sample:
    """A training picture with its boxes and labels."""

    pixels: np.ndarray  # RGB, and for defects a fourth channel with the damaged area
    boxes: np.ndarray  # 0 to 1
    labels: np.ndarray


def recapture(pixels: np.ndarray, rng: np.random.Generator, blurriest: float) -> np.ndarray:
    """The same scene in other light and through another camera. Hue, which tells ripeness, barely moves."""
    size = pixels.shape[1::-1]
    saturation = rng.uniform(0.7, 1.25)
    mix = saturation * np.eye(3) + (1 - saturation) * np.array([0.3, 0.59, 0.11])
    pixels = cv2.transform(pixels, mix * rng.uniform(0.93, 1.07, (3, 1)))
    curve = np.linspace(0, 1, 256) ** np.exp(rng.uniform(-0.35, 0.35)) * rng.uniform(0.7, 1.2)
    pixels = cv2.LUT(pixels, (255 * (curve + rng.uniform(-0.05, 0.06))).clip(0, 255).astype(np.uint8))
    if (draw := rng.random()) < 0.3:
        scale = rng.uniform(blurriest, 0.9)
        small = resize_by_halves(pixels, round(size[0] * scale), round(size[1] * scale))
        pixels = resize_by_halves(small, *size)
    elif draw < 0.5:
        amount = rng.uniform(0.3, 1.2)
        pixels = cv2.addWeighted(pixels, 1 + amount, cv2.GaussianBlur(pixels, (5, 5), 0), -amount, 0)
    if rng.random() < 0.2:
        grain = rng.integers(0, rng.integers(4, 20), (*pixels.shape[:2], 1), np.uint8)
        pixels = cv2.add(pixels, grain.repeat(3, 2))
    if rng.random() < 0.2:
        jpeg = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(30, 80))])[1]
        pixels = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))
    return pixels


def grader_view(crop: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    angle = rng.uniform(-180, 180) if rng.random() < 0.3 else rng.uniform(-15, 15)
    matrix = cv2.getRotationMatrix2D((size / 2, size / 2), angle, rng.uniform(0.92, 1.22))
    matrix[:, 2] = matrix[:, 2] + rng.uniform(-0.06, 0.06, 2) * size
    square = resize_by_halves(crop, size, size)[:, :: rng.choice([-1, 1])]
    return recapture(cv2.warpAffine(square, matrix, (size, size), borderMode=cv2.BORDER_REFLECT), rng, 0.35)


def scene_view(scenes: list[Sample], size: int, rng: np.random.Generator) -> Sample:
    """One photo, or four in a mosaic, at a random scale, shape and place."""
    if len(scenes) == 1:
        cells = [(0, 0, size, size)]
    else:
        x, y = (rng.uniform(0.35, 0.65, 2) * size).astype(int)
        cells = [(0, 0, x, y), (x, 0, size, y), (0, y, x, size), (x, y, size, size)]
    canvas, boxes, labels = np.empty((size, size, 3), np.uint8), [], []
    for scene, (x0, y0, x1, y1) in zip(scenes, cells, strict=True):
        cell, shape = np.array([x1 - x0, y1 - y0]), np.array(scene.pixels.shape[1::-1])
        zoom = np.exp(rng.uniform(-0.3, 0.4)) * (1 if len(scenes) == 1 else 0.62)
        if len(scene.boxes) and np.median(areas(scene.boxes)) < 0.012 and rng.random() < 0.7:
            zoom *= rng.uniform(1.3, 3)  # small fruit, seen closer
        stretch = np.exp(rng.uniform(-0.22, 0.22) * np.array([1, -1]))
        drawn = shape / shape.prod() ** 0.5 * size * zoom * stretch
        start = (cell - drawn) * rng.random(2) + rng.uniform(-0.06, 0.06, 2) * cell
        part = _moved(_turned(scene, rng, upright=rng.random() < 0.85), drawn, start, cell, rng, 0.3)
        canvas[y0:y1, x0:x1] = part.pixels
        boxes.append((part.boxes * np.tile(cell, 2) + [x0, y0, x0, y0]) / size)
        labels.append(part.labels)
    return Sample(recapture(canvas, rng, 0.4), np.concatenate(boxes), np.concatenate(labels))


def apple_view(apple: Sample, size: int, rng: np.random.Generator) -> Sample:
    """One apple, any way up, framed about as the finder would frame it."""
    cell = np.array([size, size])
    drawn = cell * rng.uniform(0.9, 1.25) * rng.uniform(0.92, 1.08, 2)
    start = (cell - drawn) * rng.uniform(0.2, 0.8, 2) + rng.uniform(-0.04, 0.04, 2) * size
    view = _moved(_turned(apple, rng, upright=False), drawn, start, cell, rng, 0.4)
    tiny = len(view.boxes) and areas(view.boxes).min() < 0.005
    view.pixels[..., :3] = recapture(cv2.cvtColor(view.pixels, cv2.COLOR_RGBA2RGB), rng, 0.7 if tiny else 0.3)
    return view


def _turned(sample: Sample, rng: np.random.Generator, upright: bool) -> Sample:
    pixels, boxes = sample.pixels, sample.boxes
    if not upright and rng.random() < 0.5:
        pixels, boxes = cv2.transpose(pixels), boxes[:, [1, 0, 3, 2]]
    if not upright and rng.random() < 0.5:
        pixels, boxes = cv2.flip(pixels, 0), np.abs([0, 1, 0, 1] - boxes[:, [0, 3, 2, 1]])
    if rng.random() < 0.5:
        pixels, boxes = cv2.flip(pixels, 1), np.abs([1, 0, 1, 0] - boxes[:, [2, 1, 0, 3]])
    return Sample(pixels, boxes, sample.labels)


def _moved(
    sample: Sample,
    drawn: np.ndarray,
    start: np.ndarray,
    cell: np.ndarray,
    rng: np.random.Generator,
    seen: float,
) -> Sample:
    """Draw a sample at size `drawn` from `start` in a cell. A box stays if the share `seen` of it shows."""
    drawn, start = np.maximum(drawn.round(), 1).astype(int), start.round()
    shift = np.array([[1, 0, start[0]], [0, 1, start[1]]], float)
    grey = (int(rng.integers(256)),) * 3
    scaled = resize_by_halves(sample.pixels, *drawn)
    pixels = cv2.warpAffine(scaled, shift, cell.tolist(), flags=cv2.INTER_NEAREST, borderValue=grey)
    boxes = (sample.boxes * np.tile(drawn, 2) + np.tile(start, 2)) / np.tile(cell, 2)
    kept = areas(boxes.clip(0, 1)) > seen * areas(boxes)
    return Sample(pixels, boxes.clip(0, 1)[kept], sample.labels[kept])
