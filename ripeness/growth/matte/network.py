"""A small network that marks fruit, the core of each fruit, and which crop it is."""

from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ripeness import checkpoints

BACKBONE = "mobilenetv4_conv_small.e2400_r224_in1k"


def backbone(pretrained: bool = False) -> nn.Sequential:
    """MobileNetV4-Small as five stages that each halve the size: 32, 32, 64, 96 and 128 channels."""
    net: Any = timm.create_model(BACKBONE, pretrained=pretrained, num_classes=0)
    return nn.Sequential(nn.Sequential(net.conv_stem, net.bn1), *net.blocks[:4])


class Matte(nn.Module):
    def __init__(self, crops: list[str], pretrained: bool = False) -> None:
        super().__init__()
        self.crops = crops
        self.down = backbone(pretrained)
        self.sides = nn.ModuleList(nn.Conv2d(a, b, 1) for a, b in [(96, 64), (64, 48), (32, 32), (32, 16)])
        self.up = nn.ModuleList(
            nn.Sequential(nn.Conv2d(a, b, 3, padding=1, bias=False), nn.BatchNorm2d(b), nn.ReLU(inplace=True))
            for a, b in [(128, 64), (64, 48), (48, 32), (32, 16)]
        )
        self.outline = nn.Conv2d(16, 2, 3, padding=1)
        self.kind = nn.Conv2d(48, len(crops), 1)

    def forward(self, photos: Tensor) -> tuple[Tensor, Tensor]:
        """Logits for photos in 0..255: fruit and core at half size, and the crop at a sixteenth."""
        x, skips = (photos - 115) / 58, []
        for block in self.down:
            x = block(x)
            skips.append(x)
        levels = []
        for block, side, skip in zip(self.up, self.sides, skips[-2::-1], strict=True):
            levels.append(block(x))
            x = F.interpolate(levels[-1], skip.shape[2:], mode="bilinear") + side(skip)
        return self.outline(x.relu()).float(), self.kind(levels[1]).float()

    @torch.inference_mode()
    def predict(self, photos: np.ndarray) -> np.ndarray:
        """Probabilities (fruit, core, then each crop) for N x H x W x 3 photos, at their size."""
        outline, kind = self(torch.from_numpy(photos).to(self.kind.weight.device).permute(0, 3, 1, 2).float())
        outline, kind = (
            F.interpolate(x, photos.shape[1:3], mode="bilinear") for x in (outline, kind.softmax(1))
        )
        return torch.cat([outline.sigmoid(), kind], 1).permute(0, 2, 3, 1).cpu().numpy()


def load_matte(name: str | Path = "matte", crops: list[str] | None = None) -> Matte:
    """A matte checkpoint. With other `crops` than its own, it has yet to learn to tell them apart."""
    config, weights = checkpoints.load(name, "matte")
    matte = Matte(crops or config.model["crops"])
    if matte.crops != config.model["crops"]:
        weights |= matte.kind.state_dict(prefix="kind.")
    matte.load_state_dict(weights)
    return matte
