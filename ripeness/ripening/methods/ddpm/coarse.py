"""A fruit as a coarse picture, which a small DDPM can learn to draw, and fine detail, which it cannot."""

import torch
from torch import Tensor
from torch.nn import functional as F

from ripeness.nn.colour import mean_colour
from ripeness.nn.pooling import average_to
from ripeness.ripening.layers import on_backdrop

DARK = 0.3  # added to colours before they are divided, so that a black fruit's noise is not taken for detail
FAINT, USUAL = 0.005, 0.03  # contrasts of fine detail
MOST_GAIN = 3.0
LIGHT, HUE = 5, 9  # bring a pattern to the noise's scale. Left faint, it is drawn with rainbow blotches
DRAWN = (3, 3, 1, 1)  # channels: the mean colour, the pattern around it, the detail's contrast, the outline
GIVEN = 2


class Coarse:
    """Fruits in `side` x `side` blocks. `picture` holds the channels of DRAWN."""

    def __init__(self, fruits: Tensor, side: int) -> None:
        colours, alpha = fruits.split(3, 1)
        self.size, self.alpha = fruits.shape[-1], average_to(alpha, side)
        self.logs = (average_to(colours * alpha, side) / (self.alpha + 1e-6) + DARK).log()
        self.detail = (colours + DARK) / self._enlarged(self.logs).exp() - 1
        power = average_to(self.detail.mean(1, keepdim=True).square() * alpha, side) / (self.alpha + 1e-6)
        self.contrast = ((self._smoothed(power, 3).sqrt() + FAINT) / USUAL).log()

    @property
    def picture(self) -> Tensor:
        mean = mean_colour(self.logs, self.alpha)[..., None, None].expand_as(self.logs)
        pattern = self.alpha * (self.logs - mean)
        pattern = HUE * pattern + (LIGHT - HUE) * pattern.mean(1, keepdim=True)
        return torch.cat([2 * mean + 1, pattern, self.alpha * self.contrast, self.alpha], 1)

    @property
    def given(self) -> Tensor:
        """The outline, and where the skin is lighter or darker than nearby. Neither tells its colour."""
        light = self.logs.mean(1, keepdim=True)
        relief = self.alpha * (light - self._smoothed(light, 5))
        usual = mean_colour(relief.abs(), self.alpha)[..., None, None]
        return torch.cat([self.alpha, torch.asinh(relief / (usual + FAINT))], 1)

    def redrawn(self, picture: Tensor) -> Tensor:
        """The colours at full size: another picture's, with the photo's detail at that picture's contrast."""
        logs, contrast = _decoded(picture, self.alpha)
        gain = (
            self._enlarged(self._smoothed(contrast - self.contrast, 3)).exp().clamp(1 / MOST_GAIN, MOST_GAIN)
        )
        return (self._enlarged(logs).exp() * (1 + gain * self.detail) - DARK).clamp(0, 1)

    def _smoothed(self, maps: Tensor, side: int) -> Tensor:
        """Over the fruit alone, as in `_enlarged`."""
        total, weight = (F.avg_pool2d(each, side, 1, side // 2) for each in (maps * self.alpha, self.alpha))
        return total / (weight + 1e-6)

    def _enlarged(self, maps: Tensor) -> Tensor:
        both = F.interpolate(torch.cat([maps * self.alpha, self.alpha], 1), self.size, mode="bilinear")
        return both[:, :-1] / (both[:, -1:] + 1e-6)


def shown(picture: Tensor, size: int) -> Tensor:
    """A picture with no photo to give it detail, on the backdrop."""
    outline = picture[:, -1:].clamp(0, 1)
    colours = _decoded(picture, outline)[0].exp() - DARK
    return F.interpolate(on_backdrop(colours, outline), size, mode="bilinear")


def _decoded(picture: Tensor, alpha: Tensor) -> tuple[Tensor, Tensor]:
    """The logarithms of a picture's colours and of its contrast."""
    mean, pattern, contrast, _ = picture.split(list(DRAWN), 1)
    pattern = pattern / HUE + (1 / LIGHT - 1 / HUE) * pattern.mean(1, keepdim=True)
    cover = alpha.clamp(min=0.5)
    return (mean.mean((2, 3), keepdim=True) - 1) / 2 + pattern / cover, contrast / cover
