"""What the apple studies share: rows that train alike, are scored alike, and are timed together."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from torch import nn

from ripeness import checkpoints
from ripeness.apples import networks
from ripeness.apples.config import SHIPPED_WEIGHTS
from ripeness.apples.peers import tasks as peers
from ripeness.data.examples import EXAMPLES
from ripeness.evaluation.scores import rounded
from ripeness.nn.resizing import resize_by_halves
from ripeness.photos import open_photo
from ripeness.studies.apples import speed
from ripeness.studies.apples.findings import SHIPPED_ROW, Findings, Row
from ripeness.studies.apples.options import StudySettings
from ripeness.studies.apples.subjects import Subject
from ripeness.studies.study import Study

SettingsT = TypeVar("SettingsT", bound=StudySettings)
RATE = 2e-3  # from ImageNet weights, as in the shipped models' first stage


@dataclass
class Candidate:
    """A row, with the weights to time: a checkpoint, or the config of a peer that was not trained."""

    row: Row
    weights: Path | dict[str, Any] | None = None


class AppleStudy(Study[SettingsT]):
    """A study whose rows are apple networks. A subclass trains them in `candidates`."""

    about: type[Subject]
    runtime = "ONNX Runtime"  # of the timings; empty for none

    @abstractmethod
    def candidates(self) -> list[Candidate]:
        """Train and score every row."""

    @cached_property
    def subject(self) -> Subject:
        return self.about(self)

    def conduct(self) -> dict[str, Any]:
        split = self.subject.reported  # and refuses the wrong kind of data, before any training
        candidates = self.candidates()
        if self.runtime:
            costs = self.once("speed", partial(self._costs, [e for e in candidates if e.weights]))
            for row in (candidate.row for candidate in candidates if candidate.weights):
                row.parameters, row.ms = costs[row.name]
        return Findings(
            score=self.subject.score_name,
            split=split,
            photos=len(self.subject.splits[split]),
            runtime=self.runtime,
            settings=self.options.model_dump(mode="json", exclude={"predictions", "ids", "finder", "damage"}),
            rows=[candidate.row for candidate in candidates],
        ).model_dump(exclude_none=True)

    def train(self, name: str, task: str = "", start: Path | None = None, **changes: Any) -> Path:
        """One run on the study's settings and budget. One that goes on from `start` gets half the budget."""
        options = self.options.model_dump(include={"size", "batch_size", "weights"})
        options |= {"learning_rate": RATE, "warmup_steps": 10, "clock": "cpu", "validate_seconds": 600}
        options |= changes | ({"method": "weights"} if (task or self.subject.task) == "grader" else {})
        options |= self.subject.request(options["size"])
        budget: dict[str, Any] = {}
        if start:
            steps, minutes = self.spec.steps, self.spec.minutes or 0
            budget = {"steps": max(1, steps // 2)} if steps else {"minutes": minutes / 2}
        data = options.pop("data")
        run = self.part(name, task or self.subject.task, data=data, start=start, options=options, **budget)
        return run.checkpoint

    def seeded(self, name: str, task: str = "", **changes: Any) -> list[Path]:
        return [self.train(f"{name}-{n}", task, seed=n, **changes) for n in range(self.options.seeds)]

    def scored(self, label: str, runs: list[Path], note: str = "") -> Candidate:
        """The row of these checkpoints, one for each seed."""
        scores, images = [], []
        for folder in runs:
            ours = folder.name == "checkpoint"
            scores.append(self.once(f"score-{checkpoints.name_of(folder)}", partial(self._score, folder)))
            last = checkpoints.read_config(folder).training[-1]
            images.append(last["steps"] * last["options"]["batch_size"] if ours else 0)
        row = Row(name=label, runs=scores, images=round(np.mean(images)) or None, note=note)
        return Candidate(row, runs[0])

    def shipped(self) -> Candidate:
        folder = checkpoints.find(SHIPPED_WEIGHTS[self.subject.task])
        size = checkpoints.read_config(folder).model["size"]
        return self.scored(SHIPPED_ROW, [folder], f"longer training on more data, at {size} px")

    def _score(self, folder: Path) -> dict[str, Any]:
        return rounded(self.subject.score(*self._network(folder)))

    def _network(self, weights: Path | dict[str, Any]) -> tuple[nn.Module, dict[str, Any]]:
        model: nn.Module
        if isinstance(weights, dict):
            model, config = peers.build(weights), weights
        elif "network" in (config := checkpoints.read_config(weights).model):
            model = checkpoints.load_model(weights, None, peers.build)
        else:
            model = networks.load(weights)[0]
        return model.eval().to(self.device, memory_format=torch.channels_last), config  # type: ignore[call-overload]

    def _costs(self, candidates: list[Candidate]) -> dict[str, tuple[int, float]]:
        apple = np.asarray(open_photo(EXAMPLES / "apple" / "synthetic-spots.jpg"))[150:750, 600:1200]
        sizes, calls = {}, {}
        for candidate in candidates:
            assert candidate.weights
            name, (model, config) = candidate.row.name, self._network(candidate.weights)
            crop = resize_by_halves(apple, config["size"], config["size"])
            sizes[name] = speed.parameters(model)
            if self.runtime == "ONNX Runtime" and isinstance(candidate.weights, Path):
                calls[name] = speed.in_onnx(candidate.weights, self.subject.task, crop)
            else:
                calls[name] = speed.in_torch(model, crop)
        times = speed.race(40 if self.runtime == "ONNX Runtime" else 4, **calls)
        return {name: (sizes[name], times[name]) for name in calls}
