"""The generator that moves the whole skin together. Checkpoints of format 1 hold it."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ripeness.nn.colour import mean_colour
from ripeness.nn.pooling import average_to
from ripeness.ripening.layers import CODE_WIDTH, DayCode, enlarge, on_backdrop
from ripeness.ripening.methods.ripenessgan.detail import Detail
from ripeness.ripening.methods.ripenessgan.unet import UNet


class Reading(NamedTuple):
    """What the field generator sees in a fruit, whatever the wanted day."""

    cells: Tensor  # features of each cell of 8 x 8 pixels
    skin: Tensor  # the mean colour
    detail: Tensor | None  # features of each 2 x 2 pixels

    def reduced(self, side: int) -> "Reading":
        """For a thumbnail of this side."""
        detail = None if self.detail is None else average_to(self.detail, side // 2)
        return Reading(average_to(self.cells, side), self.skin, detail)


class FieldGenerator(nn.Module):
    """Predicts a change: a 3 x 4 colour matrix for each cell, plus detail for each pixel.

    The U-Net reads the fruit once. A day only sets the weights of the last layer, so further days
    cost little. Those of the fruit's own day are subtracted, so that day changes nothing.
    Detail comes from one layer of filters, or from a deeper branch of `detail` channels.
    """

    COMPILED = ("code.forward", "read", "paint")
    FEATURES, FILTERS, HINGES = 32, 12, 12
    to_hue: Tensor

    def __init__(self, stages: int, widths: list[int], detail: int = 0) -> None:
        super().__init__()
        self.code = DayCode(stages, smooth=True)
        self.unet = UNet(widths, self.FEATURES, paper=False)
        self.cells = nn.Conv2d(2 * widths[1], self.FEATURES, 1)
        self.whole = nn.Sequential(nn.Linear(CODE_WIDTH + 3, 64), nn.SiLU(), nn.Linear(64, self.FEATURES))
        self.detail = Detail(detail, self.FEATURES) if detail else None
        if detail:
            self.sizes = [12 * self.FEATURES, 4 * detail, 3 * detail]
        else:
            self.filters = nn.Conv2d(1, self.FILTERS, 7, padding=3)
            self.hinges = nn.Linear(6, self.HINGES)
            self.sizes = [12 * self.FEATURES, 3 * self.FILTERS, 3 * self.HINGES]
        last = nn.Linear(64, sum(self.sizes), bias=False)
        nn.init.zeros_(last.weight)
        self.head = nn.Sequential(nn.Linear(CODE_WIDTH, 64), nn.Tanh(), last)
        # Damps grey, which shading spreads far more widely than hue.
        self.register_buffer("to_hue", 25 * (torch.eye(3) - 0.25), persistent=False)

    def forward(self, fruits: Tensor, own: Tensor, days: Tensor) -> Tensor:
        codes = self.code(torch.cat([own[:, None], days], 1))
        return self.paint(fruits, self.read(fruits, codes[:, 0]), codes)

    def read(self, fruits: Tensor, own_code: Tensor) -> Reading:
        colours, alpha = F.avg_pool2d(fruits, 2).contiguous().split(3, 1)
        skin = mean_colour(colours, alpha)
        whole = self.whole(torch.cat([own_code, (skin - 0.3) @ self.to_hue], 1))
        photo = on_backdrop(colours, alpha).contiguous(memory_format=torch.channels_last)
        cells = self.cells(self.unet(photo, whole)) + whole[..., None, None]
        if self.detail is None:
            return Reading(cells, skin, None)
        departures = (fruits[:, :3] - skin[..., None, None]).mul_(fruits[:, 3:])
        return Reading(cells, skin, self.detail(departures, cells, self.to_hue))

    def paint(self, fruits: Tensor, seen: Reading, codes: Tensor) -> Tensor:
        """Change fruits of any size, from the first of each one's `codes` to each of the others."""
        colours, (cells, skin, detail) = fruits[:, :3].contiguous(), seen
        count, frames, size = len(codes), codes.shape[1] - 1, colours.shape[2:]
        weights = self.head(codes)
        to_matrix, to_light, to_hue = (0.1 * (weights[:, 1:] - weights[:, :1])).split(self.sizes, -1)
        matrix = to_matrix.reshape(count, -1, self.FEATURES) @ cells.flatten(2).float()
        matrix = matrix.view(count, frames, 4, 3, *cells.shape[2:])
        painted = enlarge(0.3 * matrix[:, :, 3] - 0.2 * matrix[:, :, :3].sum(2), size).add_(colours[:, None])
        for gain, channel in zip(matrix.unbind(2), colours[:, None].split(1, 2), strict=False):
            painted.addcmul_(enlarge(gain, size), channel)
        if detail is not None:
            # As in a camera's JPEG, brightness has a value for each pixel and hue one for every four.
            mix = torch.cat([0.5 * to_light, to_hue], -1).view(count, 7 * frames, -1)
            drawn = (mix @ detail.flatten(2).float()).view(count, frames, 7, *detail.shape[2:])
            light = F.pixel_shuffle(drawn[:, :, :4].flatten(1, 2), 2)[:, :, None]
            return painted.add_(light).add_(enlarge(drawn[:, :, 4:], size))
        painted = painted.view(count, 3 * frames, -1)
        painted.baddbmm_(to_light.reshape(count, 3 * frames, -1), self._grain(colours), alpha=0.3)
        painted.baddbmm_(to_hue.reshape(count, 3 * frames, -1), self._marks(colours, skin), alpha=0.3)
        return painted.view(count, frames, 3, *size)

    def _grain(self, colours: Tensor) -> Tensor:
        """The skin's fine texture, from which wrinkles and gloss are made."""
        light = colours.sum(1, keepdim=True)
        fine = light - enlarge(F.avg_pool2d(light, 8), light.shape[2:])
        return self.filters(5 * fine).relu_().flatten(2)

    def _marks(self, colours: Tensor, skin: Tensor) -> Tensor:
        """How each pixel's colour departs from the skin's. A matrix alone turns scars and stems pink."""
        of_pixel, of_skin = (part @ self.to_hue for part in self.hinges.weight.split(3, 1))
        offset = self.hinges.bias + skin @ (0.1 * of_skin - of_pixel).T
        weights = of_pixel.expand(len(skin), -1, -1)
        return torch.baddbmm(offset[..., None], weights, colours.flatten(2)).relu_()
