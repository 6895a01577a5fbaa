"""A small network that marks fruit, and the core of each fruit."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ripeness import checkpoints
from ripeness.nn.mobilenet import freeze_wide_filters, mobilenet


def backbone(pretrained: bool = False) -> nn.Sequential:
    """MobileNetV4-Small as five stages that each halve the size: 32, 32, 64, 96 and 128 channels."""
    net = mobilenet(pretrained)
    freeze_wide_filters(net)
    return nn.Sequential(nn.Sequential(net.conv_stem, net.bn1), *net.blocks[:4])


class Matte(nn.Module):
    def __init__(self, pretrained: bool = False) -> None:
        super().__init__()
        self.down = backbone(pretrained)
        self.sides = nn.ModuleList(nn.Conv2d(a, b, 1) for a, b in [(96, 64), (64, 48), (32, 32), (32, 16)])
        self.up = nn.ModuleList(
            nn.Sequential(nn.Conv2d(a, b, 3, padding=1, bias=False), nn.BatchNorm2d(b), nn.ReLU(inplace=True))
            for a, b in [(128, 64), (64, 48), (48, 32), (32, 16)]
        )
        self.outline = nn.Conv2d(16, 2, 3, padding=1)

    def forward(self, photos: Tensor) -> Tensor:
        """Logits of fruit and core, at half size, for photos in 0..255."""
        x, skips = (photos - 115) / 58, []
        for block in self.down:
            x = block(x)
            skips.append(x)
        for block, side, skip in zip(self.up, self.sides, skips[-2::-1], strict=True):
            x = F.interpolate(block(x), skip.shape[2:], mode="bilinear") + side(skip)
        return self.outline(x.relu()).float()

    @torch.inference_mode()
    def predict(self, photo: np.ndarray) -> np.ndarray:
        """H x W x 2 probabilities of fruit and core for an H x W x 3 photo."""
        logits = self(
            torch.tensor(photo[None], device=self.outline.weight.device).permute(0, 3, 1, 2).float()
        )
        return (
            F.interpolate(logits, photo.shape[:2], mode="bilinear")[0]
            .sigmoid()
            .permute(1, 2, 0)
            .cpu()
            .numpy()
        )


def load_matte(name: str | Path = "matte") -> Matte:
    matte = checkpoints.load_model(name, "matte", lambda _: Matte())
    return matte.eval().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
