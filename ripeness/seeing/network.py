"""A small network that marks fruit skin, and the core of each fruit."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ripeness import checkpoints
from ripeness.nn.mobilenet import freeze_wide_filters, mobilenet
from ripeness.seeing.features import WIDTH


def backbone(pretrained: bool = False) -> nn.Sequential:
    """MobileNetV4-Small as five stages that each halve the size: 32, 32, 64, 96 and 128 channels."""
    net = mobilenet(pretrained)
    freeze_wide_filters(net)
    return nn.Sequential(nn.Sequential(net.conv_stem, net.bn1), *net.blocks[:4])


class Matte(nn.Module):
    """DINOv2's patches say what is fruit, in any surroundings. The U-Net finds where its edges are."""

    def __init__(self, pretrained: bool = False) -> None:
        super().__init__()
        self.down = backbone(pretrained)
        self.sides = nn.ModuleList(nn.Conv2d(a, b, 1) for a, b in [(96, 64), (64, 48), (32, 32), (32, 16)])
        self.up = nn.ModuleList(
            nn.Sequential(nn.Conv2d(a, b, 3, padding=1, bias=False), nn.BatchNorm2d(b), nn.ReLU(inplace=True))
            for a, b in [(128, 64), (64, 48), (48, 32), (32, 16)]
        )
        self.outline = nn.Conv2d(16, 2, 3, padding=1)
        self.patches = nn.Sequential(nn.Dropout(0.1), nn.Linear(WIDTH, 192), nn.GELU(), nn.Linear(192, 64))
        self.register_load_state_dict_pre_hook(_with_patches)

    def forward(self, photos: Tensor, patches: Tensor) -> Tensor:
        """Logits of skin and core at half size, from N x H x W x 3 bytes and their patch tokens."""
        x, skips = (photos.permute(0, 3, 1, 2).float() - 115) / 58, []
        for block in self.down:
            x = block(x)
            skips.append(x)
        for level, (block, side, skip) in enumerate(zip(self.up, self.sides, skips[-2::-1], strict=True)):
            x = F.interpolate(block(x), skip.shape[2:], mode="bilinear") + side(skip)
            if level == 0:
                x = x + self.patches(patches).permute(0, 3, 1, 2)
        return self.outline(x.relu()).float()


def _with_patches(matte: Matte, state: dict[str, Any], prefix: str, *_: Any) -> None:
    """A matte of format 1 did not read DINOv2. With a last layer of zeros it marks what it marked."""
    for key, value in matte.patches.state_dict().items():
        state.setdefault(f"{prefix}patches.{key}", torch.zeros_like(value) if key.startswith("3.") else value)


def load_matte(name: str | Path = "matte") -> Matte:
    matte = checkpoints.load_model(name, "matte", lambda _: Matte())
    return matte.eval().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
