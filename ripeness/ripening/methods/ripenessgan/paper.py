"""The paper's generator."""

import torch
from torch import Tensor, nn

from ripeness.ripening.layers import CODE_WIDTH, DayCode, on_backdrop
from ripeness.ripening.methods.ripenessgan.unet import UNet


class PaperGenerator(nn.Module):
    """As published: every frame is drawn anew."""

    def __init__(self, stages: int, widths: list[int]) -> None:
        super().__init__()
        self.code = DayCode(stages, smooth=False)
        self.unet = UNet(widths, CODE_WIDTH, paper=True)
        self.out = nn.ConvTranspose2d(2 * widths[0], 3, 4, 2, 1)

    def forward(self, fruits: Tensor, own: Tensor, days: Tensor) -> Tensor:
        photos = on_backdrop(fruits[:, :3], fruits[:, 3:])
        frames = [self.out(self.unet(photos, self.code(day))).float().tanh() for day in days.T]
        return (torch.stack(frames, 1) + 1) / 2
