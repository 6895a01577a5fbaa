"""A checkpoint as an ONNX model."""

import io
import warnings
from pathlib import Path

import onnx
import torch

from ripeness.apples import networks
from ripeness.files import COMMENT


def to_onnx(folder: Path) -> bytes:
    """The input is N x H x W x 3 RGB bytes, with H and W multiples of 32. The config goes in the metadata."""
    network, shape = networks.load(folder)
    axes = {"pixels": {0: "batch", 1: "height", 2: "width"}}
    if shape.task == "grader":
        axes["logits"] = {0: "batch"}
    else:
        cells = {0: "batch", 1: "cells"}
        axes |= {"boxes": cells, "scores": cells, "area": {0: "batch", 1: "rows", 2: "columns"}}
    file = io.BytesIO()
    # The tracing exporter takes under a second where the newer one takes ten, and a first photo waits for it.
    with warnings.catch_warnings(action="ignore"), torch.autocast("cpu", enabled=False):
        torch.onnx.export(
            network,
            (torch.zeros(1, shape.size, shape.size, 3, dtype=torch.uint8),),
            file,  # type: ignore[arg-type]
            input_names=["pixels"],
            output_names=list(axes)[1:],
            dynamic_axes=axes,
            opset_version=17,
            dynamo=False,
        )
    model = onnx.load_model_from_string(file.getvalue())
    model.producer_name = COMMENT.decode()
    onnx.helper.set_model_props(model, {"ripeness": shape.model_dump_json()})
    return model.SerializeToString()
