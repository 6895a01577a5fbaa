"""Cut-outs and composites. They break the ties in the public sets between a grade and its backdrop."""

import cv2
import numpy as np

from ripeness.apples.cropping import ovals, window
from ripeness.nn.resizing import resize_by_halves


def cut_out(crop: np.ndarray, box: np.ndarray) -> np.ndarray | None:
    """The fruit in a box as tight RGBA, or None if it does not come out whole and round."""
    side = 96
    grow = np.tile(box[2:] - box[:2], 2) * [-1, -1, 1, 1]
    outer, oval, core = ovals(np.stack([box + 0.12 * grow, box, box - 0.15 * grow]), side)
    marks = np.select([core, oval, outer], [cv2.GC_FGD, cv2.GC_PR_FGD, cv2.GC_PR_BGD], cv2.GC_BGD)
    marks = marks.astype(np.uint8)
    cv2.setRNGSeed(0)
    small, models = resize_by_halves(crop, side, side), np.zeros((2, 1, 65))
    cv2.grabCut(small, marks, (0, 0, 1, 1), models[0], models[1], 2, cv2.GC_INIT_WITH_MASK)
    mask = cv2.GaussianBlur((marks & 1).astype(np.float32), (0, 0), 2.5)
    solid = mask > 0.5
    outline = max(cv2.findContours(solid.astype(np.uint8), cv2.RETR_EXTERNAL, 1)[0], key=len)
    convex = cv2.contourArea(outline) > 0.985 * cv2.contourArea(cv2.convexHull(outline)) - 60
    if not convex or (solid & oval).sum() < 0.8 * (solid | oval).sum() or solid[[0, -1]].mean() > 0.2:
        return None
    alpha = ((resize_by_halves(mask, crop.shape[1], crop.shape[0]) - 0.55) * 5).clip(0, 1)
    return tight(np.dstack([crop, (alpha * 255).astype(np.uint8)]))


def tight(rgba: np.ndarray) -> np.ndarray:
    x, y, width, height = cv2.boundingRect((rgba[..., 3] > 40).astype(np.uint8))
    return rgba[y : y + height, x : x + width]


def paste(scene: np.ndarray, rgba: np.ndarray, box: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Put a cut-out in a box (0 to 1), lit from a random side and partly in the scene's light."""
    x0, y0, x1, y1 = window(box, scene.shape, 0)
    turned = np.ascontiguousarray(np.rot90(rgba, rng.choice([0, 0, 1, 2, 3])))
    rgba = resize_by_halves(turned, x1 - x0, y1 - y0)
    down, across = np.ogrid[-1 : 1 : 1j * (y1 - y0), -1 : 1 : 1j * (x1 - x0)]  # type: ignore[misc]
    light = (1 + rng.uniform(-0.3, 0.1) * down + rng.uniform(-0.2, 0.2) * across)[..., None]
    cast = ((scene[::4, ::4].mean((0, 1)) + 30) / 165) ** rng.uniform(0, 0.5)
    alpha = rgba[..., 3:] / 255
    scene, lit = scene.copy(), (rgba[..., :3] * light * cast).clip(0, 255)
    scene[y0:y1, x0:x1] = alpha * lit + (1 - alpha) * scene[y0:y1, x0:x1]
    return scene


def greenness(pixels: np.ndarray) -> np.ndarray:
    hue, saturation, value = cv2.split(cv2.cvtColor(np.ascontiguousarray(pixels[..., :3]), cv2.COLOR_RGB2HSV))
    return (hue >= 30) & (hue <= 85) & (saturation > 45) & (value > 25)


def redness(pixels: np.ndarray) -> np.ndarray:
    return pixels[..., 0] > 1.35 * pixels[..., 1] + 5


def middle(pixels: np.ndarray) -> np.ndarray:
    height, width = pixels.shape[:2]
    return pixels[height // 4 : -height // 4, width // 4 : -width // 4]


def turn_green(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Repaint red and yellow skin green. Its shading, gloss and specks stay."""
    rgb = pixels[..., :3].astype(np.float32)
    top, low = rgb.max(-1, keepdims=True), rgb.min(-1, keepdims=True)
    gloss = (low / (top + 1)) ** 2
    paint = np.array([rng.uniform(0.68, 0.95), 1, rng.uniform(0.25, 0.62)])
    green = 255 * (top / 255) ** rng.uniform(0.55, 0.9) * rng.uniform(0.8, 1) * (paint + (1 - paint) * gloss)
    share = ((rgb[..., :1] - rgb[..., 1:2]) / (top + 10) * 8 + 0.4).clip(0, 1)
    return np.dstack([(rgb + (green - rgb) * share).astype(np.uint8), pixels[..., 3:]])


def blush(apple: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    skin = apple[..., :3] + rng.uniform(0, 0.4) * (apple[..., :3].mean(-1, keepdims=True) - apple[..., :3])
    down, across = np.meshgrid(*(np.linspace(-1, 1, side) for side in skin.shape[:2]), indexing="ij")
    angle = rng.uniform(0, 2 * np.pi)
    cheek = (np.cos(angle) * across + np.sin(angle) * down + rng.uniform(-0.2, 0.3)).clip(0, 0.8)[..., None]
    red = skin.max(-1, keepdims=True) * [0.95, rng.uniform(0.35, 0.6), 0.35]
    return np.dstack([(skin + cheek * (red - skin)).astype(np.uint8), apple[..., 3:]])


def injure(
    apple: np.ndarray, lesions: list[np.ndarray], rng: np.random.Generator, reach: float = 0.42
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Graft real lesions on a sound apple within `reach` of the centre. Also returns their boxes and mask."""
    apple, mask = apple.copy(), np.zeros(apple.shape[:2], np.uint8)
    boxes = []
    count = rng.choice([1, 1, 2, 3, 5, 8])
    for _ in range(count):
        size = rng.uniform(0.16, 0.5) / count**0.55 * rng.uniform(0.8, 1.2, 2)
        angle, distance = rng.uniform(0, 2 * np.pi), rng.random() ** 0.5 * (reach - size.max() / 2)
        centre = 0.5 + distance * np.array([np.cos(angle), np.sin(angle)])
        box = np.concatenate([centre - size / 2, centre + size / 2])
        x0, y0, x1, y1 = window(box, apple.shape, 0)
        if mask[y0:y1, x0:x1].any():
            continue
        lesion = np.ascontiguousarray(np.rot90(lesions[rng.integers(len(lesions))], int(rng.integers(4))))
        lesion = resize_by_halves(lesion, x1 - x0, y1 - y0).astype(np.float32)
        skin = apple[y0:y1, x0:x1, :3]
        # A lesion takes the light of the skin it sits on, and is darker than it.
        tone = lesion[..., :3] * skin.max(-1).mean() / lesion[..., :3].max(-1).mean() * rng.uniform(0.4, 0.85)
        alpha = lesion[..., 3:] / 255 * rng.uniform(0.65, 1)
        skin[:] = (alpha * tone + (1 - alpha) * skin).clip(0, 255)
        mask[y0:y1, x0:x1] = 255 * (lesion[..., 3] > 100)
        boxes.append(box)
    return apple, np.array(boxes), mask


def blotch(apple: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Spread sooty smudges or a rash of specks over part of a sound apple. No public set has many."""
    height, width = apple.shape[:2]

    def noise(cells: int) -> np.ndarray:
        return cv2.resize(rng.normal(size=(cells, cells)), (width, height), interpolation=cv2.INTER_CUBIC)

    cells = int(rng.integers(9, 36))
    pattern = noise(cells) + 0.45 * noise(2 * cells) + 0.25 * noise(96) + 0.7 * noise(3)
    marks = ((pattern - np.quantile(pattern, rng.uniform(0.7, 0.95))) * rng.uniform(1.2, 4)).clip(0, 1)
    stain = rng.uniform(0.2, 0.45) * np.array([1.1, rng.uniform(0.8, 1.05), 0.7])
    skin = apple[..., :3]
    skin = skin + marks[..., None] * rng.uniform(0.6, 1) * (stain * skin.max(-1, keepdims=True) - skin)
    return np.dstack([skin.astype(np.uint8), apple[..., 3:]])


def lesions_in(pixels: np.ndarray, mask: np.ndarray) -> list[np.ndarray]:
    """Each masked lesion as RGBA with a soft edge."""
    _, parts, stats, _ = cv2.connectedComponentsWithStats((mask > 127).astype(np.uint8))
    found = []
    for number, (_, _, width, height, area) in enumerate(stats):
        if number and min(width, height) >= 16 and area > 0.45 * width * height:
            soft = cv2.GaussianBlur((parts == number).astype(np.float32), (0, 0), min(width, height) / 16)
            found.append(tight(np.dstack([pixels, ((soft - 0.3) * 420).clip(0, 255).astype(np.uint8)])))
    return found
