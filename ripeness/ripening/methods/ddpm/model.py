"""A DDPM that knows the stage through cross-attention, and the fruit's outline as a further channel."""

import zlib
from typing import Any

import torch
from diffusers import DDPMScheduler, UNet2DConditionModel
from torch import Tensor, nn
from torch.nn import functional as F

from ripeness.ripening.layers import on_backdrop
from ripeness.ripening.methods.ddpm.coarse import DRAWN, GIVEN, Coarse, shown
from ripeness.ripening.methods.ddpm.options import DiffusionArchitecture
from ripeness.ripening.methods.staged import StagedModel
from ripeness.ripening.options import Crop

TRAINING_STEPS = 1000
TOKENS, TOKEN_WIDTH = 4, 32
NO_STAGE = -1


class DiffusionConfig(DiffusionArchitecture, Crop):
    pass


class DDPM(StagedModel):
    BY_STAGE = "tokens.weight"
    config: DiffusionConfig

    def __init__(self, config: DiffusionConfig) -> None:
        super().__init__(config)
        levels = len(config.widths)
        kinds = ["CrossAttn" if level >= levels - config.attention_levels else "" for level in range(levels)]
        self.tokens = nn.Embedding(len(config.stages), TOKENS * TOKEN_WIDTH)
        self.side = config.size // config.patch if config.coarse else config.size
        # Pixels folded into channels, then the channels that it draws and those that it is given.
        self.fold, self.drawn, self.given = (1, sum(DRAWN), GIVEN) if config.coarse else (config.patch, 3, 1)
        self.unet: Any = UNet2DConditionModel(
            in_channels=(self.drawn + self.given) * self.fold**2,
            out_channels=self.drawn * self.fold**2,
            block_out_channels=tuple(config.widths),
            layers_per_block=config.layers,
            down_block_types=tuple(f"{kind}DownBlock2D" for kind in kinds),
            up_block_types=tuple(f"{kind}UpBlock2D" for kind in reversed(kinds)),
            cross_attention_dim=TOKEN_WIDTH,
            attention_head_dim=2 if config.widths[-1] < 256 else 8,  # which diffusers reads as a count
            norm_num_groups=max(2, config.widths[0] // 16),
            # Through cross-attention alone, the stage takes long to reach the colour.
            class_embed_type="simple_projection" if config.coarse else None,
            projection_class_embeddings_input_dim=TOKENS * TOKEN_WIDTH,
        )

    def scheduler(self) -> Any:
        """A new one each time: it keeps state, and visitors share the model."""
        return DDPMScheduler(
            TRAINING_STEPS,
            beta_schedule=self.config.schedule,
            prediction_type=self.config.prediction,
            timestep_spacing="trailing",
            clip_sample_range=4 if self.config.coarse else 1,
        )

    def encode(self, fruits: Tensor) -> tuple[Tensor, Tensor]:
        """What it learns to draw of these fruits, and what it is given of them."""
        if not self.config.coarse:
            return on_backdrop(*fruits.split(3, 1)), fruits[:, 3:]
        coarse = Coarse(fruits, self.side)
        return coarse.picture, coarse.given

    def predict(self, noisy: Tensor, given: Tensor, steps: Tensor, stages: Tensor) -> Tensor:
        """Zeros for `given` leave the fruit's shape open, and NO_STAGE its stage."""
        blocks = F.pixel_unshuffle(torch.cat([noisy, given], 1), self.fold)
        blocks = blocks.contiguous(memory_format=torch.channels_last)
        code = self.tokens(stages.clamp(min=0)) * (stages != NO_STAGE)[:, None]
        made = self.unet(blocks, steps, code.view(-1, TOKENS, TOKEN_WIDTH), class_labels=code).sample
        return F.pixel_shuffle(made.float(), self.fold)

    def sample(self, stages: Tensor, seed: int = 0) -> Tensor:
        """Fruit of each stage from pure noise, on the grey backdrop, in 0..1."""
        nothing = torch.zeros(
            len(stages), self.drawn + self.given, self.side, self.side, device=stages.device
        )
        seeds = list(range(seed, seed + len(stages)))
        made = self._denoise(nothing[:, : self.drawn], nothing[:, self.drawn :], stages, 1.0, seeds)
        return ((shown(made, self.config.size) if self.config.coarse else made) + 1) / 2

    def translate(self, fruits: Tensor, own: Tensor, stages: Tensor) -> Tensor:
        pictures, given = self.encode(fruits)
        # Seeded by the pixels: a photo always gives the same result, and no two share their noise.
        seeds = [zlib.crc32(picture.cpu().numpy().tobytes()) for picture in pictures]
        made = self._denoise(pictures, given, stages, self.config.strength, seeds)
        if self.config.coarse:
            return Coarse(fruits, self.side).redrawn(made)
        return fruits[:, :3] + (made - pictures) / 2 / given.clamp(min=0.5)

    def _denoise(
        self, pictures: Tensor, given: Tensor, stages: Tensor, strength: float, seeds: list[int]
    ) -> Tensor:
        scheduler = self.scheduler()
        scheduler.set_timesteps(self.config.inference_steps)
        steps = scheduler.timesteps[-max(1, round(strength * self.config.inference_steps)) :]
        draws = [torch.Generator().manual_seed(seed) for seed in seeds]
        noise = torch.stack([torch.randn(pictures.shape[1:], generator=draw) for draw in draws])
        x = scheduler.add_noise(pictures, noise.to(pictures), steps[:1])
        for step in steps:
            guess = self.predict(x, given, step, stages)
            if self.config.coarse and self.config.guidance > 1:
                any_stage = self.predict(x, given, step, torch.full_like(stages, NO_STAGE))
                guess = any_stage.lerp(guess, self.config.guidance)
            x = scheduler.step(guess, step, x, generator=draws).prev_sample
        return x


def build(config: dict[str, Any]) -> DDPM:
    return DDPM(DiffusionConfig.model_validate(config))
