"""What a frozen ImageNet network sees in images, for a linear classifier to read."""

from collections.abc import Iterable
from itertools import islice
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor

BATCH = 64


@torch.no_grad()
def pooled_features(network: Any, images: Iterable[Image.Image], mean: float, spread: float) -> Tensor:
    """The mean of every level's channels: the early ones carry colour, and the late ones texture.

    `mean` and `spread` standardise the pixels' bytes. Published scores depend on them.
    """
    device, images, rows = next(network.parameters()).device, iter(images), []
    while batch := list(islice(images, BATCH)):
        pixels = torch.from_numpy(np.array(batch)).to(device).permute(0, 3, 1, 2)
        levels = network.forward_intermediates((pixels - mean) / spread, intermediates_only=True)
        rows.append(torch.cat([level.mean((2, 3), dtype=torch.float32) for level in levels], 1).cpu())
    return torch.cat(rows)
