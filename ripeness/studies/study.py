"""A study is a run made of other runs and measurements. It stops and resumes like any run."""

import json
import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any, Generic, TypeVar

import torch

from ripeness.errors import InputError
from ripeness.files import write_text
from ripeness.studies import results
from ripeness.training import catalog, devices, loop
from ripeness.training.options import BaseOptions
from ripeness.training.run import Run, Status
from ripeness.training.session import Session

OptionsT = TypeVar("OptionsT", bound=BaseOptions)
PASSED_ON = {"step", "saved_step", "images_per_second", "gpu_memory_mb"}


class Study(ABC, Generic[OptionsT]):
    """`conduct` starts from the top on every resume. `part` and `once` skip what is already done."""

    def __init__(self, options: OptionsT, session: Session, device: torch.device) -> None:
        self.options, self.session, self.device = options, session, device
        self.run, self.spec = session.run, session.run.spec
        self.pieces = 1  # how many calls of `part` and `once` the study makes, for its progress
        self._done = 0

    @abstractmethod
    def conduct(self) -> dict[str, Any]:
        """Do the study, and return its findings as JSON values."""

    def fit(self) -> None:
        if self.spec.start:
            raise InputError("A study does not start from a checkpoint.")
        self.session.report(state="training")
        findings = self.conduct()
        budget = {"steps": self.spec.steps} if self.spec.steps else {"minutes": self.spec.minutes}
        task, data, hardware = self.spec.task, self.spec.data.name, devices.describe(self.device)
        found = results.Results(study=task, data=data, budget=budget, hardware=hardware, findings=findings)
        write_text(self.run.results, found.model_dump_json(indent=1) + "\n")
        self.session.report(progress=1.0)

    def part(self, name: str, task: str, preset: str = "default", **request: Any) -> Run:
        """Train a task in parts/NAME. Unless `request` says otherwise, on the study's data and budget.

        `request` takes the arguments of `catalog.plan`.
        """
        run = Run(self.run.folder / "parts" / name)
        if not (run.folder / "run.json").exists():
            budget = {"steps": self.spec.steps, "minutes": self.spec.minutes}
            given: dict[str, Any] = {} if budget.keys() & request.keys() else budget
            given |= {"data": self.spec.data, "stages": self.spec.stages, "device": self.spec.device}
            shutil.rmtree(run.folder, ignore_errors=True)  # left by a crash, before it was a run
            Run.create(run.folder, catalog.plan(task, preset=preset, **given | request))
        if run.status.state != "finished":
            self._announce(f"Training {name}.")
            loop.work(run, str(self.device), queue=False, listener=self._follow)
        self._done += 1
        return run

    def once(self, name: str, measure: Callable[[], Any]) -> Any:
        """What `measure` returns, as JSON values. It is kept, so that a resumed study does not repeat it."""
        file = self.run.folder / "measured" / f"{name}.json"
        if not file.exists():
            self._announce(f"Working on {name}.")
            write_text(file, json.dumps(measure(), allow_nan=False))
        self._done += 1
        return json.loads(file.read_bytes())

    @property
    def scratch(self) -> Path:
        """A folder that lasts until the study has finished."""
        self.run.cache.mkdir(exist_ok=True)
        return self.run.cache

    def _announce(self, message: str) -> None:
        if self.session.stopping:
            raise KeyboardInterrupt
        self.session.say(message)
        self.session.report(message=message, progress=min(1.0, self._done / self.pieces))

    def _follow(self, status: Status) -> None:
        progress = min(1.0, (self._done + status.progress) / self.pieces)
        self.session.report(progress=progress, **status.model_dump(include=PASSED_ON))
