"""Train RipenessGAN and the day estimator."""

from contextlib import nullcontext

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ripeness import checkpoints
from ripeness.days import LAST_DAY
from ripeness.errors import InputError
from ripeness.nn.colour import colour_distance, lab, mean_colour, percentiles_by_day
from ripeness.nn.pooling import average_to
from ripeness.ripening.augment import Camera, shifted, turn
from ripeness.ripening.layers import on_backdrop
from ripeness.ripening.methods.feature_critic import FeatureCritic
from ripeness.ripening.methods.ripenessgan import losses
from ripeness.ripening.methods.ripenessgan.discriminator import Discriminator
from ripeness.ripening.methods.ripenessgan.field import FieldGenerator
from ripeness.ripening.methods.ripenessgan.model import CropConfig, CropModel, build
from ripeness.ripening.methods.ripenessgan.options import RipenessGANOptions
from ripeness.ripening.methods.ripenessgan.paper_step import paper_step
from ripeness.ripening.task import StagedTask
from ripeness.seeing.network import load_matte
from ripeness.training.task import Setup, Step

PATCH = 96  # our pixel critic sees a random part of a larger fruit
LAMPS = 0.35  # the share of fruits that the estimator sees in another light, for when the lamp is misjudged


class RipenessGANTask(StagedTask[RipenessGANOptions]):
    model: CropModel

    def __init__(self, options: RipenessGANOptions, setup: Setup) -> None:
        earlier = checkpoints.load_model(setup.start, "ripenessgan", build) if setup.start else None
        if earlier and not options.detail:
            options = options.model_copy(update={"detail": earlier.config.detail})
        super().__init__(options, setup)
        stages = len(self.staged.stages)
        typical = percentiles_by_day(self.train.colours, self.train.days)[:, 1]
        self.typical = torch.tensor(typical).to(setup.device)
        self.palettes = lab(torch.from_numpy(self.train.palettes())).to(setup.device)
        self.model = CropModel(CropConfig(**options.model_dump(), **self.crop))
        if earlier:
            self._continue(earlier)
        else:
            self.model.estimator.backbone.load_state_dict(load_matte().down[:4].state_dict())
        self.critic = self.auxiliary["critic"] = self._critic(stages)
        self.model.estimator.train(options.estimator_batch > 0)
        rate = options.learning_rate
        self.optimizers = [
            torch.optim.Adam(self.model.generator.parameters(), rate, (0.5, 0.99)),
            torch.optim.Adam(self.critic.parameters(), rate, (0.0, 0.99)),
            torch.optim.AdamW(self.model.estimator.parameters(), 2e-3, weight_decay=0.1),
        ]

    def _critic(self, stages: int) -> Discriminator | FeatureCritic:
        if self.options.critic == "pixels":
            return Discriminator(stages, self.options.critic_widths, self.options.form == "paper")
        fruits, _ = self.train.batch(self.train.draw(np.random.default_rng(0), 16), self.setup.device)
        return FeatureCritic(stages, on_backdrop(*fruits.split(3, 1)))

    def _continue(self, earlier: CropModel) -> None:
        if (earlier.config.form, earlier.config.widths) != (self.options.form, self.options.widths):
            raise InputError(
                f"The start checkpoint has form {earlier.config.form} and widths {earlier.config.widths}."
            )
        weights = earlier.generator.state_dict()
        if len(earlier.config.stages) != len(self.model.config.stages):
            weights["code.classes"] = self.model.generator.code.classes.data
        if earlier.config.detail == self.options.detail:  # another branch needs a new generator around it
            self.model.generator.load_state_dict(weights)
        self.model.estimator.load_state_dict(earlier.estimator.state_dict())

    def step(self, step: Step) -> dict[str, Tensor | float]:
        logged = self._estimator_step(step)
        if not self.options.generator:
            return logged
        return logged | (paper_step(self, step) if self.options.form == "paper" else self._gan_step(step))

    def _estimator_step(self, step: Step) -> dict[str, Tensor | float]:
        if not self.options.estimator_batch:
            return {}
        fruits, days = self.train.batch(
            self.train.draw(step.rng, self.options.estimator_batch), self.setup.device
        )
        # Turned in parts, or batch norm would learn to rely on a whole batch lying one way.
        fruits = torch.cat([turn(part, step.rng) for part in fruits.split(4)])
        fruits = Camera(fruits, LAMPS).shoot(fruits.contiguous(memory_format=torch.channels_last))
        loss = F.smooth_l1_loss(self.model.estimator(fruits), days)
        step.update(self.optimizers[2], loss / 4)
        return {"day": loss}

    def _gan_step(self, step: Step) -> dict[str, Tensor | float]:
        options, device = self.options, self.setup.device
        sources = self.train.draw(step.rng, options.batch_size, options.unripe_first)
        targets, paired = self.train.partners(step.rng, sources)
        both, days = self.train.batch(np.concatenate([sources, targets]), device)
        (source, real), day = turn(both, step.rng).chunk(2), days[len(sources) :]
        alpha = source[:, 3:]
        # A small change to a colour needs more than bf16's eight bits. The detail branch's features do not.
        mixed = torch.is_autocast_enabled(device.type) and options.detail > 0
        with torch.autocast(device.type, enabled=False) if options.form == "field" else nullcontext():
            made, terms = self._ripen(step, source, real, day, torch.from_numpy(paired).to(device), mixed)
        # Both get the same outline, so that only the skin can give a made fruit away.
        outline = alpha * real[:, 3:]
        fake, true = on_backdrop(made, outline), on_backdrop(real[:, :3], outline)
        if (options.form, options.critic) == ("field", "pixels") and options.size > PATCH:
            y, x = step.rng.triangular(0, 0.5, 1, 2) * (options.size - PATCH)
            fake, true = (
                image[..., int(y) : int(y) + PATCH, int(x) : int(x) + PATCH] for image in (fake, true)
            )
        fake, true = shifted(options.shift, step.rng, fake, true)
        logged: dict[str, Tensor | float] = {}
        if options.adversarial:
            ours, theirs = self.critic.see(fake), self.critic.see(true)
            seen = [torch.cat([one, other.detach()]) for one, other in zip(theirs, ours, strict=True)]
            logged["critic"] = critic_loss = losses.hinge(*self.critic(*seen, days=day.repeat(2)).chunk(2))
            step.update(self.optimizers[1], critic_loss)
            terms["adversarial"] = -self.critic(*ours, days=day).mean()
        step.update(
            self.optimizers[0], torch.stack([getattr(options, k) * v for k, v in terms.items()]).sum()
        )
        return logged | terms

    def _ripen(
        self, step: Step, source: Tensor, real: Tensor, day: Tensor, paired: Tensor, mixed: bool
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """The source fruits on the wanted days, and the losses that need no other network."""
        generator, camera = self.model.generator, Camera(source, self.options.casts)
        shown = camera.shoot(source)
        own = step.ema.estimator(shown).clamp(0, LAST_DAY)  # type: ignore[operator]
        nearby = (day + losses.SIGMA * torch.randn_like(day)).clamp(0, LAST_DAY)
        if not isinstance(generator, FieldGenerator):
            made, other = generator(shown, own, torch.stack([day, nearby], 1)).unbind(1)
            return made, {"temporal": 2 * losses.temporal(made, other, day - nearby)}
        course = torch.arange(0.0, LAST_DAY + 1, losses.PACE_DAYS, device=day.device).expand(len(day), -1)
        codes = generator.code(torch.cat([torch.stack([own, day, nearby], 1), course], 1))
        with torch.autocast(day.device.type, torch.bfloat16, mixed, cache_enabled=False):
            seen = generator.read(shown, codes[:, 0])
        made = camera.undo(generator.paint(shown, seen, codes[:, :2])[:, 0])
        # The whole course of ripening is cheap to follow on a thumbnail.
        thumbnail = average_to(shown, 12)
        frames = generator.paint(thumbnail, seen.reduced(12), codes)
        small, small_source, small_real = (F.avg_pool2d(image, 4) for image in (made, source, real))
        inner = small_source[:, 3:] ** 2
        expected = losses.expected_colour(mean_colour(small_source[:, :3], inner), own, day, self.typical)
        unpaired = colour_distance(mean_colour(small, inner), expected)
        same = losses.same_fruit(*shifted(self.options.shift / 4, step.rng, small, small_real, inner))
        allowed = self.palettes[day.round().long()]
        terms = {
            "temporal": 2 * losses.temporal(frames[:, 0], frames[:, 1], day - nearby),
            "pace": losses.pace(mean_colour(frames[:, 2:], thumbnail[:, None, 3:] ** 2)),
            "colour": torch.where(paired, same, unpaired).mean() / 10,
            "palette": losses.palette(made, real, source[:, 3:], paired, allowed) / 10,
            "structure": (~paired * losses.structure(made, source[:, :3], source[:, 3:] ** 2)).mean(),
        }
        if self.options.marks:
            terms["marks"] = losses.marks(made, source, allowed) / 10
        if self.options.cycle and not paired.all():
            # The way back has a true answer for each pixel, such as a calyx that stays green.
            again = generator(torch.cat([made.detach().clamp(0, 1), source[:, 3:]], 1), day, own[:, None])[
                :, 0
            ]
            terms["cycle"] = (~paired * losses.cycle(again, source)).mean()
        return made, terms

    def validate(self, model: nn.Module) -> dict[str, float]:
        return self.scores(model, len(self.val) if self.options.form == "field" else 16)
