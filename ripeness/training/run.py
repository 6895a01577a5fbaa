"""A run is a folder: run.json, metrics.jsonl, samples/, state.safetensors and checkpoint/."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from ripeness.errors import InputError
from ripeness.files import write_text

FORMAT_VERSION = 1


class Spec(BaseModel):
    """What run.json holds: everything needed to start the run again."""

    format_version: int = FORMAT_VERSION
    task: str
    preset: str
    data: Path
    start: Path | None = None
    steps: int | None = Field(default=None, ge=1)
    minutes: float | None = Field(default=None, gt=0)
    options: dict[str, Any]

    def progress(self, step: int, seconds: float) -> float:
        return min(1.0, step / self.steps if self.steps else seconds / (60 * (self.minutes or 1)))


@dataclass(frozen=True)
class Run:
    folder: Path

    @classmethod
    def create(cls, folder: Path, spec: Spec) -> "Run":
        if folder.exists() and (folder.is_file() or any(folder.iterdir())):
            raise InputError(f"{folder} already exists. Choose another folder, or resume it.")
        write_text(folder / "run.json", spec.model_dump_json(indent=1))
        return cls(folder)

    @property
    def spec(self) -> Spec:
        try:
            spec = Spec.model_validate_json((self.folder / "run.json").read_bytes())
        except (OSError, ValidationError):
            raise InputError(f"{self.folder} is not a run: it has no readable run.json.") from None
        if spec.format_version > FORMAT_VERSION:
            raise InputError(f"{self.folder} has format {spec.format_version}: upgrade Ripeness Lab.")
        return spec

    @property
    def state(self) -> Path:
        return self.folder / "state.safetensors"

    @property
    def checkpoint(self) -> Path:
        return self.folder / "checkpoint"

    def samples(self, step: int) -> Path:
        return self.folder / "samples" / f"{step:07d}.jpg"

    def log(self, row: dict[str, Any]) -> None:
        with (self.folder / "metrics.jsonl").open("a", encoding="utf-8") as file:
            file.write(json.dumps(row) + "\n")
