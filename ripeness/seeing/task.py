"""Train the matte on made-up scenes."""

from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional as F

from ripeness.data.staged import read_staged
from ripeness.nn.grids import grid
from ripeness.seeing.cutouts import make_cutouts
from ripeness.seeing.network import Matte, load_matte
from ripeness.seeing.options import MatteOptions
from ripeness.seeing.scenes import Scenes
from ripeness.seeing.surroundings import load_surroundings
from ripeness.training.task import Setup, Step, Task


class MatteTask(Task[MatteOptions]):
    def __init__(self, options: MatteOptions, setup: Setup) -> None:
        super().__init__(options, setup)
        sets = [read_staged(setup.data, setup.stages), *map(read_staged, options.more_data)]
        self.model = load_matte(setup.start).train() if setup.start else Matte(pretrained=True)
        backgrounds = load_surroundings(options.backgrounds, options.heaps)
        self.scenes = Scenes([make_cutouts(s.train, options.cutouts, None) for s in sets], backgrounds)
        held_out = Scenes([make_cutouts(s.val, 30, None) for s in sets], backgrounds)
        self.held_out = draw_batch(held_out, np.random.default_rng(0), 96, setup.device)
        backbone = list(self.model.down.parameters())
        rest = [p for name, p in self.model.named_parameters() if not name.startswith("down.")]
        groups: list[dict] = [{"params": backbone, "lr": options.learning_rate / 3}, {"params": rest}]
        self.optimizers = [torch.optim.AdamW(groups, options.learning_rate, fused=True)]

    def step(self, step: Step) -> dict[str, Tensor | float]:
        loss = matte_loss(
            self.model, *draw_batch(self.scenes, step.rng, self.options.batch_size, self.setup.device)
        )
        step.update(self.optimizers[0], loss)
        return {"matte": loss}

    def validate(self, model: nn.Module) -> dict[str, float]:
        photos, labels = self.held_out
        real, _, _, known = (F.avg_pool2d(labels, 2) > 0.5).unbind(1)
        found = (model(photos)[:, 0] > 0) & known
        return {"iou": float((found & real).sum() / (found | real).sum())}

    def samples(self, model: nn.Module) -> Image.Image:
        photos = self.held_out[0][:10]
        marks = F.interpolate(model(photos), scale_factor=2).sigmoid()
        return grid([photos / 255, marks[:, [1, 0, 1]]])

    def describe(self, model: nn.Module) -> dict[str, Any]:
        return {}


def draw_batch(
    scenes: Scenes, rng: np.random.Generator, count: int, device: torch.device
) -> tuple[Tensor, Tensor]:
    drawn = zip(*(scenes.draw(rng) for _ in range(count)), strict=True)
    photos, labels = (
        torch.from_numpy(np.stack(part)).to(device).permute(0, 3, 1, 2).float() for part in drawn
    )
    return photos, labels


def matte_loss(matte: nn.Module, photos: Tensor, labels: Tensor) -> Tensor:
    logits = F.interpolate(matte(photos), scale_factor=2, mode="bilinear")
    fruit, core, core_known, known = labels.clamp(0, 1).unbind(1)
    edge = F.avg_pool2d(fruit, 5, 1, 2).sub(fruit).abs().gt(0.05)
    found, fruit = logits[:, 0].sigmoid() * known, fruit * known
    # Overlap for each photo, so that one small fruit counts as much as a heap.
    dice = 1 - (2 * (found * fruit).sum((1, 2)) + 50) / ((found + fruit).sum((1, 2)) + 50)
    return (
        F.binary_cross_entropy_with_logits(logits[:, 0], fruit, known * (1 + 3 * edge * core_known))
        + 2 * F.binary_cross_entropy_with_logits(logits[:, 1], core, core_known)
        + 0.5 * dice.mean()
    )
