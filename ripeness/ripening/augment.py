"""Ways in which a user's photo differs from a training photo."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ripeness.ripening.layers import enlarge


def turn(fruits: Tensor, rng: np.random.Generator) -> Tensor:
    """Mirror a batch, and sometimes turn it."""
    fruits = fruits.flip(3) if rng.random() < 0.5 else fruits
    return fruits.rot90(int(rng.integers(1, 4)), (2, 3)) if rng.random() < 0.35 else fruits


def rotated(fruits: Tensor, rng: np.random.Generator) -> Tensor:
    """Sometimes at a slant, since a data set's fruit may all lie one way. Not always: it softens the skin."""
    if rng.random() > 0.25:
        return fruits
    angle = rng.uniform(-np.pi / 4, np.pi / 4)
    matrix = fruits.new_tensor([[np.cos(angle), -np.sin(angle), 0], [np.sin(angle), np.cos(angle), 0]])
    places = F.affine_grid(matrix[None], [1, *fruits.shape[1:]], False).expand(len(fruits), -1, -1, -1)
    return F.grid_sample(fruits, places, align_corners=False)


def shifted(reach: float, rng: np.random.Generator, *batches: Tensor) -> list[Tensor]:
    """All moved alike by up to `reach` pixels, so that a generator cannot learn where a loss's parts meet."""
    move = rng.uniform(-reach, reach, 2).round().astype(int).tolist() if reach else None
    return [batch.roll(move, (2, 3)) if move else batch for batch in batches]


def shaded(fruits: Tensor, share: float) -> Tensor:
    """For a share of the fruits: shadows, as in a bunch."""
    chance, depth = torch.rand(2, len(fruits), 1, 1, 1).to(fruits)
    shadows = (chance < share) * 0.7 * depth * (3 * _blotches(fruits) - 1).sigmoid()
    return torch.cat([fruits[:, :3] * (1 - shadows), fruits[:, 3:]], 1)


def stickered(fruits: Tensor, share: float, skins: Tensor) -> tuple[Tensor, Tensor]:
    """For a share of the fruits: patches that are no skin, as are stickers, leaves and bits of backdrop.

    Gives the fruits and where the patches lie. No patch has the hue of any of the colours in `skins`.
    """
    colour = torch.rand(len(fruits), 3).to(fruits)
    apart = torch.cdist(F.normalize(colour + 0.05), F.normalize(skins + 0.05)).amin(1)
    chosen = (torch.rand_like(apart) < share) & (apart > 0.2)
    cover = chosen.view(-1, 1, 1, 1) * (8 * (_blotches(fruits) - 1)).clamp(0, 1)
    patches = colour[..., None, None] * (0.15 * _blotches(fruits)).exp()
    return torch.cat([fruits[:, :3].lerp(patches.clamp(max=1), cover), fruits[:, 3:]], 1), cover


def _blotches(fruits: Tensor) -> Tensor:
    return enlarge(torch.randn(len(fruits), 1, 12, 12).to(fruits), fruits.shape[2:])


class Camera:
    """For a share of the fruits: another lamp, another exposure and a phone's deeper blacks."""

    def __init__(self, fruits: Tensor, share: float) -> None:
        warmth, light = torch.randn(2, len(fruits), 1, 1, 1).to(fruits)
        chance, depth = torch.rand(2, len(fruits), 1, 1, 1).to(fruits)
        colour, tint = fruits.new_tensor([[1, 1, 1, 0], [1, 0, -1.4, 0]])[..., None, None]
        chosen = chance < share
        self.gain = (chosen * ((0.04 + 0.09 * warmth) * tint + (0.05 + 0.22 * light) * colour)).exp()
        self.black = chosen * 0.13 * depth * colour

    def shoot(self, fruits: Tensor) -> Tensor:
        return ((fruits - self.black) * self.gain).clamp_(0, 1)

    def undo(self, colours: Tensor) -> Tensor:
        return colours / self.gain[:, :3] + self.black[:, :3]
