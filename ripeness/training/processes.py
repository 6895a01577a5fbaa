"""Several processes on one run, as torchrun or `accelerate launch` starts them."""

from datetime import timedelta

import torch
from accelerate import PartialState
from accelerate.utils import broadcast, reduce
from torch import Tensor, nn


class Processes:
    """Keeps their weights equal. Tasks have several optimisers and passes a step, which DDP cannot follow."""

    def __init__(self, device: torch.device) -> None:
        # The others wait while the main process prepares the data, which can take hours.
        self.state = PartialState(cpu=device.type == "cpu", timeout=timedelta(hours=6))
        self.count, self.index = self.state.num_processes, self.state.process_index
        self.device = self.state.device if self.count > 1 else device

    def average_gradients(self, parameters: list[nn.Parameter]) -> None:
        if self.count == 1:
            return
        gradients = []
        for parameter in parameters:
            parameter.grad = torch.zeros_like(parameter) if parameter.grad is None else parameter.grad
            gradients.append(parameter.grad)
        _unflatten(reduce(_flatten(gradients), "mean"), gradients)

    @torch.no_grad()
    def copy_from_main(self, tensors: list[Tensor]) -> None:
        if self.count > 1 and tensors:
            _unflatten(broadcast(_flatten(tensors)), tensors)

    def agree(self, seconds: float, stopping: bool) -> tuple[float, bool]:
        """The main process's clock, and whether any was told to stop: all must end on the same step."""
        if self.count == 1:
            return seconds, stopping
        mine = torch.tensor([0.0 if self.index else seconds, stopping], device=self.device)
        seconds, stops = reduce(mine, "sum").tolist()
        return seconds, stops > 0


def _flatten(tensors: list[Tensor]) -> Tensor:
    return torch.cat([tensor.flatten() for tensor in tensors])


def _unflatten(flat: Tensor, tensors: list[Tensor]) -> None:
    for tensor, part in zip(tensors, flat.split([tensor.numel() for tensor in tensors]), strict=True):
        tensor.copy_(part.view(tensor.shape))
