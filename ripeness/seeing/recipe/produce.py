"""A rough map of produce in each photo: a linear probe on DINOv2's patches, from where produce must be."""

from collections.abc import Iterator

import numpy as np
import torch
from tqdm import tqdm

from ripeness.nn.probe import LinearProbe
from ripeness.photos import open_photo
from ripeness.seeing.features import patch_features
from ripeness.seeing.naming import NO_PRODUCE
from ripeness.seeing.recipe.sources import Source

GRID = 16


def produce_maps(sources: list[Source]) -> Iterator[np.ndarray]:
    """For each source, the log-odds of produce in each patch."""
    rng, grids, features, labels = np.random.default_rng(0), [], [], []
    for source in tqdm(sources, "Describing"):
        grids.append(patch_features(np.asarray(open_photo(source.path, 448)), GRID, GRID))
        counts = 120 if source.kind == NO_PRODUCE else 30, 24
        for label, (sure, count) in enumerate(zip(_sure_patches(source), counts, strict=True)):
            features.append(rng.permutation(grids[-1][sure])[:count])
            labels += [label] * len(features[-1])
    probe = LinearProbe(torch.tensor(np.concatenate(features)), torch.tensor(labels), torch.ones(2), 2e-3)
    return (probe(torch.tensor(grid)).diff()[..., 0].numpy() for grid in grids)


def _sure_patches(source: Source) -> tuple[np.ndarray, np.ndarray]:
    """Those that are surely not produce, and those that surely are: the middle of a box or of the photo."""
    down, across = (np.mgrid[:GRID, :GRID] + 0.5) / GRID
    if len(source.boxes):
        x0, y0, x1, y1 = source.boxes.T[..., None, None]
        out = np.hypot((across - (x0 + x1) / 2) / (x1 - x0), (down - (y0 + y1) / 2) / (y1 - y0)).min(0)
        return out > 0.62, out < 0.36
    out = np.hypot(down - 0.5, across - 0.5)
    if source.kind == NO_PRODUCE:
        return out >= 0, out < 0
    if source.alone:
        return out > 0.58, out < (0.1 if source.kind == "banana" else 0.2)
    return out < 0, out < 0.25
