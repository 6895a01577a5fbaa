"""The trunk that all three networks have: MobileNetV4-small with attention."""

from typing import Any, Self

import timm
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ripeness.apples.attention import attention
from ripeness.apples.options import Attention

BACKBONE = "mobilenetv4_conv_small.e2400_r224_in1k"
IMAGENET_COLOURS = (123.7, 116.3, 103.5), (58.4, 57.1, 57.4)  # mean and spread
CHANNELS = (64, 96, 128)  # at strides 8, 16 and 32


def backbone(pretrained: bool) -> Any:
    return timm.create_model(BACKBONE, pretrained=pretrained)


class Trunk(nn.Module):
    def __init__(self, source: Any, kind: Attention) -> None:
        super().__init__()
        self.stem = nn.Sequential(source.conv_stem, source.bn1, source.blocks[0])
        self.stages = nn.ModuleList(source.blocks[1:4])
        self.attention = nn.ModuleList([nn.Identity(), *(attention(kind, width) for width in CHANNELS[1:])])
        self.colours: Tensor
        self.register_buffer("colours", torch.tensor(IMAGENET_COLOURS), persistent=False)
        self.stem_frozen = False
        for block in self.blocks():
            if hasattr(block.dw_mid, "conv") and block.dw_mid.conv.stride == (2, 2):
                block.dw_mid.conv.__class__ = StridedDepthwise

    def blocks(self) -> list[Any]:
        """The inverted bottlenecks, whose inner channels can be pruned."""
        return [module for module in self.stages.modules() if hasattr(module, "pw_exp")]

    def freeze_costly(self) -> None:
        """The stem and the 5 x 5 filters hold 3% of the weights but take half of a CPU's training step."""
        self.stem.requires_grad_(False).eval()
        self.stem_frozen = True
        for module in self.stages.modules():
            if isinstance(module, nn.Conv2d) and module.kernel_size == (5, 5):
                module.requires_grad_(False)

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


class StridedDepthwise(nn.Conv2d):
    """oneDNN has no fast gradient for this layer. Computing every cell and dropping most is quicker."""

    def forward(self, input: Tensor) -> Tensor:
        if not (self.training and input.is_cpu):
            return super().forward(input)
        dense = F.conv2d(input, self.weight, self.bias, 1, self.padding, 1, self.groups)
        return dense[:, :, ::2, ::2].contiguous(memory_format=torch.channels_last)
