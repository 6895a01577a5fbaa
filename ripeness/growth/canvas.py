"""Carry a change made on the networks' square back to the photo, at any size."""

from dataclasses import dataclass

import cv2
import numpy as np

from ripeness.growth.fruit import Fruit
from ripeness.growth.matte.edges import resize


@dataclass(frozen=True)
class Change:
    """new = old + `matrix` old + `rest`, in 0..255.

    The matrix acts on the photo's own pixels, so detail finer than the square ripens too.
    """

    matrix: np.ndarray  # 3 x 3
    rest: np.ndarray  # over the fruit's window, at the square's resolution


def changes_between(square: np.ndarray, frames: np.ndarray, place: tuple[slice, slice]) -> list[Change]:
    """What a generator did to one fruit, from its square (S x S x 4) and its D x 3 x S x S frames."""
    before, alpha = np.ascontiguousarray(square[place][..., :3]), square[place][..., 3]
    moved = frames[(..., *place)] - before.transpose(2, 0, 1)
    # Fit the matrix to how the differences between neighbouring pixels changed.
    weight = alpha[::4, 1:].ravel() ** 2
    fine = np.diff(before[::4], axis=1).reshape(-1, 3) * weight[:, None]
    fine_moved = np.diff(moved[:, :, ::4], axis=3).reshape(len(frames), 3, -1) * weight
    # Fine detail is mostly grey. For the colours it lacks, assume that they scale with brightness.
    dimming = (moved[:, :, ::4, ::4] * alpha[::4, ::4]).sum((1, 2, 3)) / (
        (before.sum(2) * alpha)[::4, ::4].sum() + 1
    )
    ridge = (0.01 * np.square(fine).sum() + 1e-4) * np.eye(3, dtype=np.float32)
    matrices = (fine_moved @ fine + dimming[:, None, None] * ridge) @ np.linalg.inv(fine.T @ fine + ridge)
    return [
        Change(matrix, cv2.addWeighted(cv2.merge(list(planes)), 255, cv2.transform(before, matrix), -255, 0))
        for matrix, planes in zip(matrices, moved, strict=True)
    ]


class Canvas:
    """A photo at one size, with each fruit's matte. Pixels outside the mattes are never touched."""

    def __init__(self, photo: np.ndarray, fruits: list[Fruit]) -> None:
        self.photo = photo
        self.regions = [fruit.region(photo) for fruit in fruits]
        self.cuts = [fruit.cut(photo) for fruit in fruits]
        if len(fruits) > 1:
            self._share_seams(fruits)

    def _share_seams(self, fruits: list[Fruit]) -> None:
        """Where fruits touch, their mattes must add up to one, or the seam would ripen twice or not at all."""
        cover, nearby, solid = np.zeros((3, *self.photo.shape[:2]), np.float32)
        for fruit, region, (_, alpha) in zip(fruits, self.regions, self.cuts, strict=True):
            cover[region] += alpha
            solid[region] += resize(fruit.mask, *alpha.shape[::-1])
            nearby[region] += resize(cv2.dilate(fruit.mask, np.ones((5, 5), np.uint8)), *alpha.shape[::-1])
        missing = np.maximum(0, (nearby - 1).clip(0, 1) * (2 * solid - 0.4).clip(0, 1) - cover)
        for fruit, region, (_, alpha) in zip(fruits, self.regions, self.cuts, strict=True):
            alpha /= np.maximum(cover[region], 1)
            alpha += missing[region] * resize(fruit.mask, *alpha.shape[::-1]) / (solid[region] + 1e-6)

    def paint(self, frame: np.ndarray, index: int, change: Change) -> None:
        """Apply one fruit's change to a copy of the photo."""
        (colours, alpha), pixels = self.cuts[index], frame[self.regions[index]]
        moved = cv2.transform(colours, change.matrix)
        moved += resize(change.rest, *alpha.shape[::-1])
        cv2.multiply(moved, cv2.cvtColor(alpha, cv2.COLOR_GRAY2RGB), moved)
        pixels[:] = cv2.add(pixels, moved, dtype=cv2.CV_8U)
