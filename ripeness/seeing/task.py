"""Train the matte."""

from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional as F

from ripeness.nn.grids import grid
from ripeness.seeing.labelled import read_labelled
from ripeness.seeing.network import Matte, load_matte
from ripeness.seeing.options import MatteOptions
from ripeness.seeing.scene_set import SceneSet
from ripeness.training.task import Setup, Step, Task


class MatteTask(Task[MatteOptions]):
    model: Matte

    def __init__(self, options: MatteOptions, setup: Setup) -> None:
        super().__init__(options, setup)
        train, val = read_labelled(setup.data, options.leave_out)
        self.train = SceneSet(train, options.scenes, setup.cache / "train-scenes")
        self.val = SceneSet(val, options.scenes // 64 + 8, setup.cache / "val-scenes")
        self.model = load_matte(setup.start).train() if setup.start else Matte(pretrained=True)
        backbone = list(self.model.down.parameters())
        rest = [p for name, p in self.model.named_parameters() if not name.startswith("down.")]
        groups: list[dict] = [{"params": backbone, "lr": options.learning_rate / 3}, {"params": rest}]
        self.optimizers = [torch.optim.AdamW(groups, options.learning_rate, weight_decay=0.05)]

    def step(self, step: Step) -> dict[str, Tensor | float]:
        picks = step.rng.integers(len(self.train.rows), size=self.options.batch_size)
        batch = self.train.batch(picks, self.setup.device)
        # The tokens are moved and not made again: what a patch shows is the same in a mirror.
        flips, turned = [axis for axis in (1, 2) if step.rng.random() < 0.5], step.rng.random() < 0.5
        photos, patches, labels = (
            (x.transpose(1, 2) if turned else x).flip(flips).contiguous() for x in batch
        )
        gains = (0.08 * torch.randn(len(picks), 1, 1, 3) + 0.1 * torch.randn(len(picks), 1, 1, 1)).exp()
        loss = _loss(self.model((photos * gains.to(photos.device)).clamp_(max=255), patches), labels)
        step.update(self.optimizers[0], loss)
        return {"matte": loss}

    def validate(self, model: nn.Module) -> dict[str, float]:
        scores = []
        for picks in np.array_split(np.arange(len(self.val.rows)), len(self.val.rows) // 8):
            photos, patches, labels = self.val.batch(picks, self.setup.device)
            real = (labels > 0.5).movedim(-1, 1)
            found, real = (model(photos, patches) > 0) & real[:, 2:], real[:, :2]
            scores.append(((found & real).sum((2, 3)) + 20) / ((found | real).sum((2, 3)) + 20))
        return dict(zip(("iou", "core_iou"), torch.cat(scores).mean(0).tolist(), strict=True))

    def samples(self, model: nn.Module) -> Image.Image:
        photos, patches, _ = self.val.batch(np.arange(8), self.setup.device)
        marks = F.interpolate(model(photos, patches), scale_factor=2).sigmoid()
        return grid([photos.movedim(-1, 1) / 255, marks[:, [1, 0, 1]]])

    def describe(self, model: nn.Module) -> dict[str, Any]:
        return {}


def _loss(logits: Tensor, labels: Tensor) -> Tensor:
    skin, core, known = labels.unbind(-1)
    edge = F.avg_pool2d(skin, 3, 1, 1).sub(skin).abs().gt(0.05)
    found, skin = logits[:, 0].sigmoid() * known, skin * known
    # Overlap for each photo, so that one small fruit counts as much as a heap.
    dice = 1 - (2 * (found * skin).sum((1, 2)) + 20) / ((found + skin).sum((1, 2)) + 20)
    return (
        F.binary_cross_entropy_with_logits(logits[:, 0], skin, known * (1 + 2 * edge))
        + 2 * F.binary_cross_entropy_with_logits(logits[:, 1], core, known)
        + 0.5 * dice.mean()
    )
