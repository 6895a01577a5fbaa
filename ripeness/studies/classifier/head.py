"""The classifier's last layer, and the ways to train it on uneven stages."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from ripeness.studies.classifier.features import Views

PENALTIES = (1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0)
POWERS = (0.5, 1.0, 1.2, 1.4)  # 1 evens the stages out. More offsets how soon a few photos are memorised
# Of a stage's shortfall that generated images fill; oversampling does the rest.
SHARES = (1.0, 0.75, 0.5, 0.25)
BATCH, RATE = 256, 4e-3


@dataclass(frozen=True)
class Recipe:
    setting: str
    features: Tensor
    stages: Tensor
    chance: Tensor  # of each view being drawn
    weight: Tensor  # in the loss


def as_it_is(real: Views) -> list[Recipe]:
    return [Recipe("as it is", real.features, real.stages, real.worth, torch.ones_like(real.worth))]


def oversampled(real: Views) -> list[Recipe]:
    ones = torch.ones_like(real.worth)
    return [
        Recipe(f"power {power:g}", real.features, real.stages, real.worth * _photos(real) ** -power, ones)
        for power in POWERS
    ]


def weighted(real: Views) -> list[Recipe]:
    return [
        Recipe(f"power {power:g}", real.features, real.stages, real.worth, _photos(real) ** -power)
        for power in POWERS
    ]


def filled(real: Views, made: Views, needs: list[int]) -> list[Recipe]:
    """At share 1 this is plain training on the balanced set. Fewer images than needed are oversampled."""
    features, stages = torch.cat([real.features, made.features]), torch.cat([real.stages, made.stages])
    short = torch.tensor(needs)
    recipes = []
    for share in SHARES:
        of_real = real.worth * (1 + (1 - share) * short[real.stages] / _photos(real))
        chance = torch.cat([of_real, made.worth * share * short[made.stages] / _photos(made)])
        recipes.append(Recipe(f"share {share:g}", features, stages, chance, torch.ones_like(chance)))
    return recipes


def best_of(
    recipes: list[Recipe], real: Views, val: Views, test: Tensor, seed: int, steps: int
) -> dict[str, Any]:
    """Train every recipe at every penalty. Only the best one on validation sees the test photos."""
    mean, spread = real.features.mean(0), real.features.std(0)
    scale = 1 / (spread + 0.05 * spread.mean() + 1e-6)
    tried = []
    for recipe in recipes:
        weights, bias = _train((recipe.features - mean) * scale, recipe, seed, steps)
        right = _logits((val.features - mean) * scale, weights, bias).argmax(1) == val.stages[:, None]
        recalls = [right[val.stages == stage].float().mean(0) for stage in range(len(bias))]
        scores = torch.stack(recalls).mean(0)
        best = int(scores.argmax())
        tried.append((float(scores[best]), recipe.setting, best, weights, bias))
    score, setting, best, weights, bias = max(tried, key=lambda each: each[0])
    answers = _logits((test - mean) * scale, weights, bias)[..., best].argmax(1).tolist()
    return {"setting": f"{setting}, penalty {PENALTIES[best]:g}", "validation": score, "answers": answers}


def _train(features: Tensor, recipe: Recipe, seed: int, steps: int) -> tuple[Tensor, Tensor]:
    """A linear layer for each penalty, side by side on the last axis."""
    penalties, count = torch.tensor(PENALTIES), int(recipe.stages.max()) + 1
    weights = torch.zeros(features.shape[1], count, len(penalties), requires_grad=True)
    bias = torch.zeros(count, len(penalties), requires_grad=True)
    optimizer = torch.optim.Adam([weights], RATE, fused=True)
    optimizer.add_param_group({"params": [bias], "lr": 10 * RATE})
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)
    weight = recipe.weight * recipe.chance.sum() / (recipe.weight * recipe.chance).sum()
    generator = torch.Generator().manual_seed(seed)
    draws = torch.multinomial(recipe.chance, steps * BATCH, True, generator=generator)
    for batch in draws.view(steps, BATCH):
        wanted = recipe.stages[batch, None].expand(-1, len(penalties))
        losses = F.cross_entropy(_logits(features[batch], weights, bias), wanted, reduction="none")
        optimizer.zero_grad()
        ((weight[batch] @ losses).sum() / BATCH + penalties @ weights.square().sum((0, 1))).backward()
        optimizer.step()
        schedule.step()
    return weights.detach(), bias.detach()


def _logits(features: Tensor, weights: Tensor, bias: Tensor) -> Tensor:
    return torch.tensordot(features, weights, 1) + bias


def _photos(views: Views) -> Tensor:
    """For each view, how many photos its stage has."""
    return views.stages.bincount(views.worth).float()[views.stages]
