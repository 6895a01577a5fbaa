"""Train CycleGAN between the first stage and each later one."""

from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from ripeness.days import LAST_DAY
from ripeness.ripening.augment import Camera
from ripeness.ripening.layers import on_backdrop
from ripeness.ripening.methods.cyclegan.model import CycleConfig, CycleGAN, PatchGAN, Translator, build
from ripeness.ripening.methods.cyclegan.options import CycleOptions
from ripeness.ripening.methods.feature_critic import FeatureCritic
from ripeness.ripening.methods.rival_batches import RESTORING, for_critic, gap, tinted, varied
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
        self.adopt(CycleGAN(CycleConfig(**options.model_dump(), **self.crop)), "cyclegan", build)
        stages = len(self.staged.stages)
        if options.critic_width:
            self.critics = [PatchGAN(options.critic_width, stages) for _ in range(2)]
            self.pools = [Pool(options.pool, options.size) for _ in range(2)]
            self.auxiliary.update(
                {"critics": nn.ModuleList(self.critics), "pools": nn.ModuleList(self.pools)}
            )
        else:
            fruits, _ = self.train.batch(self.train.draw(np.random.default_rng(0), 16), setup.device)
            self.critic = self.auxiliary["critic"] = FeatureCritic(stages, on_backdrop(*fruits.split(3, 1)))
        adam = partial(torch.optim.Adam, lr=options.learning_rate, betas=(0.5, 0.999))
        self.optimizers = [adam(self.model.parameters()), adam(self.auxiliary.parameters())]

    def step(self, step: Step) -> dict[str, Tensor | float]:
        options, device = self.options, self.setup.device
        unripe = step.rng.choice(np.flatnonzero(self.train.stages == 0), options.batch_size)
        riper = self.train.draw(step.rng, options.batch_size, first=0)
        first, later = (
            varied(self.train.batch(picks, device)[0], step.rng, options.brightness)
            for picks in (unripe, riper)
        )
        stages = torch.from_numpy(self.train.stages[riper]).to(device)
        there, back = (partial(self._translate, way, stages) for way in (self.model.there, self.model.back))
        if step.progress < options.warm_start:
            loss = gap(there(tinted(later, first)), later) + gap(back(tinted(first, later)), first)
            step.update(self.optimizers[0], RESTORING * loss)
            return {"restoring": loss}
        ripened, unripened = there(first), back(later)
        terms = {"cycle": gap(back(ripened), first) + gap(there(unripened), later)}
        if options.identity:
            terms["identity"] = gap(there(later), later) + gap(back(first), first)
        judge = self._patch_scores if options.critic_width else self._feature_scores
        made, real = torch.cat([ripened, unripened]), torch.cat([later, first])
        of_made, of_real, of_fake = judge(made, real, torch.cat([stages, 0 * stages]), step.rng)
        terms["adversarial"] = 2 * (of_made - 1).square().mean()  # the sum of the two ways
        critic_loss = (of_real - 1).square().mean() + of_fake.square().mean()
        total = torch.stack([getattr(options, name) * term for name, term in terms.items()]).sum()
        step.update(self.optimizers[0], total)
        step.update(self.optimizers[1], critic_loss)
        return {**terms, "critic": critic_loss}

    def _translate(self, way: Translator, stages: Tensor, fruits: Tensor) -> Tensor:
        """Some of the fruits go by way of another light."""
        camera = Camera(fruits, self.options.casts)
        shown = (fruits - camera.black) * camera.gain  # unclipped, so that a cycle's gradient gets through
        return torch.cat([camera.undo(way(*shown.split(3, 1), stages)), fruits[:, 3:]], 1)

    def _feature_scores(
        self, made: Tensor, real: Tensor, goals: Tensor, rng: np.random.Generator
    ) -> list[Tensor]:
        """Of made fruit for the generators, then of real and of made fruit for the critic."""
        days = (goals + 0.5) * LAST_DAY / len(self.staged.stages)
        fake, true = map(
            self.critic.see, for_critic(made[:, :3], made[:, 3:], real, self.options.size / 12, rng)
        )
        return [self.critic(*seen, days=days) for seen in (fake, true, [maps.detach() for maps in fake])]

    def _patch_scores(
        self, made: Tensor, real: Tensor, goals: Tensor, rng: np.random.Generator
    ) -> list[Tensor]:
        """Likewise, with a PatchGAN and a pool for each way."""
        fakes, trues = (on_backdrop(*fruits.split(3, 1)).chunk(2) for fruits in (made, real))
        ways = zip(self.critics, self.pools, fakes, trues, goals.chunk(2), strict=True)
        scores = [
            (critic(fake, goal), critic(true, goal), critic(*pool.swap(fake, goal, rng)))
            for critic, pool, fake, true, goal in ways
        ]
        return [torch.cat(both) for both in zip(*scores, strict=True)]

    def validate(self, model: nn.Module) -> dict[str, float]:
        return self.scores(model, 64)
