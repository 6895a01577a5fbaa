"""Runs a checkpoint in ONNX Runtime. The export is cached on disk, so later starts never import torch."""

import contextlib
import hashlib
import os
import threading
from functools import lru_cache
from pathlib import Path

import numpy as np
import onnxruntime

from ripeness import checkpoints, paths
from ripeness.apples.config import read_network_config
from ripeness.errors import InputError
from ripeness.files import atomic

_EXPORTING = threading.Lock()  # torch's exporter keeps global state
_CODE = [Path(__file__).with_name(f"{name}.py") for name in ("attention", "trunk", "networks", "export")]


class Model:
    def __init__(self, name: str | Path, task: str) -> None:
        folder = checkpoints.find(name)
        self.shape = read_network_config(folder, task)
        try:
            files = [folder / "model.safetensors", folder / "config.json", *_CODE]
            digest = hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
        except OSError as error:
            raise InputError(f"The weights in {folder} cannot be read: {error.strerror}.") from None
        with _EXPORTING:
            self.session = _session(folder, digest[:24])

    def __call__(self, pixels: np.ndarray) -> list[np.ndarray]:
        return self.session.run(None, {"pixels": pixels})


def open_session(model: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    options.intra_op_num_threads = int(os.environ.get("OMP_NUM_THREADS") or min(4, cores))
    # Three sessions take turns, so one's idle threads must not hold the cores.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


@lru_cache(9)
def _session(folder: Path, digest: str) -> onnxruntime.InferenceSession:
    cached = paths.home() / "cache" / "onnx" / f"{digest}.onnx"
    if cached.exists():
        return open_session(cached.read_bytes())
    from ripeness.apples.export import to_onnx

    model = to_onnx(folder)
    with contextlib.suppress(OSError), atomic(cached) as partial:  # a read-only home only costs time
        partial.write_bytes(model)
    return open_session(model)
