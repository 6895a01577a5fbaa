"""A run's full state in one safetensors file, so that a save is whole or absent."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.optim import Optimizer

from ripeness.checkpoints import read_tensors
from ripeness.files import atomic
from ripeness.training.failures import Diverged
from ripeness.training.run import Spec


@dataclass
class Clock:
    """The steps and seconds that a run has used."""

    step: int = 0
    seconds: float = 0.0  # spent training
    prepared: float = 0.0  # spent before the first step, on reading the data and building the networks

    def progress(self, spec: Spec) -> float:
        return min(1.0, self.step / spec.steps if spec.steps else self.seconds / self._allowance(spec))

    def seconds_left(self, spec: Spec, step_seconds: float) -> float:
        left = (spec.steps - self.step) * step_seconds if spec.steps else self._allowance(spec) - self.seconds
        return max(0.0, left)

    def _allowance(self, spec: Spec) -> float:
        """A budget in minutes includes preparing, but slow preparing still leaves half of it to train in."""
        budget = 60 * (spec.minutes or 0)
        return max(budget - self.prepared, budget / 2)


def save_state(path: Path, modules: nn.Module, optimizers: list[Optimizer], clock: Clock) -> None:
    tensors = {f"modules/{key}": value for key, value in modules.state_dict().items()}
    for number, optimizer in enumerate(optimizers):
        for index, slots in optimizer.state_dict()["state"].items():
            tensors |= {f"optimizer{number}/{index}/{slot}": value for slot, value in slots.items()}
    # Copies, because safetensors refuses tensors that share memory, as tied weights do.
    copies = {key: value.cpu().contiguous().clone() for key, value in tensors.items() if value is not None}
    if any(value.isnan().any() for value in copies.values()):
        raise Diverged  # and keep the last good save
    with atomic(path) as partial:
        save_file(copies, partial, {"clock": json.dumps(asdict(clock))})


def load_state(path: Path, modules: nn.Module, optimizers: list[Optimizer]) -> Clock:
    """Restore weights and optimisers, and return the budget already spent."""
    parts: dict[str, dict[str, Tensor]] = {}
    for key, value in read_tensors(path).items():
        part, name = key.split("/", 1)
        parts.setdefault(part, {})[name] = value
    modules.load_state_dict(parts["modules"])
    for number, optimizer in enumerate(optimizers):
        parameters = [parameter for group in optimizer.param_groups for parameter in group["params"]]
        slots: dict[int, dict[str, Tensor]] = {}
        for key, value in parts.get(f"optimizer{number}", {}).items():
            index, slot = key.split("/")
            parameter = parameters[int(index)]
            # Fused optimisers walk raw memory, so each slot needs its parameter's layout.
            if value.shape == parameter.shape:
                value = parameter.detach().clone().copy_(value)
            slots.setdefault(int(index), {})[slot] = value
        optimizer.load_state_dict(optimizer.state_dict() | {"state": slots})
    with safe_open(path, "pt") as file:
        return Clock(**json.loads(file.metadata()["clock"]))
