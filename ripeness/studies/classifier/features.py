"""Photos as a frozen ImageNet ResNet-18 sees them, under ordinary augmentation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from PIL import Image, ImageOps
from torch import Tensor
from torchvision.transforms import v2

from ripeness.nn.features import pooled_features
from ripeness.nn.pretrained import RESNET, pretrained
from ripeness.photos import open_photo
from ripeness.training import devices

BACKBONE = RESNET
FEWEST_VIEWS = 600  # of a stage. Oversampling works only if a few photos come back looking different


@dataclass(frozen=True)
class Views:
    """The features of augmented copies of photos, a row for each copy."""

    features: Tensor
    stages: Tensor
    worth: Tensor  # the views of one photo add up to 1


class Backbone:
    """Turns photos into `Views`."""

    def __init__(self, side: int, device: torch.device) -> None:
        self.side, self.device = side, device
        self.network: Any = pretrained(BACKBONE)
        devices.place(self.network, [], device)
        framing = v2.RandomResizedCrop(side, scale=(0.75, 1), ratio=(0.9, 1.1))
        self.augment = v2.Compose([framing, v2.RandomHorizontalFlip(), v2.ColorJitter(brightness=0.1)])

    def plain(self, photos: Sequence[tuple[Path, int]]) -> Views:
        """One view of each photo's middle, for scoring."""
        size, stages = (self.side, self.side), torch.tensor([stage for _, stage in photos])
        images = (ImageOps.fit(self._square(path), size, bleed=0.03) for path, _ in photos)
        return Views(self._read(images), stages, torch.ones(len(photos)))

    def augmented(self, photos: Sequence[tuple[Path, int]], views: int) -> Views:
        """At least `views` random views of each photo, and more where a stage has few photos."""
        stages = torch.tensor([stage for _, stage in photos])
        counts = (FEWEST_VIEWS / stages.bincount()[stages]).round().long().clamp(min=views)
        squares = (self._square(path) for path, _ in photos)
        images = (self.augment(s) for s, count in zip(squares, counts, strict=True) for _ in range(count))
        with torch.random.fork_rng([]):
            torch.manual_seed(0)
            features = self._read(images)
        return Views(features, stages.repeat_interleave(counts), (1 / counts).repeat_interleave(counts))

    def _square(self, path: Path) -> Image.Image:
        photo = open_photo(path, 4 * self.side)
        return ImageOps.fit(photo, (min(photo.size),) * 2)

    def _read(self, images: Iterator[Image.Image]) -> Tensor:
        with torch.autocast(self.device.type, torch.bfloat16, enabled=devices.has_bf16(self.device)):
            return pooled_features(self.network, images, mean=115.0, spread=58.0)
