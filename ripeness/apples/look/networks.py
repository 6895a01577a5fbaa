"""The second look's three heads."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ripeness.apples.look.features import GRID, SIDE, WIDTH
from ripeness.apples.names import GRADES
from ripeness.nn.runtime import export_onnx
from ripeness.seeing import features


class Outliner(nn.Module):
    """A small U-Net: the patches say what is damage, and the pixels where it ends."""

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList([_layer(6, 16), _layer(16, 16, 2), _layer(16, 32, 2)])
        self.patches = nn.Sequential(nn.Dropout(0.2), _layer(features.WIDTH, 64, kernel=1), _layer(64, 32))
        self.up = nn.ModuleList([_layer(32, 16), _layer(16, 16), nn.Conv2d(16, 1, 3, padding=1)])

    def forward(self, pixels: Tensor, patches: Tensor) -> Tensor:
        """From N x SIDE x SIDE x 3 and N x GRID x GRID tokens, to each pixel's logit."""
        x = pixels.permute(0, 3, 1, 2) / 64.0
        skin = x[..., SIDE // 5 : -SIDE // 5, SIDE // 5 : -SIDE // 5].mean((2, 3), keepdim=True)
        x, skips = torch.cat([x - 2, x - skin], 1), []
        for layer in self.down:
            skips.append(x := layer(x))
        x = self.patches(patches.permute(0, 3, 1, 2))
        for layer, skip in zip(self.up, reversed(skips), strict=True):
            x = layer(skip + F.interpolate(x, scale_factor=2.0))
        return x[:, 0].float()


class LookNetwork(nn.Module):
    """Gives the logits of the grades and `other`, of decay against a blemish, and of each pixel's damage."""

    def __init__(self) -> None:
        super().__init__()
        self.grade, self.decay = nn.Linear(WIDTH, len(GRADES) + 1), nn.Linear(WIDTH, 2)
        self.outliner = Outliner()

    def forward(self, pixels: Tensor, patches: Tensor, summary: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        damage = self.outliner(pixels, patches)
        return self.grade(summary), self.decay(lesion_features(damage, patches, summary)), damage

    def to_onnx(self) -> bytes:
        inputs: dict[str, np.ndarray] = {
            "pixels": np.zeros((1, SIDE, SIDE, 3), np.uint8),
            "patches": np.zeros((1, GRID, GRID, features.WIDTH), np.float32),
            "summary": np.zeros((1, WIDTH), np.float32),
        }
        return export_onnx(self.eval(), inputs, {"grade": {}, "decay": {}, "damage": {}})


def lesion_features(damage: Tensor, patches: Tensor, summary: Tensor) -> Tensor:
    """The class token and the damaged patches' mean. Over the whole skin, a small rot would be lost."""
    weights = F.avg_pool2d(damage[:, None].sigmoid(), SIDE // GRID)[:, 0, ..., None] ** 2 + 1e-6
    return torch.cat([summary[:, : features.WIDTH], (patches * weights).sum((1, 2)) / weights.sum((1, 2))], 1)


def _layer(inputs: int, outputs: int, stride: int = 1, kernel: int = 3) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())
