"""Training in this process: make a run, wait for the device, train. torch loads once the run is held."""

import os
import shutil
import time
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from ripeness.data.labelling import labelling_of
from ripeness.errors import InputError
from ripeness.training import catalog, failures, locks
from ripeness.training.mapped import unmapping
from ripeness.training.registry import TASKS, options_for
from ripeness.training.run import Run, Spec
from ripeness.training.session import Listener, Session

# The others shape the networks, the data or the schedule, which the saved state depends on.
RESUME_OPTIONS = ("batch_size", "learning_rate", "save_seconds", "validate_seconds", "precision", "compile")


def train(
    task: str,
    data: str | Path,
    out: str | Path,
    preset: str = "default",
    steps: int | None = None,
    minutes: float | None = None,
    start: str | Path | None = None,
    *,
    device: str = "auto",
    stages: list[str] | None = None,
    pattern: str | None = None,
    sheet: str | Path | None = None,
    date_order: str | None = None,
    queue: bool = True,
    **options: Any,
) -> Path:
    """Train a task on a data folder, in the new run folder `out`. Returns its checkpoint or results."""
    labelling = labelling_of(pattern, sheet, date_order)
    spec = catalog.plan(task, data, preset, steps, minutes, start, device, stages, options, labelling)
    return begin(spec, Path(out), queue)


def begin(spec: Spec, out: Path, queue: bool = True) -> Path:
    # The others read the folder only after the processes have met, by when the main one has made it.
    run = catalog.create(out, spec) if _is_main() else Run(out)
    try:
        return work(run, spec.device, queue)
    except InputError as error:
        # A refused request leaves no folder to stand in the way of the corrected command.
        if _is_main() and not isinstance(error, failures.TrainingError) and not run.state.exists():
            catalog.delete(run)
        raise


def resume(folder: str | Path, *, device: str | None = None, queue: bool = True, **options: Any) -> Path:
    """Train a run from its last whole save to the end of its budget. Returns the checkpoint's folder."""
    run = catalog.find(folder)
    if run.status.state == "finished":
        return run.product
    if _is_main():
        amend(run, device, options)
    return work(run, device or run.spec.device, queue)


def amend(run: Run, device: str | None, options: dict[str, Any]) -> None:
    """Change what may change before a run is resumed."""
    if run.status.active:
        raise InputError(f"{run.name} is already running.")
    if fixed := [name for name in options if name not in RESUME_OPTIONS]:
        raise InputError(f"A run cannot change {fixed[0]}, only: {', '.join(RESUME_OPTIONS)}.")
    if device or options:
        spec = run.spec
        spec.device = device or spec.device
        spec.options = options_for(spec.task, spec.preset, spec.options | options).model_dump(mode="json")
        run.write_spec(spec)


def work(run: Run, device_name: str, queue: bool, listener: Listener | None = None) -> Path:
    began = time.monotonic()
    study = _is_main() and TASKS[run.spec.task].study  # the others may not read the folder yet
    if study and "WORLD_SIZE" in os.environ:
        raise InputError("A study runs in one process. Start it without torchrun.")
    session = Session(run, _is_main(), listener, saves=not study)
    with session.hold():
        from ripeness.training import devices

        device = devices.pick(device_name)
        with locks.place_in_queue(devices.queue_name(device)) as ahead, unmapping():
            # Under torchrun the launcher has handed out the devices.
            if queue and "WORLD_SIZE" not in os.environ and ahead():
                session.say(f"Waiting for other runs on {device} to end. --no-queue starts at once.")
                session.report(message=f"Waiting for other runs on {device} to end.")
                while ahead() and not session.stopping:
                    time.sleep(0.5)
                began = time.monotonic()
            if session.stopping:
                raise failures.Stopped
            session.report(state="preparing", message="", device=str(device))
            session.say("Preparing the data and the networks.")
            if study:
                spec = run.spec
                options = options_for(spec.task, spec.preset, spec.options)
                resolve_name(TASKS[spec.task].task)(options, session, device).fit()
            else:
                from ripeness.training.trainer import Trainer

                Trainer(session, device).fit(time.monotonic() - began)
        if session.main:
            shutil.rmtree(run.cache, ignore_errors=True)
    return run.product


def _is_main() -> bool:
    return os.environ.get("RANK", "0") == "0"
