"""The one training loop."""

import copy
import math
import time
from collections import defaultdict
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor, nn
from torch.optim import Optimizer
from tqdm import tqdm

from ripeness import checkpoints
from ripeness.errors import InputError
from ripeness.files import atomic
from ripeness.training.registry import TASKS, options_for
from ripeness.training.run import Run, Spec
from ripeness.training.state import load_state, save_state
from ripeness.training.task import Setup, Step, Task

DEFAULT_MINUTES = 5.0
LOG_SECONDS = 5.0


def train(
    task: str,
    data: str | Path,
    out: str | Path,
    preset: str = "default",
    steps: int | None = None,
    minutes: float | None = None,
    start: str | Path | None = None,
    **options: Any,
) -> Path:
    """Train a task on a data folder, in the new run folder `out`. Returns the checkpoint's folder."""
    if steps and minutes:
        raise InputError("Give a budget in steps or in minutes, not both.")
    spec = Spec(
        task=task,
        preset=preset,
        data=Path(data).resolve(),
        start=checkpoints.find(start).resolve() if start else None,
        steps=steps,
        minutes=None if steps else minutes or DEFAULT_MINUTES,
        options=options_for(task, preset, options).model_dump(mode="json"),
    )
    return resume(Run.create(Path(out), spec).folder)


def resume(folder: str | Path) -> Path:
    """Train a run from its last whole save to the end of its budget."""
    run = Run(Path(folder))
    Trainer(run).fit()
    return run.checkpoint


class Trainer:
    def __init__(self, run: Run) -> None:
        self.run, self.spec = run, run.spec
        self.options = options_for(self.spec.task, self.spec.preset, self.spec.options)
        self.accelerator = Accelerator()
        self.device = self.accelerator.device
        self.bf16 = self.device.type == "cuda" or torch.cpu._is_avx512_bf16_supported()
        torch.manual_seed(self.options.seed)
        setup = Setup(self.spec.data, run.folder / "cache", self.device, self.spec.start)
        setup.cache.mkdir(exist_ok=True)
        self.task: Task = resolve_name(TASKS[self.spec.task].task)(self.options, setup)
        self.ema = copy.deepcopy(self.task.model).requires_grad_(False).eval()
        self.modules = nn.ModuleDict({"model": self.task.model, "ema": self.ema, "aides": self.task.aides})
        self.modules.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.rates = [[group["lr"] for group in optimizer.param_groups] for optimizer in self.task.optimizers]
        self.step, self.seconds = 0, 0.0
        if run.state.exists():
            self.step, self.seconds = load_state(run.state, self.modules, self.task.optimizers)

    def fit(self) -> None:
        began = time.monotonic() - self.seconds
        logged = saved = validated = self.seconds
        losses: dict[str, list[float]] = defaultdict(list)
        with tqdm(total=100, bar_format="{l_bar}{bar}| {elapsed}<{remaining}{postfix}", disable=None) as bar:
            while (progress := self.spec.progress(self.step, self.seconds)) < 1:
                for name, value in self._step(progress).items():
                    losses[name].append(value)
                self.seconds = time.monotonic() - began
                if self.seconds - logged >= LOG_SECONDS:
                    self._log(losses={name: float(np.mean(values)) for name, values in losses.items()})
                    losses.clear()
                    logged = self.seconds
                    bar.update(100 * progress - bar.n)
                if self.seconds - validated >= self.options.validate_seconds:
                    self._publish()
                    validated = self.seconds
                if self.seconds - saved >= self.options.save_seconds:
                    self._save()
                    saved = self.seconds
        self._save()
        self._publish()

    def _step(self, progress: float) -> dict[str, float]:
        # Seeding every step from its number means that no generator state has to be saved.
        rng = np.random.default_rng([self.options.seed, self.step, self.accelerator.process_index])
        torch.manual_seed(int(rng.integers(2**62)))
        warm = min(1.0, (self.step + 1) / (self.options.warmup_steps + 1))
        floor = self.options.final_rate
        scale = warm * (floor + (1 - floor) * (1 + math.cos(math.pi * progress)) / 2)
        for optimizer, rates in zip(self.task.optimizers, self.rates, strict=True):
            for group, rate in zip(optimizer.param_groups, rates, strict=True):
                group["lr"] = rate * scale
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bf16, cache_enabled=False):
            losses = self.task.step(Step(self.step, progress, rng, self._update, self.ema))
        self.step += 1
        self._average()
        return {name: float(torch.as_tensor(value).detach()) for name, value in losses.items()}

    def _update(self, optimizer: Optimizer, loss: Tensor) -> None:
        parameters = [p for group in optimizer.param_groups for p in group["params"] if p.requires_grad]
        with torch.autocast(self.device.type, enabled=False):
            optimizer.zero_grad()
            self.accelerator.backward(loss, inputs=parameters)
            nn.utils.clip_grad_norm_(
                parameters, self.options.clip_norm, error_if_nonfinite=True, foreach=True
            )
            optimizer.step()

    @torch.no_grad()
    def _average(self) -> None:
        decay = min(self.options.ema_decay, (1 + self.step) / (10 + self.step))
        pairs = zip(self.ema.state_dict().values(), self.task.model.state_dict().values(), strict=True)
        averages, values = zip(*((a, v) for a, v in pairs if v.is_floating_point()), strict=True)
        torch._foreach_lerp_(averages, values, 1 - decay)

    def _log(self, **row: Any) -> None:
        self.run.log({"step": self.step, "seconds": round(self.seconds, 1), **row})

    def _save(self) -> None:
        save_state(self.run.state, self.modules, self.task.optimizers, self.step, self.seconds)

    @torch.no_grad()
    def _publish(self) -> None:
        """Score the averaged model, draw its samples and write it as the run's checkpoint."""
        scores = self.task.validate(self.ema)
        self._log(validation=scores)
        with atomic(self.run.samples(self.step)) as partial:
            self.task.samples(self.ema).save(partial, quality=92)
        record = {
            "data": self.spec.data.name,
            "preset": self.spec.preset,
            "steps": self.step,
            "minutes": round(self.seconds / 60, 1),
            "device": self.device.type,
            "threads": torch.get_num_threads(),
            "options": self.spec.options,
            "validation": scores,
        }
        earlier = checkpoints.read_config(self.spec.start).training if self.spec.start else []
        config = checkpoints.Config(
            task=self.spec.task, model=self.task.describe(self.ema), training=[*earlier, record]
        )
        card = (
            f"# {self.run.folder.name}\n\n{TASKS[self.spec.task].summary}. Trained with Ripeness Lab on "
            f"`{record['data']}` for {self.step} steps. `config.json` has the options and validation scores.\n"
        )
        checkpoints.save(self.run.checkpoint, config, self.ema, card)
