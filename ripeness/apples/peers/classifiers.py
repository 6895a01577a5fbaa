"""The classifiers of the paper's Table 1. Like our grader, each takes N x H x W x 3 bytes."""

from typing import Any

import timm
import torch
from torch import Tensor, nn
from torchvision import models

from ripeness.apples.trunk import IMAGENET_COLOURS
from ripeness.errors import InputError
from ripeness.nn.pooling import AverageTo

ON_THE_HUB = {"ResNet-50": "resnet50.tv_in1k", "DenseNet-121": "densenet121.tv_in1k"}


class Normalise(nn.Module):
    colours: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("colours", torch.tensor(IMAGENET_COLOURS), persistent=False)

    def forward(self, pixels: Tensor) -> Tensor:
        return ((pixels - self.colours[0]) / self.colours[1]).permute(0, 3, 1, 2)


class PeerGrader(nn.Module):
    def __init__(self, network: str, classes: int, pretrained: bool) -> None:
        super().__init__()
        body, width = _body(network, pretrained)
        self.trunk = nn.Sequential(Normalise(), body)
        self.head = nn.Linear(width, classes)

    def forward(self, pixels: Tensor) -> Tensor:
        return self.head(self.trunk(pixels)).float()


def _body(network: str, pretrained: bool) -> tuple[nn.Module, int]:
    """The network less its last layer, and how many features it gives."""
    body: Any
    if network in ON_THE_HUB:
        body = timm.create_model(ON_THE_HUB[network], pretrained=pretrained, num_classes=0)
        return body, body.num_features
    if network == "GoogLeNet":
        untrained = {"aux_logits": False, "transform_input": True, "init_weights": False}
        body = models.googlenet(weights="DEFAULT") if pretrained else models.googlenet(**untrained)
        body.fc = nn.Identity()
        return body, 1024
    if network == "ZFNet" and pretrained:
        raise InputError("ZFNet has no ImageNet weights to download. Use weights=random.")
    # timm's VGG has a convolutional head, which a CPU runs several times slower.
    make = models.vgg19 if network == "VGG-19" else models.alexnet
    body = make(weights="DEFAULT" if pretrained else None)
    body.avgpool, body.classifier[-1] = AverageTo(body.avgpool.output_size[0]), nn.Identity()
    if network == "ZFNet":  # AlexNet's layout, with finer first layers and wider filters
        layers = [(0, 3, 96, 7, 2, 1), (3, 96, 256, 5, 2, 0), (6, 256, 384, 3, 1, 1), (8, 384, 384, 3, 1, 1)]
        for place, inputs, outputs, kernel, stride, padding in [*layers, (10, 384, 256, 3, 1, 1)]:
            body.features[place] = nn.Conv2d(inputs, outputs, kernel, stride, padding)
        body.features[2] = body.features[5] = nn.MaxPool2d(3, 2, 1)
    return body, 4096
