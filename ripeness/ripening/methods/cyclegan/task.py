"""Train CycleGAN between the first stage and each later one."""

from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ripeness.ripening.augment import turn
from ripeness.ripening.layers import on_backdrop
from ripeness.ripening.methods.cyclegan.model import CycleConfig, CycleGAN, PatchGAN
from ripeness.ripening.methods.cyclegan.options import CycleOptions
from ripeness.ripening.methods.staged_task import BaselineTask
from ripeness.training.task import PerProcess, Setup, Step


class Pool(PerProcess):
    """Earlier fakes with their stages, which steady a discriminator. As buffers, they are resumed."""

    fakes: Tensor
    stages: Tensor

    def __init__(self, count: int, side: int) -> None:
        super().__init__()
        self.register_buffer("fakes", torch.zeros(count, 3, side, side))
        self.register_buffer("stages", torch.full((count,), -1))

    def swap(self, fakes: Tensor, stages: Tensor, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
        """Trade about half of the fakes for earlier ones."""
        fakes, stages = fakes.detach().clone(), stages.clone()
        for row in np.flatnonzero(rng.random(len(fakes)) < 0.5).tolist():
            slot = int(rng.integers(len(self.fakes)))
            fake, stage = self.fakes[slot].clone(), self.stages[slot].clone()
            self.fakes[slot], self.stages[slot] = fakes[row], stages[row]
            filled = stage >= 0  # an `if` would make a GPU wait
            fakes[row], stages[row] = fake.where(filled, fakes[row]), stage.where(filled, stages[row])
        return fakes, stages


class CycleTask(BaselineTask[CycleOptions]):
    model: CycleGAN

    def __init__(self, options: CycleOptions, setup: Setup) -> None:
        super().__init__(options, setup)
        self.adopt(CycleGAN(CycleConfig(**options.model_dump(), **self.crop)), "cyclegan")
        self.critics = [PatchGAN(options.critic_width, len(self.staged.stages)) for _ in range(2)]
        self.pools = [Pool(options.pool, options.size) for _ in range(2)]
        self.auxiliary.update({"critics": nn.ModuleList(self.critics), "pools": nn.ModuleList(self.pools)})
        adam = partial(torch.optim.Adam, lr=options.learning_rate, betas=(0.5, 0.999))
        self.optimizers = [adam(self.model.parameters()), adam(self.auxiliary.parameters())]

    def step(self, step: Step) -> dict[str, Tensor | float]:
        options, device = self.options, self.setup.device
        unripe = step.rng.choice(np.flatnonzero(self.train.stages == 0), options.batch_size)
        riper = self.train.draw(step.rng, options.batch_size, first=0)
        first, later = (turn(self.train.batch(picks, device)[0], step.rng) for picks in (unripe, riper))
        stages = torch.from_numpy(self.train.stages[riper]).to(device)
        ways = [
            (self.model.there, self.model.back, first, later, stages),
            (self.model.back, self.model.there, later, first, 0 * stages),
        ]
        terms = dict.fromkeys(("adversarial", "cycle", "identity"), first.new_zeros(()))
        critic_loss = first.new_zeros(())
        for way, critic, pool in zip(ways, self.critics, self.pools, strict=True):
            go, come, source, target, goal = way
            made, same = go(*torch.cat([source, target]).split(3, 1), stages.repeat(2)).chunk(2)
            fake = on_backdrop(made, source[:, 3:])
            terms["adversarial"] = terms["adversarial"] + (critic(fake, goal) - 1).square().mean()
            terms["cycle"] = terms["cycle"] + _gap(come(made, source[:, 3:], stages), source)
            terms["identity"] = terms["identity"] + _gap(same, target)
            old, old_goal = pool.swap(fake, goal, step.rng)
            shown = torch.cat([on_backdrop(*target.split(3, 1)), old])
            of_real, of_fake = critic(shown, torch.cat([goal, old_goal])).chunk(2)
            critic_loss = critic_loss + ((of_real - 1).square().mean() + of_fake.square().mean()) / 2
        total = torch.stack([getattr(options, name) * term for name, term in terms.items()]).sum()
        step.update(self.optimizers[0], total)
        step.update(self.optimizers[1], critic_loss)
        return {**terms, "critic": critic_loss}

    def validate(self, model: nn.Module) -> dict[str, float]:
        return self.scores(model, 64)


def _gap(colours: Tensor, fruits: Tensor) -> Tensor:
    return F.l1_loss(on_backdrop(colours, fruits[:, 3:]), on_backdrop(*fruits.split(3, 1)))
