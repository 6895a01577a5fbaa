"""CycleGAN's networks. The later stages share their convolutions, so every update serves them all."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ripeness.ripening.layers import on_backdrop
from ripeness.ripening.methods.cyclegan.options import CycleArchitecture
from ripeness.ripening.methods.staged import StagedModel
from ripeness.ripening.options import Crop

STYLE_GAIN = 10  # without it the stages take most of a small budget to part


class CycleConfig(CycleArchitecture, Crop):
    pass


def instance_norm(x: Tensor, styles: Sequence[Sequence[Tensor | None]]) -> Tensor:
    """With a scale and a shift for each image. As batch norms of one, it is several times faster on a CPU."""
    pairs = zip(x.split(1), styles, strict=True)
    return torch.cat([F.batch_norm(one, None, None, style[0], style[1], True) for one, style in pairs])


class Layer(nn.Module):
    """A convolution and an instance norm, whose scale and shift belong to the stage."""

    def __init__(self, convolution: nn.Module, width: int, stages: int) -> None:
        super().__init__()
        self.convolution = convolution
        self.style = nn.Parameter(torch.zeros(stages, 2, width))

    def forward(self, x: Tensor, stages: Tensor) -> Tensor:
        scales, shifts = (STYLE_GAIN * self.style[stages]).unbind(1)
        return instance_norm(self.convolution(x), list(zip(1 + scales, shifts, strict=True)))


class Translator(nn.Module):
    """Two steps down, ResNet blocks, two steps up."""

    def __init__(self, config: CycleConfig) -> None:
        super().__init__()

        def layer(before: int, width: int, size: int = 3, stride: int = 1, up: bool = False) -> Layer:
            convolution = nn.Conv2d(before, width, size, stride, size // 2, bias=False)
            # Upsampling and then convolving leaves no checkerboard.
            both = nn.Sequential(nn.Upsample(scale_factor=2.0), convolution) if up else convolution
            return Layer(both, width, len(config.stages))

        w, self.residual = config.width, config.residual
        self.down = nn.ModuleList([layer(3, w, 7), layer(w, 2 * w, stride=2), layer(2 * w, 4 * w, stride=2)])
        self.blocks = nn.ModuleList(layer(4 * w, 4 * w) for _ in range(2 * config.blocks))
        self.up = nn.ModuleList([layer(4 * w, 2 * w, up=True), layer(2 * w, w, up=True)])
        self.out = nn.Conv2d(w, 3, 3 if self.residual else 7, padding="same")
        if self.residual:
            nn.init.zeros_(self.out.weight)

    def forward(self, colours: Tensor, alpha: Tensor, stages: Tensor) -> Tensor:
        x = on_backdrop(colours, alpha).contiguous(memory_format=torch.channels_last)
        for layer in self.down:
            x = layer(x, stages).relu_()
        for first, second in zip(self.blocks[::2], self.blocks[1::2], strict=True):
            x = x + second(first(x, stages).relu_(), stages)
        for layer in self.up:
            x = layer(x, stages).relu_()
        return (colours if self.residual else 0.5) + self.out(x).float().tanh() / 2


class PatchGAN(nn.Module):
    """Sees patches of 70 x 70 pixels, and has an output for each stage."""

    def __init__(self, width: int, stages: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(3, width, 4, 2, 1)
        self.layers = nn.ModuleList(
            nn.Conv2d(width << level, 2 * width << level, 4, stride, 1, bias=False)
            for level, stride in enumerate((2, 2, 1))
        )
        self.out = nn.Conv2d(8 * width, stages, 4, 1, 1)

    def forward(self, photos: Tensor, stages: Tensor) -> Tensor:
        x = F.leaky_relu(self.first(photos.contiguous(memory_format=torch.channels_last)), 0.2)
        for layer in self.layers:
            x = F.leaky_relu(instance_norm(layer(x), [(None, None)] * len(x)), 0.2)
        return self.out(x)[torch.arange(len(stages)), stages].float()


class CycleGAN(StagedModel):
    BY_STAGE = ".style"

    def __init__(self, config: CycleConfig) -> None:
        super().__init__(config)
        self.there, self.back = Translator(config), Translator(config)

    def translate(self, fruits: Tensor, own: Tensor, stages: Tensor) -> Tensor:
        """Between two later stages the way leads through the first."""
        colours, alpha = fruits[:, :3].clone(), fruits[:, 3:]
        for network, through in ((self.back, own), (self.there, stages)):
            if (some := (through > 0) & (own != stages)).any():
                colours[some] = network(colours[some], alpha[some], through[some]).clamp(0, 1)
        return colours


def build(config: dict[str, Any]) -> CycleGAN:
    return CycleGAN(CycleConfig.model_validate(config))
