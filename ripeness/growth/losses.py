"""The generator's losses. Hinge and temporal are the paper's; the rest are ours."""

import torch
from torch import Tensor
from torch.nn import functional as F

from ripeness.growth.colour import colour_distance, lab
from ripeness.growth.layers import interpolate_rows

SIGMA = 7.0
PACE_DAYS = 2
FASTEST = 0.036  # the largest share of the whole colour path that one day may take


def hinge(real: Tensor, fake: Tensor) -> Tensor:
    return F.relu(1 - real).mean() + F.relu(1 + fake).mean()


def temporal(one: Tensor, other: Tensor, gap: Tensor) -> Tensor:
    """Frames of nearby days should be alike."""
    return (torch.exp(-(gap**2) / (2 * SIGMA**2)) * (one - other).abs().mean((1, 2, 3))).mean()


def pace(colours: Tensor) -> Tensor:
    """Penalise sudden change and detours in N x D x 3 mean colours taken every PACE_DAYS."""
    moves = lab(colours).diff(dim=1)
    steps = moves.norm(dim=-1)
    shares = steps / (steps.sum(1, keepdim=True).detach() + 5)
    return (
        F.relu(shares - FASTEST * PACE_DAYS).sum(1).mean()
        + 0.005 * moves.diff(dim=1).norm(dim=-1).sum(1).mean()
    )


def expected_colour(colour: Tensor, own: Tensor, day: Tensor, typical: Tensor) -> Tensor:
    """With no later photo of the fruit: that day's typical colour, in this photo's light."""
    unusual = (colour + 0.03).log() - (interpolate_rows(typical, own) + 0.03).log()
    light = unusual.mean(1, keepdim=True)
    # What sets a fruit apart fades as it ripens; much of its brightness is the lamp's, and stays.
    kept = torch.exp(-(day - own).abs() / 10)[:, None]
    shift = light * (0.6 + 0.4 * kept) + (unusual - light) * (0.1 + 0.9 * kept)
    return ((interpolate_rows(typical, day) + 0.03) * shift.exp() - 0.03).clamp(0, 1)


def same_fruit(made: Tensor, real: Tensor, alpha: Tensor) -> Tensor:
    """Colour distance to the same fruit's real photo, as a whole and in 4 x 4 parts, since they align only roughly."""
    shared = alpha * real[:, 3:] ** 2
    sums = [torch.cat([image * shared, shared], 1) for image in (made, real[:, :3])]
    distances = []
    for parts in (1, 4):
        one, other = (F.adaptive_avg_pool2d(x, parts).flatten(2).mT for x in sums)
        mass = one[..., 3:] + 1e-4
        gaps = colour_distance(one[..., :3] / mass, other[..., :3] / mass)
        distances.append((gaps * mass[..., 0]).sum(1) / mass.sum((1, 2)))
    return (distances[0] + distances[1]) / 2


def palette(made: Tensor, real: Tensor, alpha: Tensor, paired: Tensor, allowed: Tensor) -> Tensor:
    """Keep each pixel near a colour that real fruit has that day (`allowed`, in CIELAB).

    Where the same fruit's photo is known, also match its spread of colours (sliced Wasserstein).
    """
    y, x = torch.randint(3, (2,)).tolist()
    made, real, alpha = (image[..., y::3, x::3].flatten(2) for image in (made, real, alpha))
    picks = (
        ((alpha * real[:, 3:]) ** 4 + 1e-8)[:, 0]
        .multinomial(512, replacement=True)[:, None]
        .expand(-1, 3, -1)
    )
    ours, theirs = (lab(pixels[:, :3].gather(2, picks).mT) for pixels in (made, real))
    nearest = allowed.gather(1, torch.cdist(ours.detach(), allowed).argmin(2)[..., None].expand(-1, -1, 3))
    stray = F.relu((ours - nearest).norm(dim=-1) - 2)
    directions = F.normalize(torch.randn(3, 12, device=made.device), dim=0)
    one, other = (
        ((pixels - pixels.mean(1, keepdim=True)) @ directions).sort(1).values for pixels in (ours, theirs)
    )
    spread = ((one - other).square().mean((1, 2)) + 1e-3).sqrt()
    return (stray + 0.3 * stray**2).mean() + 2 * (spread * paired).mean()


def structure(made: Tensor, source: Tensor, alpha: Tensor) -> Tensor:
    """Light and shade should stay where they were: one less the correlation of the two brightnesses."""
    lights = [image.mean(1, keepdim=True) for image in (made, source)]
    mass = alpha.sum((2, 3), keepdim=True) + 1e-3
    one, other = ((alpha * (x - (x * alpha).sum((2, 3), keepdim=True) / mass)).flatten(1) for x in lights)
    return 1 - F.cosine_similarity(one, other, eps=1e-3).mean()
