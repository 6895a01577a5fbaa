"""A DDPM that knows the stage through cross-attention, and the fruit's outline as a fourth channel."""

import zlib
from typing import Any

import torch
from diffusers import DDPMScheduler, UNet2DConditionModel
from torch import Tensor, nn
from torch.nn import functional as F

from ripeness.ripening.layers import on_backdrop
from ripeness.ripening.methods.ddpm.options import DiffusionArchitecture
from ripeness.ripening.methods.staged import StagedModel
from ripeness.ripening.options import Crop

TRAINING_STEPS = 1000
TOKENS, TOKEN_WIDTH = 4, 32


class DiffusionConfig(DiffusionArchitecture, Crop):
    pass


class DDPM(StagedModel):
    config: DiffusionConfig

    def __init__(self, config: DiffusionConfig) -> None:
        super().__init__(config)
        levels = len(config.widths)
        kinds = ["CrossAttn" if level >= levels - config.attention_levels else "" for level in range(levels)]
        self.tokens = nn.Embedding(len(config.stages), TOKENS * TOKEN_WIDTH)
        self.unet: Any = UNet2DConditionModel(
            in_channels=4 * config.patch**2,
            out_channels=3 * config.patch**2,
            block_out_channels=tuple(config.widths),
            layers_per_block=config.layers,
            down_block_types=tuple(f"{kind}DownBlock2D" for kind in kinds),
            up_block_types=tuple(f"{kind}UpBlock2D" for kind in reversed(kinds)),
            cross_attention_dim=TOKEN_WIDTH,
            attention_head_dim=2 if config.widths[-1] < 256 else 8,  # which diffusers reads as a count
            norm_num_groups=max(2, config.widths[0] // 16),
        )

    def scheduler(self) -> Any:
        """A new one each time: it keeps state, and visitors share the model."""
        return DDPMScheduler(
            TRAINING_STEPS,
            beta_schedule=self.config.schedule,
            prediction_type=self.config.prediction,
            timestep_spacing="trailing",
        )

    def predict(self, noisy: Tensor, outline: Tensor, steps: Tensor, stages: Tensor) -> Tensor:
        """An outline of zeros leaves the fruit's shape open."""
        blocks = F.pixel_unshuffle(torch.cat([noisy, outline], 1), self.config.patch)
        tokens = self.tokens(stages).view(-1, TOKENS, TOKEN_WIDTH)
        made = self.unet(blocks.contiguous(memory_format=torch.channels_last), steps, tokens).sample
        return F.pixel_shuffle(made.float(), self.config.patch)

    def sample(self, stages: Tensor, seed: int = 0) -> Tensor:
        """Fruit of each stage from pure noise, on the grey backdrop, in 0..1."""
        nothing = torch.zeros(len(stages), 4, self.config.size, self.config.size, device=stages.device)
        seeds = range(seed, seed + len(stages))
        return (self._denoise(nothing[:, :3], nothing[:, 3:], stages, 1.0, list(seeds)) + 1) / 2

    def translate(self, fruits: Tensor, own: Tensor, stages: Tensor) -> Tensor:
        colours, alpha = fruits.split(3, 1)
        photos = on_backdrop(colours, alpha)
        # Seeded by the pixels: a photo always gives the same result, and no two share their noise.
        seeds = [zlib.crc32(photo.cpu().numpy().tobytes()) for photo in photos]
        made = self._denoise(photos, alpha, stages, self.config.strength, seeds)
        return colours + (made - photos) / 2 / alpha.clamp(min=0.5)

    def _denoise(
        self, photos: Tensor, outline: Tensor, stages: Tensor, strength: float, seeds: list[int]
    ) -> Tensor:
        scheduler = self.scheduler()
        scheduler.set_timesteps(self.config.inference_steps)
        steps = scheduler.timesteps[-max(1, round(strength * self.config.inference_steps)) :]
        draws = [torch.Generator().manual_seed(seed) for seed in seeds]
        noise = torch.stack([torch.randn(photos.shape[1:], generator=draw) for draw in draws])
        x = scheduler.add_noise(photos, noise.to(photos), steps[:1])
        for step in steps:
            guess = self.predict(x, outline, step, stages)
            x = scheduler.step(guess, step, x, generator=draws).prev_sample
        return x


def build(config: dict[str, Any]) -> DDPM:
    return DDPM(DiffusionConfig.model_validate(config))
