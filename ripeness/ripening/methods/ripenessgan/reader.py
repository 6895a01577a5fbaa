from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ripeness.ripening.layers import CODE_WIDTH
from ripeness.ripening.turning import NOISE


class Reader(nn.Module):
    """A U-Net to features at half size, with noise joined at each level on the way up."""

    def __init__(self, widths: list[int]) -> None:
        super().__init__()
        self.first = nn.Conv2d(4, widths[0], 4, 2, 1)
        self.down = nn.ModuleList(nn.Conv2d(a, b, 3, 2, 1) for a, b in pairwise(widths))
        norm = nn.LayerNorm(64, elementwise_affine=False)  # it scales all later layers, and must stay bounded
        self.whole = nn.Sequential(nn.Linear(widths[-1] + CODE_WIDTH + 3, 64), norm, nn.SiLU())
        self.biases = nn.ModuleList(nn.Linear(64, width) for width in widths)
        self.noises = nn.ModuleList(nn.Conv2d(NOISE, width, 1, bias=False) for width in widths[1:])
        self.mix = nn.ModuleList(nn.Conv2d(width, width, 3, padding=1) for width in widths[1:])
        self.up = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in pairwise(widths))
        self.grain = nn.Conv2d(NOISE, widths[0], 3, padding=1, bias=False)
        for layer in (self.first, *self.down, *self.mix, *self.up):
            nn.init.kaiming_normal_(layer.weight, nonlinearity="linear")  # type: ignore[arg-type]
        for layer in (self.grain, *self.noises):
            layer.weight.data *= 0.3  # type: ignore[operator]

    def forward(self, pixels: Tensor, about: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        """The features, and a vector for the whole fruit. `about` is its own day's code and its colour."""
        noise = noise.contiguous(memory_format=torch.channels_last)
        levels, noises = [self.first(pixels.contiguous(memory_format=torch.channels_last))], [noise]
        for down in self.down:
            levels.append(down(F.leaky_relu(levels[-1], 0.2)))
            noises.append(2 * F.avg_pool2d(noises[-1], 2))
        whole = self.whole(torch.cat([F.relu(levels[-1]).mean((2, 3)).to(about), about], 1))
        x = levels[-1]
        for level in reversed(range(len(self.mix))):
            x = x + self.noises[level](noises[level + 1]) + self.biases[level + 1](whole)[..., None, None]
            x = self.up[level](F.leaky_relu(self.mix[level](F.leaky_relu(x, 0.2)), 0.2))
            x = levels[level] + F.interpolate(x, scale_factor=2.0, mode="bilinear")
        return F.leaky_relu(x + self.grain(noise) + self.biases[0](whole)[..., None, None], 0.2), whole
