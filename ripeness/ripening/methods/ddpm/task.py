"""Train the DDPM."""

import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional as F

from ripeness.nn.grids import grid
from ripeness.ripening.augment import Camera
from ripeness.ripening.methods.ddpm.model import DDPM, NO_STAGE, TRAINING_STEPS, DiffusionConfig, build
from ripeness.ripening.methods.ddpm.options import DiffusionOptions
from ripeness.ripening.methods.rival_batches import varied
from ripeness.ripening.methods.staged_task import BaselineTask
from ripeness.training.task import Setup, Step

OPEN_SHAPE = 0.2  # the share of fruits shown without their outline, which teaches sampling from noise
OPEN_STAGE = 0.1  # and without their stage, for guidance


class DiffusionTask(BaselineTask[DiffusionOptions]):
    model: DDPM

    def __init__(self, options: DiffusionOptions, setup: Setup) -> None:
        super().__init__(options, setup)
        self.adopt(DDPM(DiffusionConfig(**options.model_dump(), **self.crop)), "ddpm", build)
        self.scheduler = self.model.scheduler()
        self.optimizers = [torch.optim.AdamW(self.model.parameters(), options.learning_rate, (0.9, 0.99))]

    def step(self, step: Step) -> dict[str, Tensor | float]:
        device, count = self.setup.device, self.options.batch_size
        picks = self.train.draw(step.rng, count)
        fruits = varied(self.train.batch(picks, device)[0], step.rng, self.options.brightness)
        with torch.autocast(device.type, enabled=False):
            photos, _ = self.model.encode(fruits)
            _, given = self.model.encode(Camera(fruits, self.options.casts).shoot(fruits))
        given = given * (torch.rand(count, 1, 1, 1, device=device) > OPEN_SHAPE)
        # One noise level from each part of the range, which steadies a small batch.
        levels = ((torch.arange(count) + torch.rand(count)) * TRAINING_STEPS / count).long().to(device)
        levels, noise = levels.clamp(max=TRAINING_STEPS - 1), torch.randn_like(photos)
        stages = torch.from_numpy(self.train.stages[picks]).to(device)
        if self.options.coarse:
            stages = stages.masked_fill(torch.rand(count, device=device) < OPEN_STAGE, NO_STAGE)
        guess = self.model.predict(self.scheduler.add_noise(photos, noise, levels), given, levels, stages)
        velocity = self.options.prediction == "v_prediction"
        loss = F.mse_loss(guess, self.scheduler.get_velocity(photos, noise, levels) if velocity else noise)
        step.update(self.optimizers[0], loss)
        return {"denoising": loss}

    def validate(self, model: nn.Module) -> dict[str, float]:
        return self.scores(model, 16)

    def samples(self, model: nn.Module) -> Image.Image:
        """Each stage from noise, twice."""
        assert isinstance(model, DDPM)
        stages = torch.arange(len(self.staged.stages), device=self.setup.device)
        return grid(model.sample(stages.repeat(2)).chunk(2))
