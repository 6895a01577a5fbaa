"""The user's runs: making, finding, listing and deleting them."""

import contextlib
import re
import zipfile
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic import ValidationError

from ripeness import checkpoints, paths
from ripeness.data.labelling import Labelling
from ripeness.errors import InputError
from ripeness.files import free_name, remove_own
from ripeness.training.options import BaseOptions
from ripeness.training.registry import TASKS, options_for
from ripeness.training.run import CHECKPOINT_FILES, Run, Spec, Status

DEFAULT_MINUTES = 5.0


def plan(
    task: str,
    data: str | Path,
    preset: str = "default",
    steps: int | None = None,
    minutes: float | None = None,
    start: str | Path | None = None,
    device: str = "auto",
    stages: list[str] | None = None,
    options: dict[str, Any] | None = None,
    labelling: Labelling | None = None,
) -> Spec:
    """Check a request, before a run is made. A zip is unpacked into the user's data sets."""
    checked = options_for(task, preset, options or {})
    if steps is not None and minutes is not None:
        raise InputError("Give a budget in steps or in minutes, not both.")
    if labelling and not takes_labelling(task):
        raise InputError(f"A name pattern, a sheet and a date order are for sliders, not for {task}.")
    data = Path(data).expanduser()
    if data.is_file():
        from ripeness.data.archives import import_zip

        data = import_zip(data)
    if not data.is_dir():
        raise InputError(f"There is no data folder at {data}.")
    try:
        return Spec(
            task=task,
            preset=preset,
            data=data.resolve(),
            stages=stages,
            labelling=labelling,
            start=checkpoints.find(start).resolve() if start else None,
            device=device,
            steps=steps,
            minutes=DEFAULT_MINUTES if steps is None and minutes is None else minutes,
            options=checked.model_dump(mode="json") | _absolute_paths(checked),
        )
    except ValidationError:
        raise InputError("The budget must be above zero, and steps must be whole.") from None


def takes_labelling(task: str) -> bool:
    return TASKS[task].data == "stages" and not TASKS[task].study


def create(folder: Path, spec: Spec) -> Run:
    if folder.parent == paths.runs_folder() and folder.is_symlink() and not folder.exists():
        folder.unlink()  # it listed a run that has since been removed
    folder = folder.expanduser().resolve()
    if folder.is_relative_to(paths.CHECKPOINTS):
        raise InputError(f"{paths.CHECKPOINTS} is for the shipped weights. Put the run somewhere else.")
    if folder.is_relative_to(spec.data):
        raise InputError("A run cannot go inside its data folder: its samples would be read as photos.")
    run = Run.create(folder, spec)
    if folder.parent != paths.runs_folder().resolve() and not _links_to(folder):
        # A link lists a run that lives elsewhere. Windows may refuse one; the run works without it.
        with contextlib.suppress(OSError):
            paths.runs_folder().mkdir(parents=True, exist_ok=True)
            link = folder_for(free_name(folder.name, paths.runs_folder()))
            link.symlink_to(folder, target_is_directory=True)
    return run


def folder_for(name: str) -> Path:
    """Where the run of this name lives, in the user's data folder."""
    if not re.fullmatch(r"\w([\w .()+-]{0,98}[\w)])?", name):
        raise InputError("A run's name takes up to 100 letters, digits, spaces, dots and dashes.")
    return paths.runs_folder() / name


def suggest_name(spec: Spec) -> str:
    return free_name(f"{spec.data.name}-{spec.task}", paths.runs_folder())


def find(name: str | Path) -> Run:
    """The run in this folder, or of this name."""
    for folder in (Path(name).expanduser(), paths.runs_folder() / name):
        if name and (folder / "run.json").is_file():
            (run := Run(folder.absolute())).spec  # noqa: B018 - it raises unless this is a run of ours
            return run
    raise InputError(f"There is no run at '{name}'. `ripeness runs` lists them.")


def list_runs() -> list[Run]:
    """Every run that this version can read, the newest first."""
    found = []
    for folder in paths.runs_folder().glob("*"):
        with contextlib.suppress(InputError):
            found.append((Run(folder).spec.created, Run(folder)))
    return [run for _, run in sorted(found, key=lambda pair: pair[0], reverse=True)]


def unreadable_runs(readable: list[Run]) -> list[Run]:
    runs = (Run(file.parent) for file in sorted(paths.runs_folder().glob("*/run.json")))
    return [run for run in runs if run not in readable]


def summaries() -> list[dict[str, Any]]:
    """Every run as `ripeness runs --json` prints it. Those that cannot be read come last, with the cause."""
    readable = list_runs()
    return [summary(run) for run in readable + unreadable_runs(readable)]


def summary(run: Run) -> dict[str, Any]:
    row = dict.fromkeys(["task", "preset", "data", "steps", "minutes", "created"])
    try:
        row = run.spec.model_dump(mode="json", include=set(row))
        status = run.status
    except (InputError, OSError) as error:
        status = Status(state="failed", message=str(error))
    return {
        "name": run.name,
        "folder": str(run.folder.resolve()),
        **row,
        **status.model_dump(exclude={"memory_free"}),
        "checkpoint": str(run.checkpoint.resolve()) if run.has_weights else None,
        "results": str(run.results.resolve()) if run.results.exists() else None,
    }


def delete(run: Run) -> None:
    """Delete the files that the run wrote. Its folder stays if the user has put others in it."""
    folder, own = run.folder.resolve(), run.own_files()
    try:
        with FileLock(run.lock_file, timeout=1):
            (folder / "run.json").unlink()  # from here on nothing can resume it
    except Timeout:
        raise InputError(f"{run.name} is still running. Stop it first.") from None
    remove_own(folder, [*own, run.lock_file.name])
    for link in _links_to(folder):
        link.unlink()


def weight_files(run: Run) -> list[Path]:
    if not run.has_weights:
        raise InputError(f"{run.name} has no weights yet.")
    return [file for name in CHECKPOINT_FILES if (file := run.checkpoint / name).exists()]


def zip_weights(run: Run, target: Path) -> Path:
    files = weight_files(run)
    with zipfile.ZipFile(target, "w") as archive:
        for file in files:
            archive.write(file, f"{run.name}/{file.name}")
    return target


def _absolute_paths(options: BaseOptions) -> dict[str, Any]:
    """A run is resumed from any folder, so it cannot keep a relative path."""
    found: dict[str, Any] = {}
    for name, value in options:
        if isinstance(value, Path):
            found[name] = str(value.expanduser().resolve())
        elif isinstance(value, list) and value and isinstance(value[0], Path):
            found[name] = [str(path.expanduser().resolve()) for path in value]
    return found


def _links_to(folder: Path) -> list[Path]:
    return [link for link in paths.runs_folder().glob("*") if link.is_symlink() and link.resolve() == folder]
