"""One training step of the paper's RipenessGAN."""

from __future__ import annotations

from typing import TYPE_CHECKING

from torch import Tensor

from ripeness.training.task import Step

if TYPE_CHECKING:
    from ripeness.ripening.methods.ripenessgan.task import RipenessGANTask


def paper_step(task: RipenessGANTask, step: Step) -> dict[str, Tensor | float]:
    return task._gan_step(step)
