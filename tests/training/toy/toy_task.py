"""A tiny task with all that makes resuming hard: two optimisers, batch norm, dropout, spectral norm."""

import os
import time

import torch
from PIL import Image
from safetensors.torch import save_file
from torch import nn

from ripeness.training.task import Task


class ToyTask(Task):
    def __init__(self, options, setup):
        super().__init__(options, setup)
        self.model = nn.Sequential(
            nn.Conv2d(3, 8, 3, padding=1), nn.BatchNorm2d(8), nn.Dropout(0.2), nn.Conv2d(8, 3, 1)
        )
        self.auxiliary["critic"] = nn.utils.parametrizations.spectral_norm(nn.Conv2d(3, 2, 3))
        self.optimizers = [
            torch.optim.AdamW(self.model.parameters(), options.learning_rate, fused=True),
            torch.optim.SGD(self.auxiliary.parameters(), options.learning_rate, momentum=0.9),
        ]

    def step(self, step):
        time.sleep(self.options.pause)
        images = torch.from_numpy(step.rng.random((self.options.batch_size, 3, 8, 8), dtype="float32"))
        made = self.model(images + 0.01 * torch.randn_like(images))
        loss = (made - images).square().mean() - 0.01 * self.auxiliary["critic"](made).mean()
        if step.number == 6 and (self.setup.data / "trouble").exists():
            loss = self._go_wrong(loss)
        step.update(self.optimizers[0], loss)
        critic = self.auxiliary["critic"](made.detach()).square().mean()
        step.update(self.optimizers[1], critic)
        if "RANK" in os.environ:
            weights = {key: value.detach().contiguous() for key, value in self.model.named_parameters()}
            save_file(weights | {"images": images}, self.setup.data / f"rank{os.environ['RANK']}.safetensors")
        return {"loss": loss, "critic": critic}

    def _go_wrong(self, loss):
        if self.options.trouble == "memory":
            torch.empty(2**60, dtype=torch.uint8)
        if self.options.trouble == "bug":
            raise KeyError("a bug")
        return loss * float("nan")

    def validate(self, model):
        images = torch.rand(4, 3, 8, 8)
        return {"error": float((model(images) - images).abs().mean())}

    def samples(self, model):
        return Image.new("RGB", (32, 16), "green")

    def describe(self, model):
        return {}
