from collections.abc import Sequence

import torch
from PIL import Image
from torch import Tensor


def grid(rows: Sequence[Tensor]) -> Image.Image:
    """One picture from rows of N x 3 x H x W images in 0..1."""
    sheet = torch.cat([torch.cat(list(row), 2) for row in rows], 1)
    return Image.fromarray(sheet.clamp(0, 1).mul(255).round().byte().permute(1, 2, 0).cpu().numpy())
