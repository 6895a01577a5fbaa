import torch
from torch import Tensor, nn
from torch.nn import functional as F


class Detail(nn.Module):
    """Features at half size that tell skin from scars and stems, and find the bumps that become wrinkles."""

    def __init__(self, width: int, cell_features: int) -> None:
        super().__init__()
        self.near = nn.Conv2d(3, width, 4, 2, 1)
        self.down = nn.Conv2d(width, 2 * width, 4, 2, 1)
        self.context = nn.Conv2d(cell_features, 2 * width, 1)
        self.up = nn.Conv2d(2 * width, width, 3, padding=1)

    def forward(self, departures: Tensor, cells: Tensor, to_hue: Tensor) -> Tensor:
        """From each pixel's departure from the skin's colour, and the U-Net's cells."""
        # Turning the few weights is much cheaper than turning every pixel.
        weight = (self.near.weight.movedim(1, 3) @ (2 * to_hue)).movedim(3, 1)
        pixels = departures.contiguous(memory_format=torch.channels_last)
        near = F.leaky_relu_(F.conv2d(pixels, weight, self.near.bias, 2, 1), 0.2)
        wide = _joined(self.down(near), self.context(cells))
        return _joined(near, self.up(wide))


def _joined(fine: Tensor, coarse: Tensor) -> Tensor:
    """Add each coarse cell to the four fine ones under it. Broadcasting is quicker than upsampling."""
    blocks = fine.movedim(1, 3).unflatten(2, (-1, 2)).unflatten(1, (-1, 2))
    both = blocks + coarse.movedim(1, 3)[:, :, None, :, None]
    return F.leaky_relu_(both, 0.2).flatten(3, 4).flatten(1, 2).movedim(3, 1)
