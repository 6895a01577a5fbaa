"""The damage generator: RipenessGAN's U-Net, asked to fill an outline on sound skin with a lesion."""

from pathlib import Path

import torch
from pydantic import BaseModel, Field
from torch import Tensor, nn

from ripeness import checkpoints
from ripeness.ripening.methods.ripenessgan.unet import UNet

NOISE = 4
FLOOR = 0.03  # keeps the logarithm of a black pixel finite


class DamageConfig(BaseModel):
    widths: list[checkpoints.Width] = Field(min_length=3, max_length=5)
    # Real lesions' width, height and darkness, from which those of new ones are drawn.
    lesions: list[tuple[float, float, float]] = Field(min_length=1)


class DamageGenerator(nn.Module):
    def __init__(self, config: DamageConfig) -> None:
        super().__init__()
        self.config = config
        self.unet = UNet(config.widths, 4 + NOISE, paper=True)
        self.hint = nn.Linear(4, 2 * config.widths[0])
        self.out = nn.Sequential(
            nn.Conv2d(2 * config.widths[0], 32, 3, padding=1),
            nn.LeakyReLU(0.2),
            nn.Conv2d(32, 12, 1),
            nn.PixelShuffle(2),
        )

    def forward(self, patches: Tensor, dark: Tensor, noise: torch.Generator | None = None) -> Tensor:
        """The factor on each pixel's colour. It is 1 away from the outline, so a box stays true."""
        _, area, skin, hole = parts(patches)
        colour = _mean(skin, area)
        light = (skin.mean(1, keepdim=True) + FLOOR) / (colour.mean(1)[:, None, None, None] + FLOOR)
        grain, code = (torch.randn(s, generator=noise).to(area) for s in (area.shape, (len(area), NOISE)))
        wanted = torch.cat([4 * colour - 2, 2 * dark[:, None]], 1)
        seen = torch.cat([2 * area - 1, light.log(), 0.5 * grain], 1)
        features = self.unet(seen, torch.cat([wanted, code], 1))
        change = self.out(features + self.hint(wanted)[..., None, None].to(features)).float()
        return (hole * 3 * (change / 3).tanh()).exp()


def parts(patches: Tensor) -> tuple[Tensor, ...]:
    """The photo, the damaged area, the wiped skin, and the part that was wiped."""
    return patches.split([3, 1, 3, 1], 1)


def darkness(patches: Tensor) -> Tensor:
    """How much darker each real lesion is than its skin, as a log ratio."""
    photo, area, skin, _ = parts(patches)
    return ((_mean(skin, area).mean(1) + FLOOR) / (_mean(photo, area).mean(1) + FLOOR)).log()


def load_generator(name: str | Path) -> DamageGenerator:
    model = checkpoints.load_model(name, "damage", lambda config: DamageGenerator(DamageConfig(**config)))
    return model.requires_grad_(False).eval()


def _mean(colours: Tensor, area: Tensor) -> Tensor:
    return (colours * area).sum((2, 3)) / (area.sum((2, 3)) + 1e-6)
