"""Real photos for scenes, with what little is known about their pixels.

If every real photo were background and every fruit pasted, the matte would learn to find pasting.
Each is H x W x 7 bytes: RGB, then the labels fruit, core, core known and fruit known.
"""

from pathlib import Path

import cv2
import numpy as np

from ripeness.photos import open_photo, photos_in

SIDE = 416
NOTHING = (0, 0, 255, 255)


def load_surroundings(backgrounds: Path | None, heaps: Path | None) -> list[np.ndarray]:
    photos = [_background(path) for path in (photos_in(backgrounds) if backgrounds else [])]
    return photos + [_heap(path) for path in (photos_in(heaps) if heaps else [])]


def _background(path: Path) -> np.ndarray:
    """No fruit, except in the boxes of a YOLO file beside the photo."""
    photo = np.asarray(open_photo(path, SIDE))
    labels = np.full((*photo.shape[:2], 4), NOTHING, np.uint8)
    if not (file := path.with_suffix(".txt")).exists():
        return np.dstack([photo, labels])
    size = photo.shape[1::-1]
    boxes = [np.array(line.split()[1:5], float) * (size * 2) for line in file.read_text().splitlines()]
    # From the outside in: unsure, fruit, fruit and core.
    for scale, marks in [(1.25, (0, 0, 0, 0)), (0.75, (255, 0, 0, 255)), (0.35, (255, 255, 255, 255))]:
        for x, y, width, height in boxes:
            cv2.ellipse(labels, ((x, y), (scale * width, scale * height), 0), marks, -1)
    # People leave piles unboxed, so whatever has the boxed fruit's hue is not trusted as background.
    hue, ranges = [cv2.cvtColor(photo, cv2.COLOR_RGB2HSV)], [0, 180, 0, 256]
    counts = cv2.calcHist(hue, [0, 1], labels[..., 0].copy(), [18, 5], ranges)
    common = (counts > 0.04 * counts.sum()) * np.float32(255)
    alike = cv2.blur(cv2.calcBackProject(hue, [0, 1], common, ranges, 1), (15, 15)) > 60
    labels[(alike | (not boxes)) & (labels[..., 0] == 0)] = 0
    return np.dstack([photo, labels])


def _heap(path: Path) -> np.ndarray:
    """The middle of a photo of heaped produce, in which the brighter pixels are surely fruit."""
    photo = np.asarray(open_photo(path, SIDE))
    height, width = photo.shape[:2]
    photo = photo[height // 6 : -height // 6, width // 6 : -width // 6]
    light = cv2.blur(photo.max(2), (5, 5))
    fruit = np.uint8(255) * (light > np.percentile(light, 45))
    return np.dstack([photo, fruit, 0 * fruit, 0 * fruit, fruit])
