"""How the rivals' training photos are varied, and how their critics are shown them."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ripeness.nn.colour import mean_colour
from ripeness.ripening.augment import rotated, shifted, turn
from ripeness.ripening.layers import on_backdrop

# The warm start's weight. Its gradients are then about a critic's size, and Adam takes the changeover calmly.
RESTORING = 50


def varied(fruits: Tensor, rng: np.random.Generator, brightness: float) -> Tensor:
    """The paper's augmentation: turned, mirrored and brightened."""
    with torch.autocast(fruits.device.type, enabled=False):
        colours, alpha = rotated(turn(fruits, rng), rng).split(3, 1)
    gain = 1 + brightness * (2 * torch.rand_like(alpha[:, :, :1, :1]) - 1)
    return torch.cat([(gain * colours).clamp(max=1), alpha], 1).contiguous(memory_format=torch.channels_last)


def tinted(fruits: Tensor, others: Tensor) -> Tensor:
    """Fruits in the others' mean colours. To restore them is a warm start, as a denoising autoencoder."""
    own, other = (mean_colour(*each.split(3, 1))[..., None, None] + 0.3 for each in (fruits, others))
    return torch.cat([(fruits[:, :3] + 0.3) * other / own - 0.3, fruits[:, 3:]], 1)


def gap(made: Tensor, fruits: Tensor) -> Tensor:
    """The mean distance of made colours from the fruits' own."""
    return F.l1_loss(on_backdrop(made[:, :3], fruits[:, 3:]), on_backdrop(*fruits.split(3, 1)))


def laid_over(fruits: Tensor, outlines: Tensor) -> Tensor:
    """Each fruit turned and mirrored to cover the most of its outline, as two bananas seldom do."""
    views = [side.rot90(quarters, (2, 3)) for side in (fruits, fruits.flip(3)) for quarters in range(4)]
    small = F.avg_pool2d(outlines, 4)
    cover = torch.stack([(F.avg_pool2d(view[:, 3:], 4) * small).sum((1, 2, 3)) for view in views])
    return torch.stack(views)[cover.argmax(0), torch.arange(len(fruits), device=fruits.device)]


def for_critic(
    made: Tensor, alpha: Tensor, real: Tensor, shift: float, rng: np.random.Generator
) -> list[Tensor]:
    """Made colours and real fruit in the outline that they share, so that only the skin tells them apart.

    Both are moved alike, or a generator would learn a pattern that fits the critic's strides.
    """
    real = laid_over(real, alpha)
    outline = alpha.detach() * real[:, 3:]
    return shifted(shift, rng, on_backdrop(made, outline), on_backdrop(real[:, :3], outline))
