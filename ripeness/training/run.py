"""A run is a folder. All that is known about it is read from there, so no process has to stay alive."""

import contextlib
import json
import os
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from ripeness.data.labelling import Labelling
from ripeness.errors import InputError
from ripeness.files import PARTIAL, files_in, new_folder, write_bytes, write_text
from ripeness.training import failures, locks
from ripeness.training.registry import TASKS

FORMAT_VERSION = 1
CHECKPOINT_FILES = ["model.safetensors", "README.md", "config.json"]  # the last one says that it is whole
# The files that a run writes, as patterns of their paths. Any other in its folder is the user's.
_RUN_FILES = [
    r"run\.json|status\.json|state\.safetensors|metrics\.jsonl|log\.txt|\.(lock|stop|launch|reserve)",
    rf"(checkpoint|start|snapshots/\d+)/({'|'.join(CHECKPOINT_FILES)})",
    rf"samples/\d{{7,}}\.jpg|cache/.+|(.+/)?({PARTIAL}|\.ripeness-partial/.+)",
]
_STUDY_FILES = [
    r"results\.json|table\.md|measured/.+\.json",
    r"(generated|crops-\d+)/(classes\.txt|metadata\.csv|(\w+/)?(images|labels|masks)/\w+[-_]\d+\.\w+)",
    *(f"parts/[^/]+/({pattern})" for pattern in _RUN_FILES),
]


class Spec(BaseModel):
    """What run.json holds: everything needed to start the run again."""

    format_version: int = FORMAT_VERSION
    created: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))
    task: str
    preset: str
    data: Path
    stages: list[str] | None = None
    labelling: Labelling | None = None
    start: Path | None = None
    device: str = "auto"
    steps: int | None = Field(default=None, ge=1)
    minutes: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    options: dict[str, Any]
    divergences: int = 0  # each one halves the learning rate, or resuming would only repeat it


class Status(BaseModel):
    """What status.json holds: the state and progress that the training process last wrote."""

    state: Literal["queued", "preparing", "training", "stopping", "stopped", "finished", "failed"] = "stopped"
    message: str = ""  # why it failed, or what it waits for
    step: int = 0
    saved_step: int = 0
    progress: float = Field(default=0.0, ge=0, le=1)
    seconds_left: float | None = None
    images_per_second: float | None = None
    memory_mb: int | None = None
    gpu_memory_mb: int | None = None
    memory_free: float = 1.0  # the machine's free share, which tells why a killed run was killed
    device: str = ""
    validation: dict[str, float] = {}

    @property
    def active(self) -> bool:
        return self.state in ("queued", "preparing", "training", "stopping")


@dataclass
class _Inside:
    """A path in a run's folder."""

    name: str

    def __get__(self, run: "Run", _: type) -> Path:
        return run.folder / self.name


@dataclass(frozen=True)
class Run:
    """A training run's folder, and the files in it."""

    folder: Path
    state = _Inside("state.safetensors")
    checkpoint = _Inside("checkpoint")
    results = _Inside("results.json")
    start = _Inside("start")
    cache = _Inside("cache")
    log_file = _Inside("log.txt")
    lock_file = _Inside(".lock")
    stop_file = _Inside(".stop")

    @classmethod
    def create(cls, folder: Path, spec: Spec) -> "Run":
        if (file := folder / "run.json").is_file() and not file.stat().st_size and len(files_in(folder)) == 1:
            file.unlink()  # all that a full disk let an earlier start write
        with new_folder(folder) as partial:
            if spec.start:  # a copy, so that the run still resumes when the original is deleted or trained on
                copy_checkpoint(spec.start, cls(partial).start)
            if spec.labelling and (sheet := spec.labelling.sheet):  # likewise
                write_bytes(partial / "sheet" / sheet.name, sheet.read_bytes())
            cls(partial).write_spec(spec)
        return cls(folder)

    def own_files(self) -> list[Path]:
        """The files in its folder that the run wrote, relative to it."""
        entry = TASKS.get(self.spec.task)
        own = re.compile("|".join(_RUN_FILES + _STUDY_FILES if entry and entry.study else _RUN_FILES))
        sheet = self.labelling and self.labelling.sheet
        files = files_in(self.folder)
        return [path for path in files if own.fullmatch(path.as_posix()) or self.folder / path == sheet]

    @property
    def labelling(self) -> Labelling | None:
        """The spec's, with the run's own copy of the sheet."""
        stated = self.spec.labelling
        if stated and stated.sheet:
            return stated.model_copy(update={"sheet": self.folder / "sheet" / stated.sheet.name})
        return stated

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def has_weights(self) -> bool:
        return (self.checkpoint / "config.json").exists()

    @property
    def product(self) -> Path:
        """A study's results, or else the checkpoint."""
        return self.results if self.results.exists() else self.checkpoint

    @property
    def spec(self) -> Spec:
        try:
            content = (self.folder / "run.json").read_bytes()
            fields = json.loads(content)
            version, _ = fields["format_version"], fields["created"]  # another tool's run.json lacks these
            newer = version > FORMAT_VERSION
        except (OSError, ValueError, KeyError, TypeError):
            message = f"{self.folder} is not a run: it has no readable Ripeness Lab run.json."
            raise InputError(message) from None
        if newer:
            raise InputError(f"{self.folder} has format {version}: upgrade Ripeness Lab.")
        try:
            return Spec.model_validate_json(content)
        except ValidationError as error:
            raise InputError(f"{self.folder} has a damaged run.json: {_cause(error)}") from None

    def write_spec(self, spec: Spec) -> None:
        write_text(self.folder / "run.json", spec.model_dump_json(indent=1))

    @property
    def status(self) -> Status:
        """The run's true state: one that says it is working, but whose lock is free, has died."""
        status = self._saved_status()
        if status.active and locks.is_held(self.lock_file):
            return status.model_copy(update={"state": "stopping"}) if self.stop_file.exists() else status
        if status.active:
            status = self._saved_status()  # it may have ended in good order since the first look
        if status.active:
            status.state, status.message = "failed", failures.sudden_death(self.folder, status.memory_free)
        status.seconds_left = status.memory_mb = status.gpu_memory_mb = None
        return status

    def write_status(self, status: Status) -> None:
        write_text(self.folder / "status.json", status.model_dump_json(indent=1))

    def _saved_status(self) -> Status:
        try:
            return Status.model_validate_json((self.folder / "status.json").read_bytes())
        except FileNotFoundError:
            return Status()
        except (OSError, ValidationError) as error:
            message = f"Its status.json cannot be read: {_cause(error)}"
            return Status(state="training" if locks.is_held(self.lock_file) else "failed", message=message)

    def stop(self) -> None:
        """Ask the run to save and stop. A file does the asking, so no process id is ever signalled."""
        if not self.status.active:
            raise InputError(f"{self.name} is not running.")
        self.stop_file.touch()

    def sample(self, step: int) -> Path:
        return self.folder / "samples" / f"{step:07d}.jpg"

    def samples(self) -> list[Path]:
        return sorted(path for path in self.folder.glob("samples/???????*.jpg") if path.stem.isdecimal())

    def snapshot(self, step: int) -> Path:
        return self.folder / "snapshots" / f"{step:07d}"

    def snapshots(self) -> list[Path]:
        return sorted(config.parent for config in self.folder.glob("snapshots/*/config.json"))

    def record(self, row: dict[str, Any]) -> None:
        with (self.folder / "metrics.jsonl").open("a", encoding="utf-8") as file:
            file.write(json.dumps(row) + "\n")

    def metrics(self) -> list[dict[str, Any]]:
        rows = []
        with contextlib.suppress(FileNotFoundError):
            for line in (self.folder / "metrics.jsonl").read_bytes().splitlines():
                with contextlib.suppress(ValueError):  # a line cut short by a crash
                    rows.append(json.loads(line))
        return rows

    def rewind(self, step: int) -> None:
        """Forget what came after the save at `step`, since it is about to be done again."""
        rows = [json.dumps(row) + "\n" for row in self.metrics() if row["step"] <= step]
        write_text(self.folder / "metrics.jsonl", "".join(rows))
        later = [path for path in self.samples() if path > self.sample(step)]
        for path in later + [path for path in self.folder.rglob(".*") if re.fullmatch(PARTIAL, path.name)]:
            path.unlink()

    def log_tail(self, lines: int = 15) -> str:
        if not self.log_file.exists():
            return ""
        with self.log_file.open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - 16_000))
            text = file.read().decode(errors="replace")
        # A progress bar redraws itself after a carriage return: keep its last form.
        return "\n".join(line.rstrip().rpartition("\r")[2] for line in text.rstrip().split("\n")[-lines:])


def copy_checkpoint(source: Path, target: Path) -> None:
    for name in CHECKPOINT_FILES:
        if name != "README.md" or (source / name).exists():
            write_bytes(target / name, (source / name).read_bytes())


def _cause(error: OSError | ValidationError) -> str:
    if isinstance(error, OSError):
        return f"{error.strerror}."
    first = error.errors()[0]
    return ": ".join([*map(str, first["loc"]), first["msg"]]) + "."
