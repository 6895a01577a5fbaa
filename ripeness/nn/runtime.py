"""Runs networks in ONNX Runtime. Exports are cached on disk, so later starts never import torch."""

import contextlib
import hashlib
import io
import os
import threading
import warnings
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from ripeness import paths
from ripeness.errors import InputError
from ripeness.files import write_bytes

MOST_OPEN = 12
_EXPORTING = threading.RLock()  # torch's exporter keeps global state
_sessions: dict[str, onnxruntime.InferenceSession] = {}


def cached_session(
    export: Callable[[], bytes], sources: Iterable[Path], part: str = ""
) -> onnxruntime.InferenceSession:
    """The session of the model that `export` gives. It is called, and may import torch, only on a miss.

    `sources` are all the files that decide the model: weights, config and code. Their contents are the key,
    with `part` if they hold several networks.
    """
    try:
        key = hashlib.sha256(b"".join(file.read_bytes() for file in sources) + part.encode()).hexdigest()[:24]
    except OSError as error:
        raise InputError(f"The weights in {error.filename} cannot be read: {error.strerror}.") from None
    with _EXPORTING:
        _sessions[key] = session = _sessions.pop(key, None) or open_session(_cached(key, export))
        if len(_sessions) > MOST_OPEN:
            del _sessions[next(iter(_sessions))]  # the one unused for longest
    return session


def export_onnx(network: Any, inputs: dict[str, np.ndarray], axes: dict[str, dict[int, str]]) -> bytes:
    """Trace a torch module. `axes` names the free axes of the inputs, and of every output in order."""
    import torch

    file = io.BytesIO()
    # The tracing exporter takes under a second where the newer one takes ten, and a first photo waits for it.
    with warnings.catch_warnings(action="ignore"), torch.autocast("cpu", enabled=False):
        torch.onnx.export(
            network,
            tuple(map(torch.from_numpy, inputs.values())),
            file,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=[name for name in axes if name not in inputs],
            dynamic_axes=axes,
            opset_version=17,
            dynamo=False,
        )
    return file.getvalue()


def thread_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return int(os.environ.get("OMP_NUM_THREADS") or min(4, cores))


def open_session(model: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = thread_count()
    # Sessions take turns, so one's idle threads must not hold the cores.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def _cached(key: str, export: Callable[[], bytes]) -> bytes:
    folder = paths.cache() / "onnx"

    def place(model: bytes) -> Path:  # the checksum in the name shows up a damaged file
        return folder / f"{key}-{zlib.crc32(model):08x}.onnx"

    for file in folder.glob(f"{key}-*.onnx"):
        with contextlib.suppress(OSError):
            if file == place(model := file.read_bytes()):
                return model
    model = export()
    with contextlib.suppress(OSError):  # a read-only home only costs time
        write_bytes(place(model), model)
    return model
