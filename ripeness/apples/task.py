"""What the three apple tasks share: first weights, attention, pruning, the teacher and the optimiser."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from ripeness import checkpoints
from ripeness.apples import networks, pruning
from ripeness.apples.config import SHIPPED_WEIGHTS, NetworkConfig, read_network_config
from ripeness.apples.confirm import confirm
from ripeness.apples.options import AppleOptions
from ripeness.errors import InputError
from ripeness.training.task import Step, Task

OptionsT = TypeVar("OptionsT", bound=AppleOptions)


class AppleTask(Task[OptionsT]):
    """The base of the grader's, the finder's and the defect detector's tasks."""

    name: str
    model: networks.Network
    teacher: Any = None

    def prepare(self, classes: list[str], teacher: str) -> None:
        """Make the network, the teacher and the optimiser. `auxiliary` must be complete by now."""
        options = self.options
        shipped = SHIPPED_WEIGHTS[self.name] if options.weights == "shipped" else None
        start = self.setup.start or (checkpoints.find(shipped) if shipped else None)
        self.shape = NetworkConfig(
            task=self.name, classes=classes, size=options.size, attention=options.attention
        )
        self.model = self._first_weights(start)
        if start and read_network_config(start).kind and self._shows_apples():
            self.shape.kind = "apple"
        if options.pruning != "none":
            self._prune(start)
        if options.pruning == "distillation" and not options.teacher:
            teacher = str(start)
        if teacher:
            self.teacher, taught = networks.load(checkpoints.find(teacher), self.name)
            if taught.classes != classes:
                listed = ", ".join(taught.classes)
                raise InputError(f"The teacher's classes ({listed}) are not the data set's.")
            self.teacher.to(self.setup.device, memory_format=torch.channels_last)
        if start or options.weights == "imagenet":
            self.model.trunk.freeze_costly()
        self.optimizers = [self.optimizer(("trunk.st", "top."))]

    def learn(self, step: Step, losses: dict[str, Tensor]) -> dict[str, Tensor | float]:
        """Take a step on the sum of the losses, with the teacher's part weighted by alpha."""
        if self.options.sparsity:
            losses["sparsity"] = self.options.sparsity * pruning.sparsity_penalty(self.model.trunk)
        alpha = self.options.alpha
        weights = {"labels": 1 - alpha, "teacher": alpha} if "teacher" in losses else {}
        total = torch.stack([weights.get(name, 1) * loss for name, loss in losses.items()]).sum()
        step.update(self.optimizers[0], total)
        return dict(losses)

    def tensor(self, array: np.ndarray | list[np.ndarray]) -> Tensor:
        values = torch.from_numpy(np.array(array))
        # Apple's GPUs have no float64, which is numpy's default.
        return (values.float() if values.is_floating_point() else values).to(self.setup.device)

    def describe(self, model: nn.Module) -> dict[str, Any]:
        return self.shape.model_dump(exclude={"task"}) | {"widths": pruning.widths(self.model.trunk)}

    def fruit(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Some training pictures, each with the boxes of its whole fruit."""
        return iter(())

    def _shows_apples(self) -> bool:
        """Were these weights for pears, the seeing stage's check would refuse all that they find."""
        try:
            named = [confirm(pixels, boxes)[0].mean() for pixels, boxes in self.fruit()]
        except InputError:  # its model could not be downloaded
            return True
        return bool(named) and bool(np.mean(named) >= 0.4)

    def _first_weights(self, start: Path | None) -> networks.Network:
        if start is None:
            try:
                return networks.build(self.shape, pretrained=self.options.weights == "imagenet")
            except InputError as error:
                raise InputError(f"{error}\nweights=shipped needs no download.") from None
        # Any apple checkpoint will do. Layers that are new, or that mean something else here, start afresh.
        earlier = read_network_config(start)
        model = networks.build(self.shape.model_copy(update={"widths": earlier.widths}))
        weights = networks.load(start)[0].state_dict()
        if earlier.classes != self.shape.classes:
            weights = {key: value for key, value in weights.items() if not key.startswith("head.")}
        model.load_state_dict(weights, strict=False)
        return model

    def _prune(self, start: Path | None) -> None:
        method = self.options.pruning
        if start is None:
            raise InputError("Pruning needs trained weights: give a checkpoint to start from.")
        runs = checkpoints.read_config(start).training
        if method == "sparsity" and not (runs and runs[-1].get("options", {}).get("sparsity")):
            raise InputError(
                "Pruning by sparsity starts from a run with the penalty on, such as sparsity=0.0001."
            )
        pruning.prune(self.model.trunk, method, self.options.prune_share)

    def optimizer(self, pretrained: tuple[str, ...]) -> torch.optim.AdamW:
        """Weights whose names start with one of `pretrained` learn at the trunk's rate."""
        groups: dict[tuple[bool, bool], list[nn.Parameter]] = {}
        for name, parameter in [*self.model.named_parameters(), *self.auxiliary.named_parameters()]:
            if parameter.requires_grad:
                trained = name.startswith(pretrained)
                groups.setdefault((trained, parameter.ndim > 1), []).append(parameter)
        rates = [
            {
                "params": parameters,
                "lr": self.options.learning_rate * (self.options.trunk_rate if trained else 1),
                "weight_decay": self.options.weight_decay if decays else 0.0,
            }
            for (trained, decays), parameters in groups.items()
        ]
        return torch.optim.AdamW(rates)


def some(numbers: np.ndarray, most: int = 12) -> np.ndarray:
    return numbers[:: 1 + len(numbers) // most]
