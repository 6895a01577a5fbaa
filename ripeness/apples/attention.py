"""CBAM, SAM and BAM. Each starts as the identity, so adding one does not disturb trained weights."""

import torch
from torch import Tensor, nn

from ripeness.apples.options import Attention


def attention(kind: Attention, channels: int) -> nn.Module:
    if kind == "cbam":
        return nn.Sequential(ChannelGate(channels), SpatialGate())
    if kind == "bam":
        return Bottleneck(channels)
    return SpatialGate() if kind == "sam" else nn.Identity()


class ChannelGate(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.weigh = _squeeze(channels)

    def forward(self, x: Tensor) -> Tensor:
        weights = self.weigh(x.mean((2, 3))) + self.weigh(x.amax((2, 3)))
        return x * (2 * weights.sigmoid())[:, :, None, None]


class SpatialGate(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.locate = _zeroed(nn.Conv2d(2, 1, 7, padding=3))

    def forward(self, x: Tensor) -> Tensor:
        summary = torch.cat([x.mean(1, keepdim=True), x.amax(1, keepdim=True)], 1)
        return x * (2 * self.locate(summary).sigmoid())


class Bottleneck(nn.Module):
    """BAM: the channel and spatial branches side by side, where CBAM has them in turn."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        inner = channels // 8
        self.channel = _squeeze(channels)
        self.spatial = nn.Sequential(
            nn.Conv2d(channels, inner, 1),
            nn.ReLU(),
            nn.Conv2d(inner, inner, 3, padding=2, dilation=2),
            nn.ReLU(),
            _zeroed(nn.Conv2d(inner, 1, 1)),
        )

    def forward(self, x: Tensor) -> Tensor:
        gate = (self.channel(x.mean((2, 3)))[:, :, None, None] + self.spatial(x)).sigmoid()
        return x * (1 + gate) / 1.5


def _squeeze(channels: int) -> nn.Module:
    inner = channels // 8
    return nn.Sequential(nn.Linear(channels, inner), nn.ReLU(), _zeroed(nn.Linear(inner, channels)))


def _zeroed(layer: nn.Module) -> nn.Module:
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer
