"""Pruning that removes whole channels, so that a model really is smaller and faster."""

from typing import Any

import torch
import torch_pruning as tp
from torch import Tensor

from ripeness.apples.options import Pruning
from ripeness.apples.trunk import Trunk


def widths(trunk: Trunk) -> list[int]:
    return [block.pw_exp.conv.out_channels for block in trunk.blocks()]


def narrow(trunk: Trunk, stored: list[int]) -> None:
    """Give a new trunk the shape of a pruned one, ready for its weights."""
    for block, full, width in zip(trunk.blocks(), widths(trunk), stored, strict=True):
        _remove(block, list(range(width, full)))


@torch.no_grad()
def prune(trunk: Trunk, method: Pruning, share: float) -> None:
    """Remove a share of each block's inner channels, leaving a multiple of 8."""
    for block, full in zip(trunk.blocks(), widths(trunk), strict=True):
        importance = _scale(block).abs()
        if method == "random":
            importance = torch.rand(full)
        elif method != "sparsity":
            importance = importance * block.pw_proj.conv.weight.abs().sum((0, 2, 3))
        kept = max(8, int(full * (1 - share)) // 8 * 8)
        _remove(block, importance.argsort(stable=True)[: full - kept].tolist())


def sparsity_penalty(trunk: Trunk) -> Tensor:
    return torch.cat([_scale(block) for block in trunk.blocks()]).abs().sum()


def _inner(block: Any) -> list[Any]:
    return [layer for layer in (block.pw_exp, block.dw_mid) if hasattr(layer, "conv")]


def _scale(block: Any) -> Tensor:
    """The last factor on each inner channel."""
    return _inner(block)[-1].bn.weight


def _remove(block: Any, channels: list[int]) -> None:
    for layer in _inner(block):
        cut = tp.prune_conv_out_channels if layer.conv.groups == 1 else tp.prune_depthwise_conv_out_channels
        cut(layer.conv, channels)
        tp.prune_batchnorm_out_channels(layer.bn, channels)
    tp.prune_conv_in_channels(block.pw_proj.conv, channels)
