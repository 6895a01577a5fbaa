"""Runs the matte in ONNX Runtime, so that finding fruit does not wait for torch."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np
import onnxruntime

from ripeness import checkpoints
from ripeness.nn.resizing import resize
from ripeness.nn.runtime import cached_session, export_onnx
from ripeness.seeing.features import WIDTH

CELL = 16  # pixels of the matte's photo for each DINOv2 patch


def mark(photo: np.ndarray, patches: np.ndarray) -> np.ndarray:
    """The chances of skin and of core, for each of CELL x CELL pixels a patch."""
    height, width = (CELL * side for side in patches.shape[:2])
    inputs = {"photo": resize(photo, width, height)[None], "patches": patches[None]}
    logits = cv2.resize(cv2.merge(list(session().run(None, inputs)[0][0])), (width, height))
    return 0.5 + 0.5 * np.tanh(logits / 2)


@cache
def session() -> onnxruntime.InferenceSession:
    folder = checkpoints.find("matte")

    def export() -> bytes:
        from ripeness.seeing.network import load_matte

        inputs: dict[str, np.ndarray] = {
            "photo": np.zeros((1, 4 * CELL, 4 * CELL, 3), np.uint8),
            "patches": np.zeros((1, 4, 4, WIDTH), np.float32),
        }
        axes = {"photo": {1: "height", 2: "width"}, "patches": {1: "rows", 2: "columns"}}
        return export_onnx(load_matte(folder), inputs, axes | {"marks": {2: "down", 3: "across"}})

    return cached_session(export, [folder / "model.safetensors", Path(__file__).with_name("network.py")])
