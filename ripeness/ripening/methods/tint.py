"""No network: scale the fruit's colours so that their mean is that day's usual one."""

import torch
from torch import Tensor, nn

from ripeness.nn.colour import mean_colour, srgb
from ripeness.ripening.layers import interpolate_rows
from ripeness.ripening.model import Crop


class Tint(nn.Module):
    matte = None

    def __init__(self, config: Crop, estimator: nn.Module) -> None:
        super().__init__()
        self.config, self.estimator = config, estimator

    def generator(self, fruits: Tensor, own: Tensor, days: Tensor) -> Tensor:
        colours, alpha = fruits.split(3, 1)
        usual = srgb(torch.tensor(self.config.real_range)[:, 1]).to(fruits)
        gains = interpolate_rows(usual, days) / (mean_colour(colours, alpha)[:, None] + 1e-3)
        return (colours[:, None] * gains[..., None, None]).clamp(0, 1)
