"""Fruit colour: CIELAB, and its course over the days."""

import numpy as np
import torch
from torch import Tensor

from ripeness.days import LAST_DAY

# Linear sRGB to XYZ, each row over the D65 white.
_XYZ = torch.tensor([[0.43395, 0.37621, 0.18984], [0.21267, 0.71516, 0.07217], [0.01776, 0.10948, 0.87276]])


def lab(rgb: Tensor) -> Tensor:
    """CIELAB of sRGB colours in 0..1, along the last axis."""
    linear = torch.where(rgb > 0.04045, ((rgb.clamp(min=0) + 0.055) / 1.055) ** 2.4, rgb / 12.92)
    xyz = (linear[..., None, :] * _XYZ.to(rgb)).sum(-1)
    x, y, z = torch.where(xyz > 0.008856, xyz.clamp(min=0.008) ** (1 / 3), 7.787 * xyz + 16 / 116).unbind(-1)
    return torch.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)], -1)


def srgb(colours: Tensor) -> Tensor:
    """The inverse of `lab`."""
    light, a, b = colours.unbind(-1)
    roots = (light[..., None] + 16) / 116 + torch.stack([a / 500, 0 * a, -b / 200], -1)
    xyz = torch.where(roots > 0.206893, roots**3, (roots - 16 / 116) / 7.787)
    linear = (xyz @ _XYZ.inverse().T.to(xyz)).clamp(0, 1)
    return torch.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, 12.92 * linear)


def colour_distance(one: Tensor, other: Tensor) -> Tensor:
    """CIE76 between sRGB colours."""
    return (lab(one) - lab(other)).norm(dim=-1)


def mean_colour(images: Tensor, alpha: Tensor) -> Tensor:
    """The fruit's mean colour in ... x 3 x H x W images."""
    return (images * alpha).sum((-2, -1)) / (alpha.sum((-2, -1)) + 1e-3)


def percentiles_by_day(values: np.ndarray, days: np.ndarray) -> np.ndarray:
    """The 10th, 50th and 90th percentile of N x 3 values around each whole day: 57 x 3 x 3."""
    rows = []
    for day in range(LAST_DAY + 1):
        near = np.exp(-0.5 * ((days - day) / 2.5) ** 2) + 1e-12
        rows.append(np.percentile(values, [10, 50, 90], axis=0, weights=near, method="inverted_cdf"))
    return np.array(rows)
