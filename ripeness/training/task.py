"""What a task gives the loop, and what the loop gives it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from torch.optim import Optimizer

from ripeness.data.labelling import Labelling
from ripeness.training.options import Options

OptionsT = TypeVar("OptionsT", bound=Options)


@dataclass(frozen=True)
class Setup:
    """Where a task's data is, and where it runs."""

    data: Path
    cache: Path  # a folder inside the run for decoded photos and teacher outputs; deleted at the end
    device: torch.device
    start: Path | None  # the checkpoint to start from
    stages: list[str] | None = None  # the order that the user stated, for `read_staged`
    labelling: Labelling | None = None  # likewise


@dataclass(frozen=True)
class Step:
    """One step's context. Draw only from `rng` and torch's generator, so that a resumed run repeats."""

    number: int
    progress: float  # the share of the budget spent, 0 to 1
    rng: np.random.Generator
    update: Callable[[Optimizer, Tensor], None]  # backward, average over processes, clip, step
    ema: nn.Module  # the running average of `Task.model`, in eval mode


class PerProcess(nn.Module):
    """A module whose buffers each process keeps to itself. All other buffers follow the main process's."""


class Task(ABC, Generic[OptionsT]):
    """Models, batches and a step. The loop owns devices, precision, EMA, logging, saving and resuming."""

    model: nn.Module  # what is averaged and shipped; a step changes its tensors in place, never swaps them
    optimizers: list[Optimizer]  # the loop scales each group's "lr" by the schedule

    def __init__(self, options: OptionsT, setup: Setup) -> None:
        self.options, self.setup = options, setup
        self.auxiliary = nn.ModuleDict()  # trained and resumed but not shipped, such as a discriminator

    @abstractmethod
    def step(self, step: Step) -> dict[str, Tensor | float]:
        """Train on one batch, under autocast, and return the losses to log.

        Every process must call `step.update` equally often. Tensors keep a GPU busier than floats do.
        """

    @abstractmethod
    def validate(self, model: nn.Module) -> dict[str, float]:
        """Quick scores of the averaged model on the validation split, the headline score first."""

    @abstractmethod
    def samples(self, model: nn.Module) -> Image.Image:
        """A grid that shows what the averaged model does."""

    @abstractmethod
    def describe(self, model: nn.Module) -> dict[str, Any]:
        """The checkpoint's `model` config: all that inference needs beside the weights."""
