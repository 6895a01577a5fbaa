"""Runs as detached processes, which outlive the page and the app."""

import contextlib
import os
import re
import shlex
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil
from filelock import FileLock

from ripeness import paths
from ripeness.errors import InputError
from ripeness.training import catalog, space
from ripeness.training.options import as_text
from ripeness.training.registry import options_for
from ripeness.training.run import Run, Spec

START_SECONDS = 60


def command_for(spec: Spec, out: Path) -> str:
    """The terminal command that makes the same run."""
    preset = options_for(spec.task, spec.preset, {}).model_dump(mode="json")
    flags = {
        "--data": spec.data,
        "--out": out,
        "--stages": spec.stages and ",".join(spec.stages),
        "--pattern": spec.labelling and spec.labelling.pattern,
        "--sheet": spec.labelling and spec.labelling.sheet,
        "--date-order": spec.labelling and spec.labelling.date_order,
        "--preset": spec.preset != "default" and spec.preset,
        "--steps": spec.steps,
        "--minutes": spec.minutes and f"{spec.minutes:g}",
        "--device": spec.device != "auto" and spec.device,
        "--start": spec.start,
    }
    words = [str(word) for flag, value in flags.items() if value for word in (flag, value)]
    for name, value in spec.options.items():
        if value != preset[name]:
            words += ["--set", f"{name}={as_text(value)}"]
    return shell_command("ripeness", "train", spec.task, *words)


def shell_command(*words: str) -> str:
    """Quoted for this system's terminal."""
    if sys.platform != "win32":
        return shlex.join(words)
    # subprocess.list2cmdline would leave bare the & of a folder named R&D.
    return " ".join(w if re.fullmatch(r"[\w.:/\\-]+", w) else '"' + w.replace('"', '""') + '"' for w in words)


def start(spec: Spec, name: str | None = None) -> Run:
    """Make a run in the user's data folder and launch it, unless the same one is already going."""
    space.require_training()
    paths.runs_folder().mkdir(parents=True, exist_ok=True)
    with FileLock(paths.runs_folder() / ".start"):
        for other in catalog.list_runs():
            if other.spec == spec.model_copy(update={"created": other.spec.created}) and other.status.active:
                raise InputError(f"{other.name} is already training with these settings.")
        run = catalog.create(catalog.folder_for(name or catalog.suggest_name(spec)), spec)
        launch(run)
    return run


def launch(run: Run) -> None:
    """Start or resume a run in a process of its own, and return once that process holds it."""
    space.require_training()
    with FileLock(run.folder / ".launch"):  # the second click of a double click waits here, then is refused
        status = run.status
        if status.active or status.state == "finished":
            raise InputError(f"{run.name} is already {'running' if status.active else 'finished'}.")
        # On a Space the package is not installed, only present.
        python_path = os.pathsep.join(filter(None, [str(paths.ROOT), os.environ.get("PYTHONPATH")]))
        with run.log_file.open("ab") as log:
            process = subprocess.Popen(
                [sys.executable, "-m", "ripeness", "train", "--resume", str(run.folder.resolve())],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=os.environ | {"PYTHONPATH": python_path, "PYTHONUNBUFFERED": "1"},
                start_new_session=True,
                # Windows: a hidden console. With none, a venv's python.exe opens one that can be closed.
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        threading.Thread(target=process.wait, daemon=True).start()  # leaves no zombie
        deadline = time.monotonic() + START_SECONDS
        while process.returncode is None and not run.status.active and time.monotonic() < deadline:
            time.sleep(0.05)
        if process.returncode is None:
            _give_way(process.pid)  # only now, so that a busy machine does not hold up the click
        elif process.returncode:
            raise InputError(f"{run.name} did not start. {run.log_tail(1)}")


def _give_way(pid: int) -> None:
    """Leave a new process only the CPU time that the app and the user's other programs do not want."""
    nice = int(os.environ.get("RIPENESS_NICE", "19"))
    with contextlib.suppress(psutil.Error, OSError):
        psutil.Process(pid).nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", nice))
        # Linux shares the CPU between sessions first, and a detached process is a session of its own.
        Path(f"/proc/{pid}/autogroup").write_text(str(nice))
