"""The grader, and the detector that serves as both finder and defect detector."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ripeness import checkpoints
from ripeness.apples import pruning
from ripeness.apples.config import NetworkConfig, read_network_config
from ripeness.apples.detections import Detections, decode
from ripeness.apples.look.features import WIDTH
from ripeness.apples.names import OTHER
from ripeness.apples.trunk import CHANNELS, Trunk
from ripeness.nn.mobilenet import mobilenet

STRIDES = (8, 16, 32)
NECK = 64
TOP = 960


class Grader(nn.Module):
    COMPILED = ("parts",)

    def __init__(self, shape: NetworkConfig, pretrained: bool) -> None:
        super().__init__()
        source = mobilenet(pretrained)
        self.trunk = Trunk(source, shape.attention)
        self.top = source.blocks[4]
        self.head = nn.Sequential(nn.Dropout(0.2), nn.Linear(TOP, len(shape.classes)))
        if shape.examples:  # see memory.py, which applies them to the whole verdict
            self.register_buffer("memory_keys", torch.zeros(shape.examples, WIDTH))
            self.register_buffer("memory_values", torch.zeros(shape.examples, len({*shape.classes, OTHER})))

    def parts(self, pixels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The logits, and the middle and top feature maps for a teacher to shape."""
        _, middle, last = self.trunk(pixels)
        top = self.top(last)
        return self.head(top.mean((2, 3))).float(), middle, top

    def forward(self, pixels: Tensor) -> Tensor:
        return self.parts(pixels)[0]


class Cells(NamedTuple):
    """A detector's guess at every cell of its three grids."""

    boxes: Tensor  # N x cells x 4, in input pixels
    logits: Tensor  # N x cells x classes
    area: Tensor  # N x H/8 x W/8 logits: whether the cell is damaged
    centres: Tensor  # cells x 3: x, y and stride


class Detector(nn.Module):
    """Anchor-free, on a feature pyramid."""

    COMPILED = ("parts",)

    def __init__(self, shape: NetworkConfig, pretrained: bool) -> None:
        super().__init__()
        self.trunk = Trunk(mobilenet(pretrained), shape.attention)
        self.lateral = nn.ModuleList(_layer(width, 1) for width in CHANNELS)
        self.blend = nn.ModuleList(_layer(NECK, 3) for _ in STRIDES)
        self.towers = nn.ModuleList(_layer(NECK, 3) for _ in STRIDES)
        self.head = nn.ModuleList(_output(len(shape.classes)) for _ in STRIDES)
        self.area = nn.Conv2d(NECK, 1, 1)

    def parts(self, pixels: Tensor) -> Cells:
        maps = self.trunk(pixels)
        outputs, centres = [], []
        above = None
        for level in (2, 1, 0):
            x = self.lateral[level](maps[level])
            above = self.blend[level](x if above is None else x + F.interpolate(above, scale_factor=2.0))
            output = self.head[level](self.towers[level](above)).float()
            ones = torch.ones_like(output[0, 0])
            grid = torch.stack([ones.cumsum(1) - 0.5, ones.cumsum(0) - 0.5, ones], -1)
            centres.append(grid.flatten(0, 1) * STRIDES[level])
            outputs.append(output.flatten(2).transpose(1, 2))
        raw, cells = torch.cat(outputs, 1), torch.cat(centres)
        middle = cells[:, :2] + raw[..., :2] * cells[:, 2:]
        half = raw[..., 2:4].clamp(-4, 4).exp() * cells[:, 2:] * 1.75
        boxes = torch.cat([middle - half, middle + half], -1)
        return Cells(boxes, raw[..., 4:], self.area(above)[:, 0].float(), cells)

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        cells = self.parts(pixels)
        return cells.boxes, cells.logits.sigmoid(), cells.area.sigmoid()


Network = Grader | Detector


def build(shape: NetworkConfig, pretrained: bool = False) -> Network:
    network = (Grader if shape.task == "grader" else Detector)(shape, pretrained)
    if shape.widths:
        pruning.narrow(network.trunk, shape.widths)
    return network


def load(folder: Path, task: str | None = None) -> tuple[Network, NetworkConfig]:
    shape = read_network_config(folder, task)
    network = checkpoints.load_model(folder, task, lambda _: build(shape))
    return network.requires_grad_(False).eval(), shape


@torch.no_grad()
def grade_logits(model: nn.Module, crops: Sequence[np.ndarray]) -> Tensor:
    return torch.cat([model(batch).cpu() for batch in _batches(model, crops)])


@torch.no_grad()
def detect(model: nn.Module, pictures: Sequence[np.ndarray]) -> list[Detections]:
    """The boxes in pictures of one size."""
    return [
        decode(boxes.cpu().numpy(), scores.cpu().numpy(), batch.shape[1:])
        for batch in _batches(model, pictures)
        for boxes, scores in zip(*model(batch)[:2], strict=True)
    ]


def _batches(model: nn.Module, pictures: Sequence[np.ndarray]) -> Iterator[Tensor]:
    device = next(model.parameters()).device
    for start in range(0, len(pictures), 16):
        yield torch.from_numpy(np.array(pictures[start : start + 16])).to(device)


def _layer(inputs: int, kernel: int) -> nn.Module:
    convolution = nn.Conv2d(inputs, NECK, kernel, padding=kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(NECK), nn.ReLU(inplace=True))


def _output(classes: int) -> nn.Module:
    layer = nn.Conv2d(NECK, 4 + classes, 1)
    nn.init.normal_(layer.weight, std=0.01)
    layer.bias = nn.Parameter(torch.tensor([0.0] * 4 + [math.log(0.005)] * classes))  # most cells are empty
    return layer
