"""A discriminator on a frozen ResNet-18's features, as in Projected GAN (Sauer and others, 2021)."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.fx.experimental.optimization import fuse

from ripeness.nn.pooling import average_to
from ripeness.nn.pretrained import RESNET, pretrained
from ripeness.ripening.layers import CODE_WIDTH, DayCode

WIDTH = 128
PARTS = 3  # a single patch of faint skin says too little, so each of 3 x 3 parts gets one score


class FeatureCritic(nn.Module):
    """It need not learn to see first, so it notices within minutes when skin is too smooth for its day."""

    COMPILED = ("forward", "levels")

    def __init__(self, stages: int, sample: Tensor) -> None:
        """`sample` holds real photos, on which the features' usual spread is measured."""
        super().__init__()
        net: Any = pretrained(RESNET).to(sample.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        stem = nn.Sequential(net.conv1, net.bn1, net.maxpool, net.act1, net.layer1)  # the same, and quicker
        # In a plain list, so that a run does not save weights that never change.
        self.backbone = [fuse(stage.eval()).requires_grad_(False) for stage in (stem, net.layer2, net.layer3)]
        self.code = DayCode(stages, smooth=True)
        self.heads = nn.ModuleList(map(_head, self.see(sample), (2, 2, 1)))
        self.projection = nn.Linear(CODE_WIDTH, len(self.heads) * WIDTH)

    def see(self, photos: Tensor) -> list[Tensor]:
        kind = photos.device.type
        dtype = torch.get_autocast_dtype(kind) if torch.is_autocast_enabled(kind) else photos.dtype
        for stage in self.backbone:
            stage.to(dtype)
        return self.levels((2.2 * photos).to(dtype, memory_format=torch.channels_last))

    def levels(self, photos: Tensor) -> list[Tensor]:
        maps = [photos]
        for stage in self.backbone:
            maps.append(stage(maps[-1]))
        return maps[1:]

    def forward(self, *seen: Tensor, days: Tensor) -> Tensor:
        directions = self.projection(self.code(days))[..., None, None].split(WIDTH, 1)
        levels = zip(self.heads, seen, directions, strict=True)
        scores = ((head(maps) * direction).sum(1).float() for head, maps, direction in levels)
        return 2 * torch.stack([average_to(score, PARTS) for score in scores], 1)


def _head(sample: Tensor, stride: int) -> nn.Module:
    norm = nn.BatchNorm2d(sample.shape[1], affine=False).eval()
    variance, norm.running_mean = torch.var_mean(sample.float(), (0, 2, 3))
    norm.running_var = variance + 0.2 * variance.mean()
    layers = nn.Conv2d(sample.shape[1], WIDTH, stride, stride), nn.Conv2d(WIDTH, WIDTH, 1)
    return nn.Sequential(norm, layers[0], nn.LeakyReLU(0.2, True), layers[1], nn.LeakyReLU(0.2, True))
