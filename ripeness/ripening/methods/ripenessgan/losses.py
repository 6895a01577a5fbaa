"""The generator's losses. Hinge and temporal are the paper's; the rest are ours."""

import torch
from torch import Tensor
from torch.nn import functional as F

from ripeness.nn.colour import colour_distance, lab, mean_colour
from ripeness.nn.pooling import average_to
from ripeness.ripening.layers import enlarge, interpolate_rows
from ripeness.ripening.methods.ripenessgan.fronts import lasting

SIGMA = 7.0


def hinge(real: Tensor, fake: Tensor) -> Tensor:
    return F.relu(1 - real).mean() + F.relu(1 + fake).mean()


def temporal(one: Tensor, other: Tensor, gap: Tensor) -> Tensor:
    """Frames of nearby days should be alike."""
    return (torch.exp(-(gap**2) / (2 * SIGMA**2)) * (one - other).abs().mean((1, 2, 3))).mean()


def expected_colour(colour: Tensor, own: Tensor, day: Tensor, typical: Tensor) -> Tensor:
    """With no later photo of the fruit: that day's typical colour, in this photo's light."""
    unusual = (colour + 0.03).log() - (interpolate_rows(typical, own) + 0.03).log()
    shift = lasting(unusual, (day - own)[:, None])
    return ((interpolate_rows(typical, day) + 0.03) * shift.exp() - 0.03).clamp(0, 1)


def by_region(made: Tensor, real: Tensor, alpha: Tensor) -> Tensor:
    """Colour distance to a real photo, by region, since the two align only roughly.

    Half the weight is on the middle, which faces the camera and moves least when a fruit is put back.
    """
    shared = alpha * real[:, 3:] ** 2
    sums = [torch.cat([image * shared, shared], 1) for image in (made, real[:, :3])]
    edge = 3 * made.shape[2] // 8
    distances = []
    for views, parts in [(sums, 3), ([x[..., edge:-edge, edge:-edge] for x in sums], 1)]:
        one, other = (average_to(x, parts).flatten(2).mT for x in views)
        mass = one[..., 3:] + 1e-4
        gaps = colour_distance(one[..., :3] / mass, other[..., :3] / mass)
        distances.append((gaps * mass[..., 0]).sum(1) / mass.sum((1, 2)))
    return (distances[0] + distances[1]) / 2


def palette(made: Tensor, real: Tensor, alpha: Tensor) -> Tensor:
    """How unlike a real fruit's the spread of colours is, wherever they lie (sliced Wasserstein)."""
    made, real, alpha = (image.flatten(2) for image in (made, real, alpha))
    picks = (alpha[:, 0] ** 4 + 1e-8).multinomial(256, replacement=True)[:, None].expand(-1, 3, -1)
    directions = F.normalize(torch.randn(3, 12, device=made.device), dim=0)
    colours = (lab(image.gather(2, picks).mT) for image in (made, real))
    one, other = (((each - each.mean(1, keepdim=True)) @ directions).sort(1).values for each in colours)
    return ((one - other).square().mean((1, 2)) + 1e-3).sqrt().mean()


def marks(made: Tensor, source: Tensor, foreign: Tensor) -> Tensor:
    """What is no skin keeps its colour."""
    return 30 * mean_colour((made - source[:, :3]).abs() * foreign, source[:, 3:]).mean()


def rim(made: Tensor, source: Tensor) -> Tensor:
    """The edge changes its hue as the skin within does. A critic sees too little of it to ask for that."""
    made, source = average_to(made, 32).clamp(min=0), average_to(source, 32)
    after, before = (each / (each.sum(1, keepdim=True) + 0.1) for each in (made, source[:, :3]))
    change, core = (after - before).abs().sum(1, keepdim=True), F.avg_pool2d(source[:, 3:], 7, 1, 3) ** 8
    within, weight = (enlarge(F.avg_pool2d(x, 8), core.shape[2:]) for x in (change.detach() * core, core))
    return (
        10 * mean_colour(F.relu(0.7 * within / (weight + 1e-4) - change), source[:, 3:] * (1 - core)).mean()
    )
