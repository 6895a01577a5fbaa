"""No network: scale the fruit's colours so that their mean is that day's usual one."""

from typing import Any

import torch
from torch import Tensor, nn

from ripeness.nn.colour import mean_colour, srgb
from ripeness.ripening.layers import interpolate_rows
from ripeness.ripening.options import Crop


class Tint(nn.Module):
    """It borrows the config and the day estimator of any other method's model."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.config: Crop = model.config
        self.estimator: nn.Module = model.estimator

    def generator(self, fruits: Tensor, own: Tensor, days: Tensor) -> Tensor:
        colours, alpha = fruits.split(3, 1)
        usual = srgb(torch.tensor(self.config.real_range)[:, 1]).to(fruits)
        gains = interpolate_rows(usual, days) / (mean_colour(colours, alpha)[:, None] + 1e-3)
        return (colours[:, None] * gains[..., None, None]).clamp(0, 1)
