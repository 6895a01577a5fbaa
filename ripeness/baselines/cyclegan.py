"""CycleGAN's networks. The later stages share their convolutions, so every update serves them all."""

import torch
from torch import Tensor, nn

from ripeness.baselines.options import CycleShape
from ripeness.baselines.staged import StagedModel
from ripeness.growth.layers import on_backdrop
from ripeness.growth.model import Crop


class CycleConfig(CycleShape, Crop):
    pass


class Layer(nn.Module):
    """A convolution and an instance norm, whose scale and shift belong to the stage."""

    def __init__(self, convolution: nn.Module, width: int, stages: int) -> None:
        super().__init__()
        self.convolution = convolution
        self.norm = nn.GroupNorm(width, width, affine=False)
        self.style = nn.Parameter(torch.zeros(stages, 2 * width))

    def forward(self, x: Tensor, stages: Tensor) -> Tensor:
        x = self.norm(self.convolution(x))
        scale, shift = self.style[stages, :, None, None].to(x).chunk(2, 1)
        return torch.addcmul(shift, x, 1 + scale)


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
        layers: list[nn.Module] = [nn.Conv2d(3, width, 4, 2, 1), nn.LeakyReLU(0.2)]
        for stride in (2, 2, 1):
            norm = nn.GroupNorm(2 * width, 2 * width, affine=False)
            layers += [nn.Conv2d(width, 2 * width, 4, stride, 1), norm, nn.LeakyReLU(0.2)]
            width *= 2
        self.layers = nn.Sequential(*layers, nn.Conv2d(width, stages, 4, 1, 1))

    def forward(self, photos: Tensor, stages: Tensor) -> Tensor:
        scores = self.layers(photos.contiguous(memory_format=torch.channels_last))
        return scores[torch.arange(len(stages)), stages].float()


class CycleGAN(StagedModel):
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
