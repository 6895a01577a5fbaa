"""MobileNetV4-Small, the backbone of every network that starts from ImageNet weights."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ripeness.nn.downloads import downloading
from ripeness.nn.imports import without_collecting

with without_collecting():
    import timm

BACKBONE = "mobilenetv4_conv_small.e2400_r224_in1k"


def mobilenet(pretrained: bool) -> Any:
    with downloading(f"timm/{BACKBONE}"):
        net = timm.create_model(BACKBONE, pretrained=pretrained)
    for module in net.modules():
        if isinstance(module, nn.Conv2d) and module.groups > 1 and module.stride == (2, 2):
            module.__class__ = StridedDepthwise
    return net


def freeze_wide_filters(network: nn.Module) -> None:
    """The 5 x 5 depthwise filters hold few weights, and their gradient is slow on a CPU."""
    for module in network.modules():
        if isinstance(module, nn.Conv2d) and module.kernel_size == (5, 5):
            module.requires_grad_(False)


class StridedDepthwise(nn.Conv2d):
    """oneDNN has no fast gradient for this layer. Computing every cell and dropping most is quicker."""

    def forward(self, input: Tensor) -> Tensor:
        if not (self.training and input.is_cpu):
            return super().forward(input)
        dense = F.conv2d(input, self.weight, self.bias, 1, self.padding, 1, self.groups)
        return dense[:, :, ::2, ::2].contiguous(memory_format=torch.channels_last)
