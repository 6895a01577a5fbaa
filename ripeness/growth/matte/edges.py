"""Edge-aware upsampling: turn a coarse mask into a matte that follows the photo's own edge."""

import cv2
import numpy as np

COARSE_SIDE = 256


def resize(image: np.ndarray, width: int, height: int) -> np.ndarray:
    if image.shape[:2] == (height, width):
        return image
    shrinking = width < image.shape[1]
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR)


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


def cut_out(photo: np.ndarray, mask: np.ndarray, band: float) -> tuple[np.ndarray, np.ndarray]:
    """The fruit's own colours (continued past its edge) and its opacity, at the photo's size.

    `photo` is float RGB in 0..255. `mask` is a probability at any size, whose edge may be `band`
    photo pixels out. Within that band a pixel is read as a mix of the nearby fruit and the nearby
    background. Where those look alike the photo says nothing, and the mask stands.
    """
    height, width = photo.shape[:2]
    scale = min(1.0, COARSE_SIDE / max(height, width))
    size = max(1, round(width * scale)), max(1, round(height * scale))
    small, coarse = resize(photo, *size), resize(mask, *size)
    reach = max(1, round(band * scale))
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * reach + 1, 2 * reach + 1))
    solid = (coarse > 0.5).astype(np.float32)
    inside, near = cv2.erode(solid, disc), cv2.dilate(solid, disc)
    inside = inside if inside.any() else solid
    fruit, behind = spread(small, inside), spread(small, 1 - near)
    apart = fruit - behind
    distance = np.einsum("ijk,ijk->ij", apart, apart)
    unsure = cv2.blur(near - inside, (3, 3)) * (near.min() == 0)
    trust = np.clip(1.5 * unsure, 0, 1) * near * np.clip((np.sqrt(distance) - 25) / 50, 0, 1)
    # Opacity is affine in the pixel's colour, so only its coefficients need enlarging.
    slope = apart * (trust / (distance + 1))[..., None]
    offset = (1 - trust) * coarse * near - np.einsum("ijk,ijk->ij", slope, behind)
    line = resize(np.dstack([slope, offset]), width, height)
    alpha = np.einsum("ijk,ijk->ij", line[..., :3], photo) + line[..., 3]
    # Skin and backdrop are not flat, so nearly in counts as in, and nearly out as out.
    alpha = np.clip((alpha - 0.2) / 0.6, 0, 1)
    own = alpha**4
    return cv2.blendLinear(photo, resize(fruit, width, height), own, 1 - own), alpha
