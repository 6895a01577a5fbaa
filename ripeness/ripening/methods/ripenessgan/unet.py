import torch
from torch import Tensor, nn

from ripeness.ripening.layers import SelfAttention, with_code


class UNet(nn.Module):
    """4 x 4 blocks down, a code joined at the bottom, and skips back up to half size (ours: a quarter)."""

    def __init__(self, widths: list[int], code_width: int, paper: bool) -> None:
        super().__init__()

        def block(layers: list[nn.Module], width: int, level: int) -> nn.Module:
            norm = [nn.GroupNorm(1, width)] if paper and level else []
            return nn.Sequential(*layers, *norm, nn.LeakyReLU(0.2, inplace=True))

        self.down, self.up = nn.ModuleList(), nn.ModuleList()
        for level, (before, width) in enumerate(zip([3, *widths], widths, strict=False)):
            attention = [SelfAttention(width)] if paper and level == 1 else []  # 48 x 48 at 192 px
            halving = block([nn.Conv2d(before, width, 4, 2, 1)], width, level)
            self.down.append(nn.Sequential(halving, *attention))
        before = widths[-1] + code_width
        for width in reversed(widths[0 if paper else 1 : -1]):
            if paper:
                layers: list[nn.Module] = [nn.ConvTranspose2d(before, width, 4, 2, 1)]
            else:  # upsampling and then convolving leaves no checkerboard
                layers = [nn.Upsample(scale_factor=2.0), nn.Conv2d(before, width, 3, padding=1)]
            self.up.append(block(layers, width, 1))
            before = 2 * width

    def forward(self, x: Tensor, code: Tensor) -> Tensor:
        return self.decode(self.encode(x), code)

    def encode(self, x: Tensor) -> list[Tensor]:
        """Each level's features, which serve every code."""
        levels = []
        for block in self.down:
            x = block(x)
            levels.append(x)
        return levels

    def decode(self, levels: list[Tensor], code: Tensor) -> Tensor:
        skips = list(levels)
        x = with_code(skips.pop(), code)
        for block in self.up:
            skip = skips.pop()
            x = block(x)
            x = torch.cat([x[..., : skip.shape[2], : skip.shape[3]], skip], 1)
        return x
