"""A checkpoint's networks as ONNX, each for one fruit at a time."""

from pathlib import Path

import numpy as np

from ripeness import checkpoints
from ripeness.nn.runtime import export_onnx
from ripeness.ripening.methods.ripenessgan.fronts import FrontGenerator
from ripeness.ripening.methods.ripenessgan.model import build
from ripeness.ripening.turning import NOISE, Plan


def to_onnx(folder: Path, side: int | None) -> bytes:
    """The generator for squares of this side, or with no side the estimator."""
    model = checkpoints.load_model(folder, "ripenessgan", build).eval()
    fruit = np.zeros((1, 4, *[side or model.config.size] * 2), np.float32)
    if side is None:
        return export_onnx(model.estimator, {"fruit": fruit}, {"day": {}})
    inputs = {"fruit": fruit, "own": np.zeros(1, np.float32)}
    if isinstance(model.generator, FrontGenerator):
        model.generator.forward = model.generator.plan  # type: ignore[method-assign,assignment]
        inputs["noise"] = np.zeros((1, NOISE, side // 2, side // 2), np.float32)
        return export_onnx(model.generator, inputs, {name: {} for name in Plan._fields})
    inputs["days"] = np.zeros((1, 2), np.float32)
    return export_onnx(model.generator, inputs, {"days": {1: "count"}, "frames": {1: "count"}})
