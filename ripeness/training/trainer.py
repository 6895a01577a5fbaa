"""The one training loop."""

import copy
import hashlib
import math
import os
import shutil
import time
from pkgutil import resolve_name

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from ripeness.files import write_text
from ripeness.photos import photos_in
from ripeness.training import devices
from ripeness.training.failures import Diverged, Stopped
from ripeness.training.meter import Meter
from ripeness.training.processes import Processes
from ripeness.training.publish import publish
from ripeness.training.registry import TASKS, options_for
from ripeness.training.run import copy_checkpoint
from ripeness.training.session import Session
from ripeness.training.state import Clock, load_state, save_state
from ripeness.training.task import PerProcess, Setup, Step, Task

FIRST_LOOK_SECONDS = 20.0  # the first samples come early, so that a run on the wrong data shows it


class Trainer:
    """Runs a task's steps, and owns precision, the running average, saving and resuming."""

    def __init__(self, session: Session, device: torch.device) -> None:
        self.processes = Processes(device)
        self.session, self.run, self.spec = session, session.run, session.run.spec
        self.options = options_for(self.spec.task, self.spec.preset, self.spec.options)
        self.device = self.processes.device
        self.bf16 = self.options.precision == "auto" and devices.has_bf16(self.device)
        devices.activate(self.device)

        if session.main:
            _open_cache(session)
        start = self.run.start if self.spec.start else None
        setup = Setup(
            self.spec.data, self.run.cache, self.device, start, self.spec.stages, self.run.labelling
        )
        with self.processes.state.main_process_first():  # it fills the cache for the others
            torch.manual_seed(self.options.seed)
            self.task: Task = resolve_name(TASKS[self.spec.task].task)(self.options, setup)
        model, auxiliary = self.task.model, self.task.auxiliary
        self.ema = copy.deepcopy(model).requires_grad_(False).eval()
        # These names are keys in the state file, so stopped runs depend on them.
        self.modules = nn.ModuleDict({"model": model, "ema": self.ema, "aides": auxiliary})
        devices.place(self.modules, self.task.optimizers, self.device)

        saved = self.run.state.exists()
        self.clock = load_state(self.run.state, self.modules, self.task.optimizers) if saved else Clock()
        self.groups = [group for optimizer in self.task.optimizers for group in optimizer.param_groups]
        self.rates = [group["lr"] * 0.5**self.spec.divergences for group in self.groups]
        self.processes.copy_from_main(_floats(self.modules))
        # Listed once: walking the networks on every step would cost a small one a tenth of its time.
        self.weights, self.averages = _floats(model), _floats(self.ema)
        shared = [m for m in (*model.modules(), *auxiliary.modules()) if not isinstance(m, PerProcess)]
        self.buffers = [b for module in shared for b in module.buffers(False) if b.is_floating_point()]
        devices.keep_freed_memory()
        self.compiled = devices.compile_mode(self.options.compile, self.device, self.spec)
        for network in (model, auxiliary):
            devices.compile_networks(network, self.compiled)
        # Losses and gradient norms, summed on the device: one NaN stays in it, and no step waits to look.
        self.health = torch.zeros((), device=self.device)

    def fit(self, prepared: float) -> None:
        """Train to the end of the budget, or save and raise Stopped. `prepared` is the time spent so far."""
        clock, session = self.clock, self.session
        if clock.step == 0 and self.options.clock == "wall":
            clock.prepared, _ = self.processes.agree(prepared, False)
        if session.main:
            self.run.rewind(clock.step)
        hardware = f"{self.device.type}, {'bf16' if self.bf16 else 'fp32'}"
        session.say(f"Training {self.spec.task} from step {clock.step} ({hardware}).")
        session.report(state="training", step=clock.step, saved_step=clock.step)

        began = time.monotonic() - clock.seconds
        save_at = clock.seconds + self.options.save_seconds
        look_at = clock.seconds + min(self.options.validate_seconds, FIRST_LOOK_SECONDS)
        stopping = False
        meter = Meter(session, clock, self.options.batch_size * self.processes.count, self.device)
        with meter.bar:
            while clock.progress(self.spec) < 1 and not stopping:
                before, used = clock.progress(self.spec), devices.work_seconds(self.device)
                meter.add(self.step(before))
                seconds = time.monotonic() - began
                if self.options.clock == "cpu":
                    seconds = clock.seconds + devices.work_seconds(self.device) - used
                clock.seconds, stopping = self.processes.agree(seconds, session.stopping)
                keep = any(before < share <= clock.progress(self.spec) for share in self.options.snapshots)
                last = stopping or clock.progress(self.spec) >= 1
                look = keep or (clock.seconds >= look_at and not last)
                save = look or last or clock.seconds >= save_at
                if save or meter.due:
                    self._check()
                    meter.flush()
                if save:
                    self._save()
                    save_at = clock.seconds + self.options.save_seconds
                if look:
                    self._publish(keep)
                    now = time.monotonic() - began if self.options.clock == "wall" else clock.seconds
                    look_at = now + self.options.validate_seconds
                if save:
                    meter.restart()
        self._publish()
        self.processes.state.wait_for_everyone()
        if clock.progress(self.spec) < 1:
            raise Stopped

    def step(self, progress: float) -> dict[str, Tensor | float]:
        options, number = self.options, self.clock.step
        # Seeding every step from its number means that no generator state has to be saved.
        rng = np.random.default_rng([options.seed, number, self.processes.index, self.spec.divergences])
        devices.seed(int(rng.integers(2**62)), self.device)
        warm = min(1.0, (number + 1) / (options.warmup_steps + 1))
        decay = options.final_rate + (1 - options.final_rate) * (1 + math.cos(math.pi * progress)) / 2
        for group, rate in zip(self.groups, self.rates, strict=True):
            group["lr"] = rate * warm * decay
        if self.compiled == "graphs":
            torch.compiler.cudagraph_mark_step_begin()
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bf16, cache_enabled=False):
            losses = self.task.step(Step(number, progress, rng, self._update, self.ema))
        self.clock.step += 1
        self.processes.copy_from_main(self.buffers)
        self._average()
        return losses

    def _update(self, optimizer: Optimizer, loss: Tensor) -> None:
        parameters = [p for group in optimizer.param_groups for p in group["params"] if p.requires_grad]
        with torch.autocast(self.device.type, enabled=False):
            optimizer.zero_grad()
            loss.backward(inputs=parameters)
            self.processes.average_gradients(parameters)
            self.health += nn.utils.clip_grad_norm_(parameters, self.options.clip_norm) + loss.detach().sum()
            if self.device.type == "cpu":  # where looking costs nothing
                self._check()
            optimizer.step()

    def _check(self) -> None:
        if not self.health.isfinite():
            raise Diverged

    @torch.no_grad()
    def _average(self) -> None:
        decay = min(self.options.ema_decay, (1 + self.clock.step) / (10 + self.clock.step))
        torch._foreach_lerp_(self.averages, self.weights, 1 - decay)

    def _save(self) -> None:
        if self.session.main:
            save_state(self.run.state, self.modules, self.task.optimizers, self.clock)
            self.session.report(saved_step=self.clock.step)

    def _publish(self, keep: bool = False) -> None:
        if self.session.main:
            publish(self.session, self.task, self.ema, self.clock, self.processes.count)
            if keep:
                copy_checkpoint(self.run.checkpoint, self.run.snapshot(self.clock.step))


def _open_cache(session: Session) -> None:
    """Make the cache folder, and empty it if photos were added, removed or replaced since it was filled."""
    run, digest = session.run, hashlib.sha256()
    for path in photos_in(run.spec.data):
        digest.update(os.fsencode(f"{path}:{path.stat().st_size}\n"))
    stamp = run.cache / "photos.sha256"
    if stamp.exists() and stamp.read_text() != digest.hexdigest():
        session.say("The photos have changed since this run began. It goes on with those that are there now.")
        shutil.rmtree(run.cache)
    write_text(stamp, digest.hexdigest())


def _floats(module: nn.Module) -> list[Tensor]:
    return [value for value in module.state_dict(keep_vars=True).values() if value.is_floating_point()]
