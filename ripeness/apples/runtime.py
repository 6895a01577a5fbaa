"""An apple checkpoint, run in ONNX Runtime."""

from pathlib import Path

import numpy as np

from ripeness import checkpoints, paths
from ripeness.apples.config import read_network_config
from ripeness.apples.memory import Memory
from ripeness.apples.names import OTHER
from ripeness.nn.runtime import cached_session

_CODE = ["apples/attention", "apples/trunk", "apples/networks", "apples/export", "nn/mobilenet"]


class Model:
    """Takes N x H x W x 3 RGB bytes, and gives the network's outputs."""

    def __init__(self, name: str | Path, task: str) -> None:
        folder = checkpoints.find(name)
        self.shape = read_network_config(folder, task)

        def export() -> bytes:
            from ripeness.apples.export import to_onnx

            return to_onnx(folder)

        code = [paths.PACKAGE / f"{module}.py" for module in _CODE]
        self.session = cached_session(export, [folder / "model.safetensors", folder / "config.json", *code])
        self.grades = tuple(name for name in self.shape.classes if name != OTHER)
        self.columns = (*self.grades, OTHER)
        self.memory = Memory.read(folder, len(self.columns)) if self.shape.examples else None

    def __call__(self, pixels: np.ndarray) -> list[np.ndarray]:
        return self.session.run(None, {"pixels": pixels})
