from typing import Any

import torch
from torch import Tensor

from ripeness.evaluation.networks import lpips_vgg


class Perceptual:
    """Two losses from one pass through VGG-16, between a made fruit and the same fruit's real photo."""

    def __init__(self, device: torch.device) -> None:
        self.metric: Any = lpips_vgg().to(device)

    def __call__(self, made: Tensor, real: Tensor) -> tuple[Tensor, Tensor]:
        """LPIPS, and the gap between mean features, which does not need the photos to align."""
        distance = texture = made.new_zeros(())
        for one, other, weigh in zip(
            self._features(made), self._features(real), self.metric.lins, strict=True
        ):
            unit, other_unit = (x * (x.square().sum(1, keepdim=True) + 1e-6).rsqrt() for x in (one, other))
            distance = distance + weigh((unit - other_unit).square()).float().mean()
            means, other_means = (x.mean((2, 3), dtype=torch.float32) for x in (one, other))
            texture = texture + (means - other_means).abs().mean() / (other_means.mean() + 1e-3) / 5
        return distance, texture

    def _features(self, images: Tensor) -> list[Tensor]:
        scaled = self.metric.scaling_layer(images).contiguous(memory_format=torch.channels_last)
        return list(self.metric.net(scaled))
