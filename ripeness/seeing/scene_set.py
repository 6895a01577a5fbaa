"""Scenes with their DINOv2 tokens, made once and kept on disk: DINOv2 is too slow to run at every step."""

from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from ripeness.files import atomic
from ripeness.nn.resizing import resize
from ripeness.seeing.features import WIDTH, patch_features
from ripeness.seeing.labelled import UNKNOWN, Labelled
from ripeness.seeing.matte import CELL
from ripeness.seeing.scenes import SIDE, Scene, Scenes

GRID, HALF = SIDE // CELL, SIDE // 2
ROW = np.dtype(
    [
        ("photo", np.uint8, (SIDE, SIDE, 3)),
        ("labels", np.uint8, (HALF, HALF, 3)),  # skin, core, and whether those two are known
        ("mask", np.uint8, (HALF, HALF)),
        ("kinds", "S24", UNKNOWN),
        ("patches", np.float16, (GRID, GRID, WIDTH)),
    ]
)


class SceneSet:
    def __init__(self, photos: list[Labelled], count: int, file: Path) -> None:
        if not file.exists():
            scenes, rng = Scenes(photos), np.random.default_rng(0)
            with atomic(file) as partial, partial.open("wb") as out:
                for _ in tqdm(range(count), "Making scenes", leave=False, disable=None):
                    out.write(_row(scenes.draw(rng)).tobytes())
        self.rows = np.memmap(file, ROW, "r")

    def batch(self, indices: np.ndarray, device: torch.device) -> tuple[Tensor, Tensor, Tensor]:
        """Photos, patch tokens and labels, all with their channels last."""
        photos, patches, labels = (
            torch.from_numpy(self.rows[name][indices]).to(device) for name in ("photo", "patches", "labels")
        )
        return photos, patches.float(), labels / 255


def _row(scene: Scene) -> np.ndarray:
    row, core = np.zeros((), ROW), np.zeros((SIDE, SIDE), np.float32)
    for number in np.unique(scene.mask[(scene.mask > 0) & (scene.mask < UNKNOWN)]):
        # The inner part of a fruit. Touching fruits keep separate cores.
        depth = cv2.distanceTransform((scene.mask == number).astype(np.uint8), cv2.DIST_L2, 3)
        core[depth > 0.36 * min(depth.max(), SIDE / 2)] = 1
    row["labels"] = 255 * resize(np.dstack([scene.skin, core, scene.mask < UNKNOWN]), HALF, HALF).clip(0, 1)
    row["photo"], row["mask"] = scene.photo, scene.mask[::2, ::2]
    row["kinds"][: len(scene.kinds)] = [kind.encode() for kind in scene.kinds]
    row["patches"] = patch_features(scene.photo, GRID, GRID)
    return row
