"""A checkpoint as an ONNX model."""

from pathlib import Path

import numpy as np
import onnx

from ripeness.apples import networks
from ripeness.files import COMMENT
from ripeness.nn.runtime import export_onnx


def to_onnx(folder: Path) -> bytes:
    """The input is N x H x W x 3 RGB bytes, with H and W multiples of 32. The config goes in the metadata."""
    network, shape = networks.load(folder)
    axes = {"pixels": {0: "batch", 1: "height", 2: "width"}}
    if shape.task == "grader":
        axes["logits"] = {0: "batch"}
    else:
        cells = {0: "batch", 1: "cells"}
        axes |= {"boxes": cells, "scores": cells, "area": {0: "batch", 1: "rows", 2: "columns"}}
    inputs = {"pixels": np.zeros((1, shape.size, shape.size, 3), np.uint8)}
    model = onnx.load_model_from_string(export_onnx(network, inputs, axes))
    model.producer_name = COMMENT.decode()
    onnx.helper.set_model_props(model, {"ripeness": shape.model_dump_json()})
    return model.SerializeToString()
