"""The paper's generator."""

import torch
from torch import Tensor, nn

from ripeness.ripening.layers import CODE_WIDTH, DayCode, on_backdrop
from ripeness.ripening.methods.ripenessgan.unet import UNet

COPIES = 24  # channels that carry 2 x 2 pixels of three colours past a leaky ReLU, once with each sign


class PaperGenerator(nn.Module):
    """As published: every frame is drawn anew. Its first weights, which are our choice, copy the photo."""

    copy: Tensor

    def __init__(self, stages: int, widths: list[int]) -> None:
        super().__init__()
        self.code = DayCode(stages, smooth=False)
        self.unet = UNet(widths, CODE_WIDTH, paper=True)
        self.out = nn.ConvTranspose2d(2 * widths[0], 3, 4, 2, 1)
        pixels = nn.functional.pad(torch.eye(COPIES // 2).view(-1, 3, 2, 2), (1, 1, 1, 1))
        # Too narrow a first layer cannot carry the photo, and is left to learn what it can.
        copy = torch.cat([pixels, -pixels])[: COPIES if widths[0] > COPIES else 0]
        self.register_buffer("copy", copy, persistent=False)
        with torch.no_grad():
            self.code.days.copy_(DayCode(stages, smooth=True).days)
            self.out.weight.mul_(0.1)[widths[0] :][: len(copy)] = copy
        self.remove_checkerboard()

    def forward(self, fruits: Tensor, own: Tensor, days: Tensor) -> Tensor:
        levels = self.unet.encode(on_backdrop(fruits[:, :3], fruits[:, 3:]))
        frames = [self.out(self.unet.decode(levels, self.code(day))).float().tanh() for day in days.T]
        return (torch.stack(frames, 1) + 1) / 2

    @torch.no_grad()
    def remove_checkerboard(self) -> None:
        """Move to the nearest weights that only copy the photo's pixels, or resize and then convolve."""
        first = next(layer for layer in self.unet.modules() if isinstance(layer, nn.Conv2d))
        first.weight[: len(self.copy)] = self.copy
        first.get_parameter("bias")[: len(self.copy)] = 0
        copying = self.out.weight[self.out.in_channels // 2 :][: len(self.copy)]
        sharp = self.copy - _resizing(self.copy)
        gain = (copying * sharp).sum() / sharp.square().sum().clamp(min=1)
        for layer in self.modules():
            if isinstance(layer, nn.ConvTranspose2d):
                layer.weight.copy_(_resizing(layer.weight))
        copying += gain * sharp


def _resizing(kernels: Tensor) -> Tensor:
    """The nearest 4 x 4 kernels that double each pixel and then convolve 3 x 3 (Odena and others, 2016)."""
    signs = 1 - 2 * (torch.arange(4, device=kernels.device) % 2)
    across = kernels - signs * (kernels * signs).mean(3, keepdim=True)
    return across - signs[:, None] * (across * signs[:, None]).mean(2, keepdim=True)
