"""One training step of the paper's RipenessGAN."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from ripeness.days import LAST_DAY
from ripeness.ripening.augment import Camera
from ripeness.ripening.layers import on_backdrop
from ripeness.ripening.methods.ripenessgan import losses
from ripeness.ripening.methods.ripenessgan.paper import PaperGenerator
from ripeness.ripening.methods.rival_batches import RESTORING, for_critic, gap, tinted, varied
from ripeness.training.task import Step

if TYPE_CHECKING:
    from ripeness.ripening.methods.ripenessgan.task import RipenessGANTask


def paper_step(task: RipenessGANTask, step: Step) -> dict[str, Tensor | float]:
    options, generator = task.options, task.model.generator
    assert isinstance(generator, PaperGenerator)
    sources = task.train.draw(step.rng, options.batch_size, options.unripe_first)
    targets, _ = task.train.partners(step.rng, sources)
    both, days = task.train.batch(np.concatenate([sources, targets]), task.setup.device)
    source, real = varied(both, step.rng, options.brightness).chunk(2)
    learn = _restore if step.progress < options.warm_start else _compete
    logged = learn(task, step, source, real, days[len(sources) :])
    if options.no_checkerboard:
        generator.remove_checkerboard()
    return logged


def _ripened(task: RipenessGANTask, fruits: Tensor, *days: Tensor) -> list[Tensor]:
    """The fruits on each of the days, some of them by way of another light."""
    camera = Camera(fruits, task.options.casts)
    frames = task.model.generator(camera.shoot(fruits), days[0], torch.stack(days, 1))
    return [camera.undo(frame) for frame in frames.unbind(1)]


def _restore(
    task: RipenessGANTask, step: Step, source: Tensor, real: Tensor, day: Tensor
) -> dict[str, Tensor | float]:
    """As a denoising autoencoder: a real fruit is given another's colour, and its day must bring it back."""
    (made,) = _ripened(task, tinted(real, source), day)
    loss = gap(made, real)
    step.update(task.optimizers[0], RESTORING * loss)
    return {"restoring": loss}


def _compete(
    task: RipenessGANTask, step: Step, source: Tensor, real: Tensor, day: Tensor
) -> dict[str, Tensor | float]:
    """The paper's Algorithm 1."""
    options, critic, alpha = task.options, task.critic, source[:, 3:]
    nearby = (day + losses.SIGMA * torch.randn_like(day)).clamp(0, LAST_DAY)
    made, other = _ripened(task, source, day, nearby)
    fake, true = map(critic.see, for_critic(made, alpha, real, options.shift, step.rng))
    seen = [torch.cat([one, two.detach()]) for one, two in zip(true, fake, strict=True)]
    critic_loss = losses.hinge(*critic(*seen, days=day.repeat(2)).chunk(2))
    step.update(task.optimizers[1], critic_loss)
    adversarial = -critic(*fake, days=day).mean()
    # On pixels in -1..1, as in the paper.
    temporal = losses.temporal(on_backdrop(made, alpha), on_backdrop(other, alpha), day - nearby)
    step.update(task.optimizers[0], options.adversarial * adversarial + options.temporal * temporal)
    return {"critic": critic_loss, "adversarial": adversarial, "temporal": temporal}
