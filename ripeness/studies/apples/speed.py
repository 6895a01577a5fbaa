"""The size and speed of a table's networks."""

import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import nn

from ripeness.apples.runtime import Model

BURST = 5


def parameters(model: nn.Module) -> int:
    return sum(parameter.numel() for parameter in model.parameters())


def in_torch(model: nn.Module, crop: np.ndarray) -> Callable[[], object]:
    """Peers run here, since not all of them can be exported."""
    pixels = torch.tensor(crop[None], device=next(model.parameters()).device)
    return torch.inference_mode()(lambda: model(pixels)[0][0].cpu())  # the copy waits for a GPU


def in_onnx(checkpoint: Path, task: str, crop: np.ndarray) -> Callable[[], object]:
    """As the Grade tab runs it. PyTorch's own overhead would hide what pruning saves."""
    return partial(Model(checkpoint, task), crop[None])


def race(rounds: int, /, **calls: Callable[[], object]) -> dict[str, float]:
    """Median milliseconds. The calls take turns in short bursts, so that a slow moment costs all alike."""
    times: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(rounds):
        for name, call in calls.items():
            call()
            for _ in range(BURST):
                start = time.perf_counter()
                call()
                times[name].append(time.perf_counter() - start)
    return {name: round(1000 * statistics.median(values), 2) for name, values in times.items()}
