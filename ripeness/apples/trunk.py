"""The trunk that all three networks have: MobileNetV4-small with attention."""

from typing import Any, Self

import torch
from torch import Tensor, nn

from ripeness.apples.attention import attention
from ripeness.apples.options import Attention
from ripeness.nn.mobilenet import freeze_wide_filters

IMAGENET_COLOURS = (123.7, 116.3, 103.5), (58.4, 57.1, 57.4)  # mean and spread
CHANNELS = (64, 96, 128)  # at strides 8, 16 and 32


class Trunk(nn.Module):
    """The MobileNet stages, with attention, that the apple networks start with."""

    def __init__(self, source: Any, kind: Attention) -> None:
        super().__init__()
        self.stem = nn.Sequential(source.conv_stem, source.bn1, source.blocks[0])
        self.stages = nn.ModuleList(source.blocks[1:4])
        self.attention = nn.ModuleList([nn.Identity(), *(attention(kind, width) for width in CHANNELS[1:])])
        self.colours: Tensor
        self.register_buffer("colours", torch.tensor(IMAGENET_COLOURS), persistent=False)
        self.stem_frozen = False

    def blocks(self) -> list[Any]:
        """The inverted bottlenecks, whose inner channels can be pruned."""
        return [module for module in self.stages.modules() if hasattr(module, "pw_exp")]

    def freeze_costly(self) -> None:
        """The stem and the 5 x 5 filters hold few weights, but take much of a CPU's training step."""
        self.stem.requires_grad_(False).eval()
        self.stem_frozen = True
        freeze_wide_filters(self.stages)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.stem.train(mode and not self.stem_frozen)
        return self

    def forward(self, pixels: Tensor) -> list[Tensor]:
        """From N x H x W x 3 bytes to the three feature maps."""
        # Along whole rows: a CPU is slow to broadcast over three channels.
        mean, spread = self.colours.repeat(1, pixels.shape[2])
        x = self.stem(((pixels.flatten(2).float() - mean) / spread).view(pixels.shape).permute(0, 3, 1, 2))
        maps = []
        for stage, attend in zip(self.stages, self.attention, strict=True):
            x = attend(stage(x))
            maps.append(x)
        return maps
