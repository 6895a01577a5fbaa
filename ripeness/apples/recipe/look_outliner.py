"""Trains the head that outlines damage."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from tqdm import trange

from ripeness.apples.look.networks import Outliner
from ripeness.apples.recipe.look_crops import DAMAGED, SOMEWHERE
from ripeness.apples.recipe.look_set import LookSet
from ripeness.training.devices import has_bf16

BATCH = 24
# Each group's share of the draws, by how a crop's name starts. The rest are sound.
SHARES = {"rot_RA": 0.17, "rot_": 0.13, "web": 0.17, "grafted": 0.13, "ssda": 0.07, "bin": 0.18, "": 0.15}
FILLED = 0.25  # at least this much of a coarse box is damaged


def train_outliner(model: Outliner, data: LookSet, steps: int) -> None:
    rng, rows = np.random.default_rng(0), np.flatnonzero(data.outlined)
    groups = np.array([[name.startswith(start) for start in SHARES] for name in data.names[rows]]).argmax(1)
    chances = np.array([*SHARES.values()])[groups] / np.bincount(groups)[groups]
    model.train().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimizer = torch.optim.AdamW(model.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 8e-3, total_steps=steps, pct_start=0.1)
    for _ in trange(steps, desc="Outliner", disable=None):
        chosen, turns, mirror = rng.choice(rows, BATCH, p=chances), int(rng.integers(4)), rng.random() < 0.5
        pixels, patches, targets = (
            torch.from_numpy(layer[chosen]).rot90(turns, (1, 2)).flip([2] * mirror).contiguous()
            for layer in (data.pixels, data.patches, data.targets)
        )
        light = rng.uniform(0.75, 1.2, (BATCH, 1, 1, 1)) * rng.uniform(0.92, 1.08, (BATCH, 1, 1, 3))
        with torch.autocast("cpu", enabled=has_bf16(torch.device("cpu"))):
            logits = model((pixels * torch.from_numpy(light).float()).clamp(0, 255), patches.float())
        optimizer.zero_grad()
        _loss(logits.flatten(1), targets.flatten(1)).backward()
        optimizer.step()
        schedule.step()
    model.eval()


def _loss(logits: Tensor, targets: Tensor) -> Tensor:
    """Cross-entropy and Dice. In a coarse box, the likeliest pixels count as damaged, and no others count."""
    coarse, damaged = targets == SOMEWHERE, targets == DAMAGED
    for row in (coarse.sum(1) > 2 * damaged.sum(1)).nonzero()[:, 0]:
        inside = logits[row, coarse[row]].detach()
        damaged[row] |= coarse[row] & (logits[row] >= inside.quantile(1 - FILLED))
    known = ~coarse | damaged
    chances = logits.sigmoid() * known
    dice = (2 * (chances * damaged).sum(1) + 20) / (chances.sum(1) + damaged.sum(1) + 20)
    return 3 * F.binary_cross_entropy_with_logits(logits, damaged.float(), known.float()) + 1 - dice.mean()
