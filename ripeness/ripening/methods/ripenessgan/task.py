"""Train RipenessGAN and the day estimator."""

import logging
from contextlib import nullcontext

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ripeness import checkpoints
from ripeness.days import LAST_DAY
from ripeness.nn.colour import colour_distance, mean_colour, percentiles_by_day
from ripeness.ripening.augment import Camera, rotated, shaded, shifted, stickered, turn
from ripeness.ripening.layers import on_backdrop
from ripeness.ripening.methods.feature_critic import FeatureCritic
from ripeness.ripening.methods.ripenessgan import losses
from ripeness.ripening.methods.ripenessgan.discriminator import Discriminator
from ripeness.ripening.methods.ripenessgan.fronts import FrontGenerator
from ripeness.ripening.methods.ripenessgan.model import CropConfig, CropModel, build
from ripeness.ripening.methods.ripenessgan.options import RipenessGANOptions
from ripeness.ripening.methods.ripenessgan.paper_step import paper_step
from ripeness.ripening.task import StagedTask
from ripeness.seeing.network import load_matte
from ripeness.training.task import Setup, Step

log = logging.getLogger(__name__)
SHAPE = "form", "widths", "detail"
LAMPS = 0.35  # the share of fruits that the estimator sees in another light, for when the lamp is misjudged
CLUTTER = 0.35  # the share with shadows or stickers


class RipenessGANTask(StagedTask[RipenessGANOptions]):
    model: CropModel

    def __init__(self, options: RipenessGANOptions, setup: Setup) -> None:
        earlier = checkpoints.load_model(setup.start, "ripenessgan", build) if setup.start else None
        if earlier and options.form == "field" and not options.detail:
            options = options.model_copy(update={"detail": earlier.config.detail})
        if earlier and not options.generator:  # it stays as it is, in whatever form
            options = options.model_copy(update=earlier.config.model_dump(include=set(SHAPE)))
        super().__init__(options, setup)
        stages = len(self.staged.stages)
        typical = percentiles_by_day(self.train.colours, self.train.days)[:, 1]
        self.typical = torch.tensor(typical).float().to(setup.device)
        self.model = CropModel(CropConfig(**options.model_dump(), **self.crop))
        if earlier:
            self._continue(earlier)
        else:
            self.model.estimator.backbone.load_state_dict(load_matte().down[:4].state_dict())
        if options.estimator:
            other = checkpoints.load_model(options.estimator, "ripenessgan", build)
            self.model.estimator.load_state_dict(other.estimator.state_dict())
        if isinstance(self.model.generator, FrontGenerator) and (options.generator or not earlier):
            self.model.generator.adopt_colours(torch.tensor(typical))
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
        """Weights of another form or shape give their day estimator alone."""
        self.model.estimator.load_state_dict(earlier.estimator.state_dict())
        if any(getattr(earlier.config, name) != getattr(self.options, name) for name in SHAPE):
            log.info("The start checkpoint's generator has another shape, so a new one is trained.")
            return
        # What has a row for each stage starts anew, if their number differs.
        ours, theirs = self.model.generator.state_dict(), earlier.generator.state_dict()
        fitting = {key: value for key, value in theirs.items() if value.shape == ours[key].shape}
        self.model.generator.load_state_dict(ours | fitting)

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
        with torch.autocast(fruits.device.type, enabled=False):
            fruits = stickered(shaded(fruits, CLUTTER), CLUTTER, self.typical)[0]
        fruits = Camera(fruits, LAMPS).shoot(fruits.contiguous(memory_format=torch.channels_last))
        loss = F.smooth_l1_loss(self.model.estimator(fruits), days)
        step.update(self.optimizers[2], loss / 4)
        return {"day": loss}

    def _gan_step(self, step: Step) -> dict[str, Tensor | float]:
        options = self.options
        sources = self.train.draw(step.rng, options.batch_size, options.unripe_first)
        source, real, day, paired = self.train.pairs(step.rng, sources, self.setup.device)
        with torch.autocast(day.device.type, enabled=False):
            source, real = rotated(turn(torch.cat([source, real]), step.rng), step.rng).chunk(2)
            shown, foreign = stickered(source, CLUTTER * bool(options.marks), self.typical)
        source = torch.cat([source[:, :3], source[:, 3:] * (1 - foreign)], 1)  # only its skin is judged
        made, terms = self._ripen(step, shown, source, real, day, paired)
        with torch.autocast(day.device.type, enabled=False):
            terms["marks"] = losses.marks(made, shown, foreign) + losses.rim(made, source)
        # Both get the same outline, so that only the skin can give a made fruit away.
        outline = source[:, 3:] * real[:, 3:]
        fake, true = on_backdrop(made, outline), on_backdrop(real[:, :3], outline)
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
        self, step: Step, shown: Tensor, source: Tensor, real: Tensor, day: Tensor, paired: Tensor
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """The source fruits on the wanted days, and the losses that need no other network."""
        camera, kind = Camera(source, self.options.casts), day.device.type
        shown = camera.shoot(shown)
        own = step.ema.estimator(shown).clamp(0, LAST_DAY)  # type: ignore[operator]
        nearby = (day + losses.SIGMA * torch.randn_like(day)).clamp(0, LAST_DAY)
        with torch.autocast(kind, enabled=False) if self.options.form == "field" else nullcontext():
            frames = self.model.generator(shown, own, torch.stack([day, nearby], 1))
        with torch.autocast(kind, enabled=False):
            made, other = frames.unbind(1)
            temporal = losses.temporal(made * source[:, 3:], other * source[:, 3:], day - nearby)
            made = camera.undo(made)
            small, small_source, small_real = (F.avg_pool2d(image, 4) for image in (made, source, real))
            inner = small_source[:, 3:] ** 2
            expected = losses.expected_colour(mean_colour(small_source[:, :3], inner), own, day, self.typical)
            # A stranger that lies the same way shows which end turns first, but not this fruit's colour.
            apart = mean_colour(small_real[:, :3] - small, inner * small_real[:, 3:])
            alike = small + (apart * ~paired[:, None])[..., None, None]
            regions = losses.by_region(*shifted(self.options.shift / 4, step.rng, alike, small_real, inner))
            unpaired = colour_distance(mean_colour(small, inner), expected) + regions / 2
            # Pixels hold the grain of the skin, and their means its patches.
            pixels = losses.palette(made, real[:, :3], source[:, 3:] * real[:, 3:])
            patches = losses.palette(small, small_real[:, :3], inner * small_real[:, 3:])
            colour = torch.where(paired, regions, unpaired).mean()
        return made, {"temporal": temporal, "colour": colour / 10, "palette": (pixels + patches) / 10}

    def validate(self, model: nn.Module) -> dict[str, float]:
        return self.scores(model, len(self.val) if self.options.form != "paper" else 16)
