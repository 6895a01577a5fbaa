import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ripeness.days import LAST_DAY
from ripeness.nn.colour import mean_colour
from ripeness.ripening.layers import on_backdrop
from ripeness.seeing.network import backbone


class DayEstimator(nn.Module):
    """A fruit's growth day from its colours and its skin. Not clamped to 0..56."""

    def __init__(self) -> None:
        super().__init__()
        self.backbone = backbone()[:4]  # down to a sixteenth; training starts it from the matte's weights
        self.skin = nn.Sequential(nn.Conv2d(96, 64, 1), nn.ReLU(inplace=True))
        self.palette = nn.Sequential(nn.Conv2d(6, 32, 1), nn.ReLU(inplace=True))  # a learned histogram
        self.out = nn.Sequential(nn.Linear(64 + 32, 64), nn.SiLU(), nn.Linear(64, 1))

    def forward(self, fruits: Tensor) -> Tensor:
        features = self.skin(self.backbone(2.2 * on_backdrop(*fruits.split(3, 1))))
        skin = mean_colour(features, F.avg_pool2d(fruits[:, 3:], 16))
        colours, alpha = F.avg_pool2d(fruits, 8).split(3, 1)
        hue = (colours - colours.mean(1, keepdim=True)) / (colours.mean(1, keepdim=True) + 0.05)
        palette = mean_colour(self.palette(torch.cat([6 * colours - 2, 6 * hue], 1)), alpha)
        return LAST_DAY / 2 + LAST_DAY / 4 * self.out(torch.cat([skin, palette], 1))[:, 0].float()
