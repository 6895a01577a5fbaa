"""One timing of RipenessGAN's training, in a process of its own: this project's loop, or a plain one.

The plain loop runs the same networks, batches and losses in eager float32 with stock optimisers, and a
DataLoader decodes its photos with Pillow. It is spared work that ours does: the running average, gradient
clipping and seeding. Its photos are already cut out and at their final size.
"""

import copy
import os
import sys
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.optim import Optimizer
from torch.utils.data import DataLoader, Dataset, RandomSampler
from torchvision.transforms.functional import to_tensor

from ripeness.ripening.methods.ripenessgan.options import RipenessGANOptions
from ripeness.ripening.methods.ripenessgan.task import RipenessGANTask
from ripeness.training import catalog, devices
from ripeness.training.run import Run
from ripeness.training.session import Session
from ripeness.training.task import Setup, Step
from ripeness.training.trainer import Trainer


class Photos(Dataset):
    def __init__(self, squares: np.ndarray, folder: Path) -> None:
        self.files = [(folder / f"{n}.jpg", folder / f"{n}.png") for n in range(len(squares))]
        for square, (photo, mask) in zip(squares, self.files, strict=True):
            Image.fromarray(square[..., :3]).save(photo, quality=92)
            Image.fromarray(square[..., 3]).save(mask)

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, index: int) -> Tensor:
        return torch.cat([to_tensor(Image.open(file)) for file in self.files[index]])


def ours(run: Run, device: torch.device) -> Callable[[], object]:
    trainer = Trainer(Session(run, main=True), device)
    return lambda: trainer.step(0.5)


def plain(run: Run, device: torch.device, workers: int) -> Callable[[], object]:
    spec = run.spec
    run.cache.mkdir(exist_ok=True)
    task = RipenessGANTask(RipenessGANOptions(**spec.options), Setup(spec.data, run.cache, device, None))
    for networks in (task.model, task.auxiliary):
        networks.to(device, memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    frozen = copy.deepcopy(task.model).requires_grad_(False).eval()
    photos, loaders = Photos(task.train.squares, run.cache), {}

    def batch(indices: np.ndarray, device: torch.device) -> tuple[Tensor, Tensor]:
        if len(indices) not in loaders:
            endless = RandomSampler(photos, replacement=True, num_samples=10**9)
            loader = DataLoader(
                photos, len(indices), sampler=endless, num_workers=workers, pin_memory=device.type == "cuda"
            )
            loaders[len(indices)] = iter(loader)
        return next(loaders[len(indices)]).to(device), torch.from_numpy(task.train.days[indices]).float().to(
            device
        )

    def update(optimizer: Optimizer, loss: Tensor) -> None:
        optimizer.zero_grad()
        loss.backward(
            inputs=[p for group in optimizer.param_groups for p in group["params"] if p.requires_grad]
        )
        optimizer.step()

    task.train.batch = batch  # type: ignore[method-assign]
    numbers, rng = count(), np.random.default_rng(0)
    return lambda: task.step(Step(next(numbers), 0.5, rng, update, frozen))


def images_a_second(
    step: Callable[[], object], batch_size: int, warm: int, steps: int, device: torch.device
) -> float:
    times = []
    for stretch in (warm, steps):
        for _ in range(stretch):
            step()
        torch.get_device_module(device).synchronize()
        times.append(time.perf_counter())
    return batch_size * steps / (times[1] - times[0])


if __name__ == "__main__":
    folder, loop, warm, steps = sys.argv[1:]
    run = catalog.find(folder)
    device = devices.pick(run.spec.device)
    step = ours(run, device) if loop == "ours" else plain(run, device, int(loop))
    batch_size = run.spec.options["batch_size"] * int(os.environ.get("WORLD_SIZE", "1"))
    rate = images_a_second(step, batch_size, int(warm), int(steps), device)
    if os.environ.get("RANK", "0") == "0":
        print(rate)
