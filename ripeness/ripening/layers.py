"""Parts that the generator and the discriminator share."""

from functools import cache

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ripeness.days import LAST_DAY

CLASS_WIDTH, DAY_WIDTH = 32, 16
CODE_WIDTH = CLASS_WIDTH + DAY_WIDTH
BACKDROP = 0.8


def on_backdrop(colours: Tensor, alpha: Tensor) -> Tensor:
    """Fruit on plain grey, in -1..1. No network that judges or changes a fruit sees its surroundings."""
    return (2 * alpha * (colours - BACKDROP)).add_(2 * BACKDROP - 1)


def interpolate_rows(table: Tensor, position: Tensor) -> Tensor:
    rows = torch.arange(len(table), device=table.device)
    return (1 - (position.clamp(0, len(table) - 1)[..., None] - rows).abs()).clamp(min=0) @ table


class DayCode(nn.Module):
    """A day's class embedding and growth-day embedding, side by side."""

    blur: Tensor

    def __init__(self, stages: int, smooth: bool) -> None:
        super().__init__()
        self.smooth = smooth
        days = torch.arange(LAST_DAY + 1.0)
        waves = torch.cos(torch.pi * days[:, None] / LAST_DAY * torch.linspace(0.5, 4, DAY_WIDTH))
        self.classes = nn.Parameter(torch.randn(stages, CLASS_WIDTH) * (0.1 if smooth else 1))
        self.days = nn.Parameter(waves if smooth else torch.randn_like(waves))
        blur = (-0.5 * ((days[:, None] - days) / 2.5) ** 2).softmax(1)
        self.register_buffer("blur", blur, persistent=False)

    def forward(self, day: Tensor) -> Tensor:
        stage = day * len(self.classes) / LAST_DAY
        # Blending neighbouring rows keeps the slider from jumping at a stage's border.
        stage, days = (stage - 0.5, self.blur @ self.days) if self.smooth else (stage.floor(), self.days)
        return torch.cat([interpolate_rows(self.classes, stage), interpolate_rows(days, day)], -1)


class SelfAttention(nn.Module):
    """As in SAGAN."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query, self.key = (nn.Conv2d(width, max(1, width // 8), 1) for _ in range(2))
        self.value = nn.Conv2d(width, width, 1)
        self.gain = nn.Parameter(torch.zeros(1))

    def forward(self, x: Tensor) -> Tensor:
        query, key, value = (layer(x).flatten(2).mT[:, None] for layer in (self.query, self.key, self.value))
        if x.device.type == "mps":  # torch 2.11 needs equal widths there, and zeros change no score
            query, key = (F.pad(part, (0, value.shape[-1] - part.shape[-1])) for part in (query, key))
        attended = F.scaled_dot_product_attention(query, key, value, scale=1.0)
        return x + self.gain * attended[:, 0].mT.reshape(x.shape)


def with_code(features: Tensor, code: Tensor) -> Tensor:
    return torch.cat([features, code[..., None, None].expand(-1, -1, *features.shape[2:]).to(features)], 1)


def enlarge(maps: Tensor, size: torch.Size) -> Tensor:
    """Bilinear enlargement as two matrix products, which a CPU runs several times faster, both ways."""
    sides = zip(maps.shape[-2:], size, strict=True)
    down, across = (
        _stretch(int(old), int(new), maps.device) for old, new in sides
    )  # an export's are tensors
    return (down.T @ maps) @ across


@cache
@torch.inference_mode(False)
def _stretch(old: int, new: int, device: torch.device) -> Tensor:
    return F.interpolate(torch.eye(old, device=device)[None], new, mode="linear")[0]
