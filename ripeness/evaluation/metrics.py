"""Distances between pictures, and between sets of them."""

import torch
from torch import Tensor
from torch.nn import functional as F

from ripeness.nn.colour import colour_distance, lab

BEST_PSNR = 60.0  # equal pictures would score infinity


def psnr(one: Tensor, other: Tensor) -> float:
    """Of images in 0..1."""
    return min(BEST_PSNR, float(-10 * (one - other).square().mean().log10()))


def frechet_distance(one: Tensor, other: Tensor) -> float:
    """FID of two N x D feature sets.

    The trace of the covariances' product's root is the sum of the singular values of an N x N matrix,
    which stays real and exact when N is below D.
    """
    one, other = one.double(), other.double()
    a, b = ((x - x.mean(0)) / (len(x) - 1) ** 0.5 for x in (one, other))
    shift = (one.mean(0) - other.mean(0)).square().sum()
    return float(shift + a.square().sum() + b.square().sum() - 2 * torch.linalg.svdvals(a @ b.T).sum())


def kernel_distance(one: Tensor, other: Tensor) -> float:
    """KID of two N x D feature sets: the unbiased squared MMD under a cubic kernel, on all of them."""

    def mean_kernel(a: Tensor, b: Tensor) -> Tensor:
        kernel = (a.double() @ b.double().T / a.shape[1] + 1) ** 3
        return (kernel.sum() - kernel.trace()) / (len(a) * (len(a) - 1)) if a is b else kernel.mean()

    return float(mean_kernel(one, one) + mean_kernel(other, other) - 2 * mean_kernel(one, other.clone()))


def ssim(one: Tensor, other: Tensor) -> float:
    """Of two 3 x H x W images in 0..1, with Wang's Gaussian window, where it lies wholly inside."""
    from torchmetrics.functional.image import structural_similarity_index_measure as measure

    _, by_pixel = measure(one[None], other[None], data_range=1.0, return_full_image=True)
    return float(by_pixel[..., 5:-5, 5:-5].mean())


def centre_colour(images: Tensor) -> Tensor:
    """The mean of the central quarter's width and height: 48 x 48 pixels of 192."""
    height, width = images.shape[-2:]
    return images[..., 3 * height // 8 : 5 * height // 8, 3 * width // 8 : 5 * width // 8].mean((-2, -1))


def colour_errors(one: Tensor, other: Tensor) -> Tensor:
    """CIE76 between the centres of each pair of images."""
    return colour_distance(centre_colour(one), centre_colour(other))


def biggest_step(frames: Tensor) -> float:
    """The largest change of colour between neighbouring frames, as a share of the whole path."""
    moves = colour_errors(frames[1:], frames[:-1])
    return float(moves.max() / moves.sum().clamp(min=1e-6))


def spread(fruit: Tensor) -> float:
    """How patchy a 4 x S x S cut-out is: the deviation of a* over its core, blurred, at 64 px."""
    small = F.avg_pool2d(F.adaptive_avg_pool2d(fruit, 64), 3, 1, 1)
    depth = F.avg_pool2d(small[3:], 5, 1, 2)[0]
    return float(lab(small[:3].movedim(0, 2))[..., 1][depth >= 0.95 * depth.max()].std(correction=0))
