"""Distances between pictures, and between sets of them."""

import torch
from torch import Tensor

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
