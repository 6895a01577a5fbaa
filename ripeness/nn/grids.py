"""Between pictures and the tensors that networks take."""

from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image
from torch import Tensor


def as_tensor(images: np.ndarray | Sequence[np.ndarray | Image.Image]) -> Tensor:
    """N x C x H x W in 0..1, from N images of H x W x C bytes."""
    return torch.from_numpy(np.array(images)).permute(0, 3, 1, 2) / 255


def grid(rows: Sequence[Tensor]) -> Image.Image:
    """One picture from rows of N x 3 x H x W images in 0..1."""
    sheet = torch.cat([torch.cat(list(row), 2) for row in rows], 1)
    return Image.fromarray(sheet.clamp(0, 1).mul(255).round().byte().permute(1, 2, 0).cpu().numpy())
