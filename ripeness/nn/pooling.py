"""Adaptive average pooling that every device can run."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F


def average_to(maps: Tensor, side: int) -> Tensor:
    """`F.adaptive_avg_pool2d`, which Apple's GPUs run only for sizes that divide."""
    if maps.device.type != "mps":
        return F.adaptive_avg_pool2d(maps, side)
    # Pooling an identity matrix gives each row's or column's share in each cell.
    down, across = (F.adaptive_avg_pool1d(torch.eye(old), side).to(maps) for old in maps.shape[-2:])
    return down.T @ maps @ across


class AverageTo(nn.Module):
    def __init__(self, side: int) -> None:
        super().__init__()
        self.side = side

    def forward(self, maps: Tensor) -> Tensor:
        return average_to(maps, self.side)
