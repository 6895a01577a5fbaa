"""What a method costs: parameters, time for one image, and memory for one training step."""

import copy
import statistics
import tempfile
import weakref
from pathlib import Path
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from ripeness.days import LAST_DAY
from ripeness.ripening.methods.registry import Model
from ripeness.training.devices import work_seconds
from ripeness.training.mapped import unmapping
from ripeness.training.run import Run
from ripeness.training.session import Session
from ripeness.training.trainer import Trainer


def parameters(model: Model) -> int:
    """Of the networks that draw. The day estimator and the matte are left out for every method."""
    others = "estimator", "matte"
    return sum(p.numel() for name, p in model.named_parameters() if not name.startswith(others))


@torch.inference_mode()
def image_ms(model: Model, size: int, device: torch.device) -> float:
    """The median time to take one unripe fruit to the last day. On a CPU, processor time for each thread."""
    fruit = torch.rand(1, 4, size, size, device=device)
    days = torch.tensor([[0.0], [LAST_DAY]], device=device)
    times: list[float] = []
    while len(times) < 4 or (sum(times) < 0.5 and len(times) < 100):
        began = work_seconds(device)
        model.generator(fruit, days[0], days[1:]).cpu()
        times.append(work_seconds(device) - began)
    return 1000 * statistics.median(times[1:])


def training_mb(run: Run, device: torch.device, **changes: Any) -> float:
    """The most memory that tensors hold in a run's first steps: weights, optimisers and activations."""
    spec = copy.deepcopy(run.spec)
    spec.options |= {"max_photos": 100, "compile": "off", **changes}
    with tempfile.TemporaryDirectory() as folder, unmapping():
        return _peak_bytes(Run.create(Path(folder), spec), device) / 2**20


def _peak_bytes(run: Run, device: torch.device) -> int:
    trainer = Trainer(Session(run, main=True), device)
    with PeakMemory() as memory:
        for _ in range(3):
            trainer.step(0)
    return memory.peak


class PeakMemory(TorchDispatchMode):
    """Counts each tensor's storage from its first use until it is freed, on any device."""

    def __init__(self) -> None:
        super().__init__()
        self.held: dict[int, int] = {}
        self.peak = 0

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **kwargs or {})
        for leaf in tree_leaves((args, result)):
            if isinstance(leaf, torch.Tensor) and id(storage := leaf.untyped_storage()) not in self.held:
                self.held[id(storage)] = storage.nbytes()
                weakref.finalize(storage, self.held.pop, id(storage))
        self.peak = max(self.peak, sum(list(self.held.values())))
        return result
