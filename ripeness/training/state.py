"""A run's full state in one safetensors file, so that a save is whole or absent."""

from pathlib import Path

from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.optim import Optimizer

from ripeness.files import atomic


def save_state(
    path: Path, modules: nn.Module, optimizers: list[Optimizer], step: int, seconds: float
) -> None:
    tensors = {f"modules/{key}": value for key, value in modules.state_dict().items()}
    for number, optimizer in enumerate(optimizers):
        for index, slots in optimizer.state_dict()["state"].items():
            tensors |= {f"optimizer{number}/{index}/{slot}": value for slot, value in slots.items()}
    with atomic(path) as partial:
        on_cpu = {key: value.cpu().contiguous() for key, value in tensors.items()}
        save_file(on_cpu, partial, {"step": str(step), "seconds": str(seconds)})


def load_state(path: Path, modules: nn.Module, optimizers: list[Optimizer]) -> tuple[int, float]:
    """Restore weights and optimisers, and return the steps and seconds already spent."""
    parts: dict[str, dict[str, Tensor]] = {}
    for key, value in load_file(path).items():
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
        spent = file.metadata()
    return int(spent["step"]), float(spent["seconds"])
