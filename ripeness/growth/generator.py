"""The generator, in two forms over one U-Net.

Both take fruits as N x 4 x S x S (colours in 0..1 and opacity), each fruit's own day (N) and the
wanted days (N x D), and return N x D x 3 x S x S colours.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ripeness.growth.colour import mean_colour
from ripeness.growth.layers import CODE_WIDTH, DayCode, SelfAttention, on_backdrop, with_code


class UNet(nn.Module):
    """4 x 4 blocks down, a code joined at the bottom, and blocks with skips up to half the input's size."""

    def __init__(self, widths: list[int], code_width: int, paper: bool) -> None:
        super().__init__()

        def block(layers: list[nn.Module], width: int, level: int) -> nn.Module:
            norm = [nn.GroupNorm(1, width)] if paper and level else []
            return nn.Sequential(*layers, *norm, nn.LeakyReLU(0.2, inplace=True))

        self.down, self.up = nn.ModuleList(), nn.ModuleList()
        for level, (before, width) in enumerate(zip([3, *widths], widths, strict=False)):
            attention = [SelfAttention(width)] if paper and level == 1 else []  # 48 x 48 at 192 px
            self.down.append(
                nn.Sequential(block([nn.Conv2d(before, width, 4, 2, 1)], width, level), *attention)
            )
        before = widths[-1] + code_width
        for width in widths[-2::-1]:
            # Upsampling and then convolving leaves no checkerboard.
            layers: list[nn.Module] = (
                [nn.ConvTranspose2d(before, width, 4, 2, 1)]
                if paper
                else [nn.Upsample(scale_factor=2.0), nn.Conv2d(before, width, 3, padding=1)]
            )
            self.up.append(block(layers, width, 1))
            before = 2 * width

    def forward(self, x: Tensor, code: Tensor) -> Tensor:
        skips = []
        for block in self.down:
            x = block(x)
            skips.append(x)
        x = with_code(skips.pop(), code)
        for block in self.up:
            skip = skips.pop()
            x = block(x)
            x = torch.cat([x[..., : skip.shape[2], : skip.shape[3]], skip], 1)
        return x


class PaperGenerator(nn.Module):
    """As published: every frame is drawn anew."""

    def __init__(self, stages: int, widths: list[int]) -> None:
        super().__init__()
        self.code = DayCode(stages, smooth=False)
        self.unet = UNet(widths, CODE_WIDTH, paper=True)
        self.out = nn.ConvTranspose2d(2 * widths[0], 3, 4, 2, 1)

    def forward(self, fruits: Tensor, own: Tensor, days: Tensor) -> Tensor:
        photos = on_backdrop(fruits[:, :3], fruits[:, 3:])
        frames = [self.out(self.unet(photos, self.code(day))).float().tanh() for day in days.T]
        return (torch.stack(frames, 1) + 1) / 2


class FieldGenerator(nn.Module):
    """Predicts a change: a 3 x 4 colour matrix for each cell, plus fine skin detail.

    The U-Net reads the fruit once. A day only sets the weights of the last layer, so further days
    cost little. Those of the fruit's own day are subtracted, so that day changes nothing.
    """

    FEATURES, FILTERS, HINGES = 24, 8, 12

    def __init__(self, stages: int, widths: list[int]) -> None:
        super().__init__()
        self.code = DayCode(stages, smooth=True)
        self.unet = UNet(widths, CODE_WIDTH + 3, paper=False)
        self.cells = nn.Conv2d(2 * widths[0], self.FEATURES, 1)
        self.whole = nn.Linear(CODE_WIDTH + 3, self.FEATURES)
        self.filters = nn.Conv2d(1, self.FILTERS, 7, padding=3)
        self.hinges = nn.Linear(6, self.HINGES)
        last = nn.Linear(64, 12 * self.FEATURES + 3 * (self.FILTERS + self.HINGES), bias=False)
        nn.init.zeros_(last.weight)
        self.head = nn.Sequential(nn.Linear(CODE_WIDTH, 64), nn.Tanh(), last)

    def forward(self, fruits: Tensor, own: Tensor, days: Tensor) -> Tensor:
        return self.paint(fruits, self.read(fruits, own), own, days)

    def read(self, fruits: Tensor, own: Tensor) -> Tensor:
        """Features of each cell of 4 x 4 pixels."""
        colours, alpha = F.avg_pool2d(fruits, 2).split(3, 1)
        code = torch.cat([self.code(own), 6 * mean_colour(colours, alpha) - 2], 1)
        return self.cells(self.unet(on_backdrop(colours, alpha), code)) + self.whole(code)[..., None, None]

    def paint(self, fruits: Tensor, cells: Tensor, own: Tensor, days: Tensor) -> Tensor:
        """Apply the change to the fruits, at any size."""
        count, frames = days.shape
        colours, alpha = fruits.contiguous().split(3, 1)
        weights = self.head(self.code(torch.cat([own[:, None], days], 1)))
        weights = 0.1 * (weights[:, 1:] - weights[:, :1])
        to_matrix, to_detail = weights.tensor_split([12 * self.FEATURES], -1)
        matrix = to_matrix.reshape(count, -1, self.FEATURES) @ cells.flatten(2)
        matrix = _enlarge(matrix.unflatten(2, cells.shape[2:]), colours.shape[2:]).unflatten(
            1, (frames, 4, 3)
        )
        *gains, shift = matrix.unbind(2)
        painted = colours[:, None] + 0.3 * shift
        for gain, channel in zip(gains, (colours[:, None] - 0.2).split(1, 2), strict=True):
            painted = torch.addcmul(painted, gain, channel)
        details = self._details(colours, alpha)
        return painted + (0.3 * to_detail.reshape(count, 3 * frames, -1) @ details).view_as(painted)

    def _details(self, colours: Tensor, alpha: Tensor) -> Tensor:
        """For each pixel, its grain and how its colour departs from the skin's.

        A colour matrix alone cannot spare a scar or a stem: it turns them pink along with the skin.
        """
        light = colours.mean(1, keepdim=True)
        grain = self.filters(16 * (light - _enlarge(F.avg_pool2d(light, 8), light.shape[2:])))
        # Mostly hue: grey is damped, as shading spreads it so much more widely.
        to_hue = 25 * (torch.eye(3, device=colours.device) - 0.25)
        of_pixel, of_skin = (part @ to_hue for part in self.hinges.weight.split(3, 1))
        offset = self.hinges.bias + mean_colour(colours, alpha) @ (0.1 * of_skin - of_pixel).T
        hinged = torch.baddbmm(offset[..., None], of_pixel.expand(len(colours), -1, -1), colours.flatten(2))
        return torch.cat([grain.flatten(2), hinged], 1).relu_()


def _enlarge(maps: Tensor, size: torch.Size) -> Tensor:
    """Bilinear enlargement as two matrix products, which a CPU runs several times faster, both ways."""
    down, across = (
        F.interpolate(torch.eye(old, device=maps.device)[None], new, mode="linear")[0]
        for old, new in zip(maps.shape[2:], size, strict=True)
    )
    return down.T @ (maps @ across)
