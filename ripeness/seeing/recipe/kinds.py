"""Fits what `naming` reads: a whitening as in linear discriminant analysis, and each kind's prototypes."""

from pathlib import Path

import numpy as np
import torch
from scipy.cluster.vq import kmeans2
from tqdm import tqdm

from ripeness import checkpoints
from ripeness.data.splits import shuffled
from ripeness.photos import open_photo
from ripeness.seeing.features import WIDTH, pooled
from ripeness.seeing.finder import find_fruit
from ripeness.seeing.labelled import MIXED, UNKNOWN
from ripeness.seeing.naming import NO_PRODUCE, unit
from ripeness.seeing.scene_set import GRID, HALF, SceneSet

SHRINKAGE = 0.3
CLUSTERS = 3  # a kind looks different alone, in a heap and on the plant
# Looks that the scenes lack. Each gives one more prototype, from its photos' largest fruits.
LOOKS = [
    ("apple", "apples/grades/train/defective/rf100*"),
    ("apple", "apples/grades/train/ripe/rf100*"),
    ("apple", "apples/grades/train/ripe/shop*"),
    ("apple", "apples/grades/train/unripe/bbch*"),
    ("apple", "apples/defects/train/images/ssda*"),
    ("strawberry", "strawberry-plants/*/*"),
    *(("banana", f"{name}/{stage}_*/*") for name in ("banana/train", "banana-bunches") for stage in range(4)),
    *(("tomato", f"tomato/train/{stage}_*/*") for stage in range(3)),
    *((kind, f"produce/kinds/{kind}/web*") for kind in ("cherry", "strawberry", "tomato")),
]


def write_kinds(scenes: SceneSet, data: Path, out: Path, photos: int, leave_out: str = "") -> None:
    features, kinds = _scene_fruits(scenes)
    names, labels = np.unique(kinds, return_inverse=True)
    means = np.array([features[labels == label].mean(0) for label in range(len(names))])
    # What varies within a kind (light, size, backdrop) is damped, so that what is left tells kinds apart.
    within = np.cov((features - means[labels]).T)
    spread, axes = np.linalg.eigh(within + SHRINKAGE * np.trace(within) / WIDTH * np.eye(WIDTH))
    centre, whitening = means.mean(0), axes / np.sqrt(spread)

    prototypes = []
    for name in names.tolist():
        own = features[kinds == name]
        clusters = kmeans2(unit((own - centre) @ whitening), min(CLUSTERS, len(own)), minit="++", seed=0)[1]
        prototypes += [(name, own[clusters == cluster].mean(0)) for cluster in np.unique(clusters)]
    for name, pattern in tqdm([look for look in LOOKS if look[0] != leave_out], "Further looks"):
        some = shuffled(sorted(data.glob(pattern)), np.random.default_rng(0))[:photos]
        found = [fruits[0] for path in some if (fruits := find_fruit(np.asarray(open_photo(path, 576))))]
        if found:
            prototypes.append((name, np.array([fruit.features for fruit in found]).mean(0)))

    holder = torch.nn.Module()
    for key, value in {"centre": centre, "whitening": whitening, "means": [m for _, m in prototypes]}.items():
        holder.register_buffer(key, torch.tensor(np.array(value), dtype=torch.float32))
    config = checkpoints.Config(task="kinds", model={"kinds": [name for name, _ in prototypes]})
    checkpoints.save(out, config, holder, "# kinds\n\nThe prototypes by which each fruit is named.\n")


def _scene_fruits(scenes: SceneSet) -> tuple[np.ndarray, np.ndarray]:
    """The pooled features and the kinds of each scene's largest fruits, and of some bare ground."""
    found, rng = [], np.random.default_rng(0)
    for row in scenes.rows:
        mask, patches = row["mask"], row["patches"].astype(np.float32)
        areas = np.bincount(mask.ravel(), minlength=UNKNOWN)[1:UNKNOWN]
        for number in np.argsort(-areas)[: min(4, (areas > 50).sum())] + 1:
            if (kind := row["kinds"][number].decode()) != MIXED:
                found.append((pooled(patches, (mask == number).astype(np.float32)), kind))
        y, x = rng.integers(GRID - 3, size=2)
        if not mask.reshape(GRID, -1, GRID, HALF // GRID)[y : y + 3, :, x : x + 3].any():
            found.append((patches[y : y + 3, x : x + 3].mean((0, 1)), NO_PRODUCE))
    return np.array([features for features, _ in found]), np.array([kind for _, kind in found])
