"""Teaches a grader a corrected export. A few photos would wreck its weights, so it remembers them instead."""

import zlib
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from ripeness import checkpoints
from ripeness.apples import names, networks
from ripeness.apples.config import SHIPPED_WEIGHTS, read_network_config
from ripeness.apples.cropping import WHOLE, cut
from ripeness.apples.datasets import GradeSet
from ripeness.apples.drawing import sample_sheet
from ripeness.apples.grader_task import GraderTask
from ripeness.apples.inspector import Inspector
from ripeness.apples.memory import Lesson, Memory, likeness
from ripeness.apples.options import OwnGraderOptions
from ripeness.data.boxes import NoLabels, read_boxes
from ripeness.errors import InputError
from ripeness.photos import open_photo
from ripeness.training.run import Run
from ripeness.training.task import Setup, Step, Task

MOST_EXAMPLES = 2000
FOLDS = 5


def grader_task(options: OwnGraderOptions, setup: Setup) -> Task:
    remember = options.method == "remember" or (options.method == "auto" and _is_export(options, setup))
    return (TeachTask if remember else GraderTask)(options, setup)


def _start(setup: Setup) -> Path:
    return setup.start or checkpoints.find(SHIPPED_WEIGHTS["grader"])


def _is_export(options: OwnGraderOptions, setup: Setup) -> bool:
    """Whether this is COCO in the first grader's own grades, with no option that asks for new weights."""
    if options.pruning != "none" or options.teacher or options.sparsity or options.extra:
        return False
    try:
        data, shape = read_boxes(setup.data), read_network_config(_start(setup))
    except NoLabels:
        return False
    return (
        data.format == "COCO"
        and (setup.start is not None or options.weights == "shipped")
        and (shape.task, shape.size, shape.attention) == ("grader", options.size, options.attention)
        and set(data.classes) <= {*shape.classes, names.DEFECT, names.OTHER}
        and "method" in Run(setup.cache.parent).spec.options  # an older run goes on as it began
    )


class TeachTask(Task[OwnGraderOptions]):
    """The grader's weights stay as they are, and a step refines its `Memory`."""

    def __init__(self, options: OwnGraderOptions, setup: Setup) -> None:
        super().__init__(options, setup)
        inspector = Inspector(grader=_start(setup), defects=options.defects)
        self.columns, self.data = inspector.grader.columns, GradeSet(setup.data)
        rows = self._examined(inspector)
        self.photos, self.boxes, self.features, self.scores, self.labels = map(
            np.array, zip(*rows, strict=True)
        )
        self.chosen = self._worth_keeping(np.arange(len(rows)))
        self.lesson = self._lesson(self.chosen)

        network, shape = networks.load(_start(setup), "grader")
        keys, values = self.features[self.chosen], np.zeros_like(self.lesson.scores)
        if earlier := inspector.grader.memory:
            keys, values = np.vstack([keys, earlier.keys]), np.vstack([values, earlier.values])
        self.shape = shape.model_copy(update={"examples": len(keys)})
        for name, array in (("memory_keys", keys), ("memory_values", values)):
            network.register_buffer(name, torch.tensor(array, dtype=torch.float32))
        self.model, self.optimizers = network, []

    def step(self, step: Step) -> dict[str, Tensor | float]:
        kept = self.model.get_buffer("memory_values")[: len(self.chosen)]
        values = kept.cpu().numpy().copy()
        shortfall = self.lesson.sweep(values)
        kept.copy_(torch.from_numpy(values))
        return {"shortfall": shortfall}

    def validate(self, model: nn.Module) -> dict[str, float]:
        """Each photo is scored by a memory that was made without it."""
        wrong, right = self.scores.argmax(1) != self.labels, self._taught(model).argmax(1) == self.labels
        learnt = {"corrections_learnt": float(right[wrong].mean())} if wrong.any() else {}
        if len(set(self.photos)) < 2:
            return learnt
        return {"accuracy": self._held_out_accuracy, "accuracy_before": float(1 - wrong.mean()), **learnt}

    def samples(self, model: nn.Module) -> Image.Image:
        """The corrected apples first, as they are now graded."""
        rows = self.chosen[:18]
        chances, guesses = torch.tensor(self._taught(model)[rows]).softmax(1).max(1)
        crops = (cut(np.asarray(open_photo(self.photos[row], 1024)), self.boxes[row]) for row in rows)
        marks = ([(WHOLE, self.columns[g], float(c))] for g, c in zip(guesses, chances, strict=True))
        return sample_sheet(list(zip(crops, marks, strict=True)))

    def describe(self, model: nn.Module) -> dict[str, Any]:
        return self.shape.model_dump(exclude={"task"})

    def _examined(self, inspector: Inspector) -> list[tuple]:
        grades, rows = [names.grade_name(name) for name in self.data.grades], []
        places = {names.grade_name(name): place for place, name in enumerate(self.columns)}
        if new := set(grades) - {*places, ""}:
            raise InputError(f"This grader has no grade '{min(new)}'. method=weights learns new grades.")
        for item in {item.path: item for item in (*self.data.data.train, *self.data.data.val)}.values():
            graded = np.array([bool(grades[label]) for label in item.labels], bool)
            sightings = inspector.inspect_boxes(item.path, item.boxes[graded])
            for seen, label in zip(sightings, item.labels[graded], strict=True):
                scores = np.array([seen.scores().get(name, -20) for name in self.columns], np.float32)
                rows.append((item.path, seen.box, seen.summary, scores, places[grades[label]]))
        if not rows:
            raise InputError(f"{self.data.data.name} has no graded apple to learn from.")
        return rows

    def _worth_keeping(self, rows: np.ndarray) -> np.ndarray:
        """The mistakes, then the apples that they would sway most."""
        wrong = self.scores[rows].argmax(1) != self.labels[rows]
        mistakes = self.features[rows[wrong][:MOST_EXAMPLES]]
        nearness = likeness(self.features[rows], mistakes).max(1, initial=0) + 2 * wrong
        return rows[np.argsort(-nearness, kind="stable")[:MOST_EXAMPLES]]

    def _lesson(self, rows: np.ndarray) -> Lesson:
        return Lesson(self.features[rows], self.scores[rows], self.labels[rows])

    def _taught(self, model: nn.Module) -> np.ndarray:
        values = model.get_buffer("memory_values")[: len(self.chosen)].cpu().numpy()
        return self.scores + Memory(self.features[self.chosen], values).shifts(self.features)

    @cached_property
    def _held_out_accuracy(self) -> float:
        mixed = sorted(
            set(self.photos), key=lambda path: (zlib.crc32(path.name.encode(errors="replace")), path)
        )
        fold_of = {path: number % FOLDS for number, path in enumerate(mixed)}
        folds, scores = np.array([fold_of[path] for path in self.photos]), self.scores.copy()
        for fold in np.unique(folds):
            rows = self._worth_keeping(np.flatnonzero(folds != fold))
            memory = Memory(self.features[rows], self._lesson(rows).solved())
            scores[folds == fold] += memory.shifts(self.features[folds == fold])
        return float((scores.argmax(1) == self.labels).mean())
