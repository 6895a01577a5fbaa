"""Train the matte on made-up scenes."""

from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional as F

from ripeness.data.staged import read_staged
from ripeness.growth.grids import grid
from ripeness.growth.matte.backdrops import load_backgrounds
from ripeness.growth.matte.cutouts import make_cutouts
from ripeness.growth.matte.network import Matte, load_matte
from ripeness.growth.matte.options import MatteOptions
from ripeness.growth.matte.scenes import Scenes
from ripeness.training.task import Setup, Step, Task


class MatteTask(Task[MatteOptions]):
    def __init__(self, options: MatteOptions, setup: Setup) -> None:
        super().__init__(options, setup)
        sets = [read_staged(folder) for folder in (setup.data, *options.more_data)]
        self.crops = [staged.name for staged in sets]
        teacher = load_matte(setup.start).eval() if setup.start else None
        self.model = (
            load_matte(setup.start, self.crops) if setup.start else Matte(self.crops, pretrained=True)
        )
        backgrounds = load_backgrounds(options.backgrounds)
        self.scenes = Scenes([make_cutouts(s.train, options.cutouts, teacher) for s in sets], backgrounds)
        held_out = Scenes([make_cutouts(s.val, 30, None) for s in sets], backgrounds)
        self.held_out = draw_batch(held_out, np.random.default_rng(0), 96, setup.device)
        backbone = list(self.model.down.parameters())
        rest = [p for name, p in self.model.named_parameters() if not name.startswith("down.")]
        groups = [{"params": backbone, "lr": options.learning_rate / 3}, {"params": rest}]
        self.optimizers = [torch.optim.AdamW(groups, options.learning_rate, fused=True)]

    def step(self, step: Step) -> dict[str, Tensor | float]:
        loss = matte_loss(
            self.model, *draw_batch(self.scenes, step.rng, self.options.batch_size, self.setup.device)
        )
        step.update(self.optimizers[0], loss)
        return {"matte": loss}

    def validate(self, model: nn.Module) -> dict[str, float]:
        photos, labels = self.held_out
        found, real = model(photos)[0][:, 0] > 0, F.avg_pool2d(labels, 2)[:, 0] > 0.5
        return {"iou": float((found & real).sum() / (found | real).sum())}

    def samples(self, model: nn.Module) -> Image.Image:
        photos = self.held_out[0][:10]
        marks = F.interpolate(model(photos)[0], scale_factor=2).sigmoid()
        return grid([photos / 255, marks[:, [1, 0, 1]]])

    def describe(self, model: nn.Module) -> dict[str, Any]:
        return {"crops": self.crops}


def draw_batch(
    scenes: Scenes, rng: np.random.Generator, count: int, device: torch.device
) -> tuple[Tensor, Tensor]:
    drawn = zip(*(scenes.draw(rng) for _ in range(count)), strict=True)
    photos, labels = (
        torch.from_numpy(np.stack(part)).to(device).permute(0, 3, 1, 2).float() for part in drawn
    )
    return photos, labels


def matte_loss(matte: nn.Module, photos: Tensor, labels: Tensor) -> Tensor:
    # Depthwise convolutions gain nothing from bf16, and outlines need the precision.
    with torch.autocast(photos.device.type, enabled=False):
        outline, kind = matte(photos)
    logits = F.interpolate(outline, scale_factor=2, mode="bilinear")
    fruit, core, known = labels[:, :3].clamp(0, 1).unbind(1)
    edge = F.avg_pool2d(fruit, 5, 1, 2).sub(fruit).abs().gt(0.05)
    found = logits[:, 0].sigmoid()
    # Overlap for each photo, so that one small fruit counts as much as a heap.
    dice = 1 - (2 * (found * fruit).sum((1, 2)) + 50) / ((found + fruit).sum((1, 2)) + 50)
    crops = F.avg_pool2d(labels[:, 3:], 16)
    return (
        F.binary_cross_entropy_with_logits(logits[:, 0], fruit, 1 + 2.0 * edge)
        + 2 * F.binary_cross_entropy_with_logits(logits[:, 1], core, known)
        + 0.5 * dice.mean()
        - 0.2 * (crops * kind.log_softmax(1)).sum() / (crops.sum() + 1)
    )
