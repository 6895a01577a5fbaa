"""Losses, speed and time left, sent to the metrics file, the status, the log and the progress bar."""

import math
import time
from collections import Counter

import torch
from torch import Tensor
from tqdm import tqdm

from ripeness.training import devices
from ripeness.training.session import Session
from ripeness.training.state import Clock

REPORT_SECONDS = 3.0
SAY_SECONDS = 15.0


class Meter:
    def __init__(self, session: Session, clock: Clock, images_a_step: int, device: torch.device) -> None:
        self.session, self.spec, self.clock = session, session.run.spec, clock
        self.images_a_step, self.device = images_a_step, device
        self.sums: dict[str, Tensor] = {}  # left on the device until they are reported
        self.counts: Counter[str] = Counter()
        self.said = self.recorded = -float("inf")
        hidden = None if session.main else True  # None shows it only on a terminal
        self.bar = tqdm(total=100, bar_format="{l_bar}{bar}|{postfix}", disable=hidden)
        self.restart()

    def restart(self) -> None:
        self.since, self.steps = time.perf_counter(), 0

    def add(self, losses: dict[str, Tensor | float]) -> None:
        self.steps += 1
        for name, value in losses.items():
            self.sums[name] = self.sums.get(name, 0) + torch.as_tensor(value).detach().float()
            self.counts[name] += 1

    @property
    def due(self) -> bool:
        return time.perf_counter() - self.since >= REPORT_SECONDS

    def flush(self) -> None:
        clock = self.clock
        means = {name: float(total) / self.counts[name] for name, total in self.sums.items()}
        losses = {name: mean for name, mean in means.items() if math.isfinite(mean)}
        step_seconds = (time.perf_counter() - self.since) / self.steps
        progress, left = clock.progress(self.spec), clock.seconds_left(self.spec, step_seconds)
        speed = round(self.images_a_step / step_seconds, 1)
        self.session.report(
            step=clock.step,
            progress=progress,
            seconds_left=round(left),
            images_per_second=speed,
            gpu_memory_mb=devices.gpu_memory_mb(self.device),
        )
        # Rows thin out as a run goes on, so that a week of them still reads and plots at once.
        if clock.seconds - self.recorded >= clock.seconds / 300 or progress == 1:
            row = {"step": clock.step, "seconds": round(clock.seconds, 1), "images_per_second": speed}
            if self.session.main:
                self.session.run.record(row | {"losses": losses})
            self.recorded = clock.seconds
            self.sums.clear()
            self.counts.clear()
        summary = f"step {clock.step}, {speed:g} images/s, {tqdm.format_interval(left)} left"
        self.bar.set_postfix_str(summary, refresh=False)
        self.bar.update(100 * progress - self.bar.n)
        if clock.seconds - self.said >= SAY_SECONDS:
            values = ", ".join(f"{name} {value:.4g}" for name, value in losses.items())
            self.session.say(f"{progress:.0%} {summary}: {values}", echo=self.bar.disable)
            self.said = clock.seconds
        self.restart()
