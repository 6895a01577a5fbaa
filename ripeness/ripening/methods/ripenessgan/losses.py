"""The generator's losses. Hinge and temporal are the paper's; the rest are ours."""

import torch
from torch import Tensor
from torch.nn import functional as F

from ripeness.nn.colour import colour_distance, lab, mean_colour
from ripeness.nn.pooling import average_to
from ripeness.ripening.layers import interpolate_rows

SIGMA = 7.0
PACE_DAYS = 2
FASTEST = 0.042  # the largest share of the whole colour path that one day may take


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
    sudden = F.relu(shares - FASTEST * PACE_DAYS).sum(1).mean()
    return sudden + 0.005 * moves.diff(dim=1).norm(dim=-1).sum(1).mean()


def expected_colour(colour: Tensor, own: Tensor, day: Tensor, typical: Tensor) -> Tensor:
    """With no later photo of the fruit: that day's typical colour, in this photo's light."""
    unusual = (colour + 0.03).log() - (interpolate_rows(typical, own) + 0.03).log()
    light = unusual.mean(1, keepdim=True)
    # What sets a fruit apart fades as it ripens; much of its brightness is the lamp's, and stays.
    kept = torch.exp(-(day - own).abs() / 10)[:, None]
    shift = light * (0.6 + 0.4 * kept) + (unusual - light) * (0.1 + 0.9 * kept)
    return ((interpolate_rows(typical, day) + 0.03) * shift.exp() - 0.03).clamp(0, 1)


def same_fruit(made: Tensor, real: Tensor, alpha: Tensor) -> Tensor:
    """Colour distance to the same fruit's real photo, by region, since the two align only roughly.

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


def palette(made: Tensor, real: Tensor, alpha: Tensor, paired: Tensor, allowed: Tensor) -> Tensor:
    """Keep each pixel near a colour that real fruit has that day (`allowed`, in CIELAB).

    Where the same fruit's photo is known, also match its spread of colours (sliced Wasserstein).
    """
    y, x = torch.randint(3, (2,)).tolist()
    made, real, alpha = (image[..., y::3, x::3].flatten(2) for image in (made, real, alpha))
    chance = ((alpha * real[:, 3:]) ** 4 + 1e-8)[:, 0]
    picks = chance.multinomial(256, replacement=True)[:, None].expand(-1, 3, -1)
    ours, theirs = (lab(pixels[:, :3].gather(2, picks).mT) for pixels in (made, real))
    nearest = allowed.gather(1, torch.cdist(ours.detach(), allowed).argmin(2)[..., None].expand(-1, -1, 3))
    stray = F.relu((ours - nearest).norm(dim=-1) - 2)
    directions = F.normalize(torch.randn(3, 12, device=made.device), dim=0)
    centred = (pixels - pixels.mean(1, keepdim=True) for pixels in (ours, theirs))
    one, other = ((pixels @ directions).sort(1).values for pixels in centred)
    spread = ((one - other).square().mean((1, 2)) + 1e-3).sqrt()
    return (stray + 0.3 * stray**2).mean() + 2 * (spread * paired).mean()


def marks(made: Tensor, source: Tensor, allowed: Tensor) -> Tensor:
    """A scar or a stem keeps its colour.

    That is any pixel unlike the skin, before and after, in a colour that real fruit still has that day.
    """
    y, x = torch.randint(3, (2,)).tolist()
    made, source = (image[..., y::3, x::3].flatten(2).mT for image in (made, source))
    inner, before = source[..., 3] ** 4, lab(source[..., :3])
    skins = (before * inner[..., None]).sum(1) / (inner.sum(1, keepdim=True) + 1e-3), allowed.mean(1)
    unlike = torch.cdist(before, torch.stack(skins, 1)).amin(2)
    chance = inner * (unlike > 18) + 1e-6
    picks = chance.multinomial(96, replacement=True)[..., None].expand(-1, -1, 3)
    before, after = before.gather(1, picks), lab(made.gather(1, picks))
    lasting = torch.cdist(before, allowed).amin(2) < 7
    share = (chance.sum(1) / (inner.sum(1) + 1)).sqrt()
    return (share * (lasting * F.relu((after - before).norm(dim=-1) - 4)).mean(1)).mean()


def structure(made: Tensor, source: Tensor, alpha: Tensor) -> Tensor:
    """With no later photo to go by, shade should stay shade and a lamp's glint should stay white."""
    before, after = (mean_colour(image, alpha)[..., None, None] for image in (source, made.detach()))
    shading = (source.mean(1, keepdim=True) / (before.mean(1, keepdim=True) + 0.01)).clamp(max=1.25)
    glint = (source.amin(1, keepdim=True) - 1.25 * before.amin(1, keepdim=True) - 0.08).clamp(min=0)
    gap = made - (source + shading * (after - before) * (1 - glint)).clamp(0, 1)
    light = mean_colour(gap.mean(1, keepdim=True).abs(), alpha)[:, 0]
    return 8 * light + 2 * mean_colour(gap.abs(), alpha * glint + 1e-5 * alpha).mean(1)


def cycle(again: Tensor, source: Tensor) -> Tensor:
    """Squared, so that a few badly wrong pixels count. The mean colour is the colour loss's business."""
    gap, alpha = again - source[:, :3], source[:, 3:]
    gap = gap - mean_colour(gap, alpha)[..., None, None]
    return 15 * (mean_colour(gap.square(), alpha).mean(1) + 1e-5).sqrt()
