"""Carry a change made on the networks' square back to the photo, at any size."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ripeness.nn.resizing import resized_rows
from ripeness.ripening.looks import Repainting
from ripeness.seeing.edges import Outline

STRIP_PIXELS = 250_000  # working in strips keeps memory small at any photo size


@dataclass(frozen=True)
class Change:
    """new = old + `matrix` old + `rest`, in 0..255.

    The matrix acts on the photo's own pixels, so detail finer than the square ripens too.
    """

    matrix: np.ndarray  # 3 x 3
    rest: np.ndarray  # over the fruit's window, at the square's resolution

    def moved(self, colours: np.ndarray, height: int, rows: slice) -> np.ndarray:
        """new - old, for some rows of a window of this height."""
        return cv2.transform(colours, self.matrix) + resized_rows(self.rest, colours.shape[1], height, rows)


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


def apart(regions: list[tuple[slice, slice]]) -> list[list[int]]:
    """The regions' numbers, in groups within which none overlap, so that threads never share a pixel."""

    def overlap(one: int, other: int) -> bool:
        return all(
            a.start < b.stop and b.start < a.stop for a, b in zip(regions[one], regions[other], strict=True)
        )

    groups: list[list[int]] = []
    for number in range(len(regions)):
        free = next((group for group in groups if not any(overlap(number, other) for other in group)), None)
        if free is None:
            groups.append([number])
        else:
            free.append(number)
    return groups


def paint(frames: list[np.ndarray], outline: Outline, changes: Sequence[Change | Repainting]) -> None:
    """Apply one of a fruit's changes to each copy of its region. Outside its matte no pixel is touched."""
    height, width = outline.photo.shape[:2]
    step = STRIP_PIXELS // width + 1
    for top in range(0, height, step):
        rows = slice(top, min(top + step, height))
        colours, alpha = outline.cut(rows)
        # Cameras store hue at half resolution, so a fruit's hue bleeds a pixel past its brightness.
        soft = cv2.GaussianBlur(alpha, (5, 5), 1)
        of_hue, of_light = cv2.cvtColor(soft, cv2.COLOR_GRAY2RGB), alpha - soft
        for frame, change in zip(frames, changes, strict=True):
            moved = change.moved(colours, height, rows)
            light = cv2.cvtColor(moved, cv2.COLOR_RGB2GRAY) * of_light
            moved *= of_hue
            moved += cv2.cvtColor(light, cv2.COLOR_GRAY2RGB)
            pixels = frame[rows]
            pixels[:] = cv2.add(pixels, moved, dtype=cv2.CV_8U)
