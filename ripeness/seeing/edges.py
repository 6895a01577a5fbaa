"""Edge-aware upsampling: turn a coarse mask into a matte that follows the photo's own edge."""

import cv2
import numpy as np

from ripeness.nn.resizing import resize, resized_rows

COARSE_SIDE = 256


def spread(colours: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Keep the colours where `known` is 1, and fill the rest from the nearest known ones."""
    levels = [np.dstack([colours * known[..., None], known])]
    while min(levels[-1].shape[:2]) > 2:
        levels.append(cv2.pyrDown(levels[-1]))
    filled = levels.pop()
    for level in reversed(levels):
        # Coarser levels count for ever less, so they matter only where nothing nearer is known.
        filled = cv2.scaleAdd(cv2.pyrUp(filled, dstsize=level.shape[1::-1]), 0.02, level)
    return filled[..., :3] / np.maximum(filled[..., 3:], 1e-30)


class Outline:
    """Parts a fruit from what is behind it, in RGB bytes of any size.

    `mask` is a probability at any size, whose edge may be `band` photo pixels out. Within that band a
    pixel is read as a mix of the nearby fruit and the nearby background. Where those look alike, or
    `neighbours` says that the background is another fruit, the mask stands.
    """

    def __init__(
        self, photo: np.ndarray, mask: np.ndarray, band: float, neighbours: np.ndarray | None = None
    ) -> None:
        self.photo = photo
        height, width = photo.shape[:2]
        scale = min(1.0, COARSE_SIDE / max(height, width))
        size, skip = (max(1, round(width * scale)), max(1, round(height * scale))), max(1, int(0.3 / scale))
        small, coarse = resize(photo[::skip, ::skip], *size).astype(np.float32), resize(mask, *size)
        reach = max(1, round(band * scale))
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * reach + 1, 2 * reach + 1))
        solid = (coarse > 0.5).astype(np.float32)
        inside, near = cv2.erode(solid, disc), cv2.dilate(solid, disc)
        inside = inside if inside.any() else solid
        self.skin, behind = spread(small, inside), spread(small, 1 - near)
        apart = self.skin - behind
        distance = np.einsum("ijk,ijk->ij", apart, apart)
        unsure = cv2.blur(near - inside, (3, 3)) * (near.min() == 0)
        trust = np.clip(1.5 * unsure, 0, 1) * near * np.clip((np.sqrt(distance) - 25) / 50, 0, 1)
        if neighbours is not None:  # the two mattes must add up to one, or the seam would not ripen
            others = resize(neighbours, *size)
            seam, both = cv2.dilate(others, disc).clip(0, 1), coarse + others
            trust *= 1 - seam
            coarse = coarse + seam * (coarse / np.maximum(both, 0.4) - coarse)
        # Opacity is affine in the pixel's colour, so only its coefficients need enlarging.
        slope = apart * (trust / (distance + 1))[..., None]
        offset = (1 - trust) * coarse * near - np.einsum("ijk,ijk->ij", slope, behind)
        # Skin and backdrop are not flat, so nearly in counts as in, and nearly out as out.
        self.line = np.dstack([slope, offset - 0.2]) / 0.6

    def cut(self, rows: slice | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The fruit's own colours in 0..255, continued past its edge, and its opacity."""
        height, width = self.photo.shape[:2]
        rows = rows or slice(0, height)
        pixels = self.photo[rows].astype(np.float32)
        terms = cv2.multiply(
            resized_rows(self.line, width, height, rows), cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA)
        )
        alpha = cv2.transform(terms, np.ones((1, 4))).clip(0, 1)
        own = np.square(np.square(alpha))
        return cv2.blendLinear(pixels, resized_rows(self.skin, width, height, rows), own, 1 - own), alpha
