"""Turning a run's averaged model into scores, a sample grid and a checkpoint."""

import math
from pathlib import Path

import torch
from torch import nn

from ripeness import checkpoints
from ripeness.files import atomic
from ripeness.training.registry import TASKS
from ripeness.training.session import Session
from ripeness.training.state import Clock
from ripeness.training.task import Task


@torch.no_grad()
def publish(session: Session, task: Task, model: nn.Module, clock: Clock, processes: int) -> None:
    run, spec = session.run, session.run.spec
    torch.manual_seed(task.options.seed)  # the same draws every time, so that scores and grids compare
    scores = {name: float(value) for name, value in task.validate(model).items() if math.isfinite(value)}
    with atomic(run.sample(clock.step)) as partial:
        task.samples(model).convert("RGB").save(partial, quality=92)
    record = {
        "data": spec.data.name,
        "preset": spec.preset,
        "steps": clock.step,
        "minutes": round((clock.prepared + clock.seconds) / 60, 1),
        "device": task.setup.device.type,
        "processes": processes,
        "threads": torch.get_num_threads(),
        "options": {name: _without_folders(value) for name, value in spec.options.items()},
        "validation": scores,
    }
    earlier = checkpoints.read_config(run.start).training if spec.start else []
    config = checkpoints.Config(task=spec.task, model=task.describe(model), training=[*earlier, record])
    card = (
        f"# {run.name}\n\n{TASKS[spec.task].summary}. Trained with Ripeness Lab on `{spec.data.name}` "
        f"for {clock.step} steps. `config.json` has the options and validation scores.\n"
    )
    checkpoints.save(run.checkpoint, config, model, card)
    run.record({"step": clock.step, "seconds": round(clock.seconds, 1), "validation": scores})
    session.report(validation=scores)
    session.say(f"Step {clock.step} validation: " + ", ".join(f"{k} {v:.4g}" for k, v in scores.items()))


def _without_folders(value: object) -> object:
    """A checkpoint gets shared, and a path on the trainer's disk is nobody's business."""
    if isinstance(value, list):
        return [_without_folders(item) for item in value]
    return Path(value).name if isinstance(value, str) and Path(value).is_absolute() else value
