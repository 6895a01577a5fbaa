"""Trains the grader."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor, nn

from ripeness.apples import names
from ripeness.apples.augment import grader_view
from ripeness.apples.cropping import WHOLE
from ripeness.apples.datasets import grader_data
from ripeness.apples.dino import TEACHERS, DinoViews
from ripeness.apples.drawing import sample_sheet
from ripeness.apples.losses import soft_loss
from ripeness.apples.networks import TOP, grade_logits
from ripeness.apples.options import GraderOptions
from ripeness.apples.scores import class_scores
from ripeness.apples.task import AppleTask, some
from ripeness.apples.trunk import CHANNELS
from ripeness.training.task import Setup, Step


class GraderTask(AppleTask[GraderOptions]):
    name = "grader"

    def __init__(self, options: GraderOptions, setup: Setup) -> None:
        super().__init__(options, setup)
        classes, self.train, self.val = grader_data(setup.data, options.size, setup.cache, options.extra)
        self.labels = np.concatenate(self.train.labels)
        # Halfway to balanced: a rare class is drawn more often, without being learnt by heart.
        weights = np.bincount(self.labels)[self.labels] ** -0.5
        self.chances = weights / weights.sum()
        self.views = None
        if options.teacher in TEACHERS:
            self.views = DinoViews(self.train, len(classes), options, setup)
            width = self.views.features.shape[-1]
            self.auxiliary["whole"] = nn.Linear(TOP, width)
            self.auxiliary["middle"] = nn.Conv2d(CHANNELS[1], width, 1)
            self.auxiliary["top"] = nn.Conv2d(TOP, width, 1)
        self.prepare(classes, "" if self.views else options.teacher)

    def step(self, step: Step) -> dict[str, Tensor | float]:
        options, rng = self.options, step.rng
        known = (2 * options.batch_size + 2) // 3 if self.views else 0
        views, labels = self.draw(options.batch_size - known, rng)
        if self.views:
            described, their_labels, taught, features = self.views.draw(known, rng)
            views, labels = [*described, *views], np.concatenate([their_labels, labels])
        pixels = self.tensor(views)
        logits, middle, top = self.model.parts(pixels)[:3]
        losses = {"labels": self.label_loss(logits, labels)}
        if self.views:
            losses["teacher"] = soft_loss(logits[:known], taught.to(logits.device), options.temperature)
            losses["features"] = self._feature_loss(middle[:known], top[:known], features.to(logits.device))
        elif self.teacher:
            losses["teacher"] = soft_loss(logits, self.teacher(pixels), options.temperature)
        return self.learn(step, losses)

    def fruit(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        graded = np.flatnonzero(np.array(self.shape.classes)[self.labels] != names.OTHER)
        return ((self.train[n].pixels, np.array([[0.07, 0.07, 0.93, 0.93]])) for n in some(graded))

    def label_loss(self, logits: Tensor, labels: np.ndarray) -> Tensor:
        return F.cross_entropy(logits, self.tensor(labels), label_smoothing=self.options.label_smoothing)

    def _feature_loss(self, middle: Tensor, top: Tensor, wanted: Tensor) -> Tensor:
        """Features tell the student what is in every patch, which a label cannot."""
        heads = self.auxiliary
        whole = heads["whole"](top.mean((2, 3)))
        patches = heads["middle"](middle) + F.interpolate(heads["top"](top), scale_factor=2.0)
        pairs = (whole, wanted[:, 0]), (patches.flatten(2).transpose(1, 2), wanted[:, 1:])
        likeness = [F.cosine_similarity(ours.float(), theirs, -1, 1e-12).mean() for ours, theirs in pairs]
        return self.options.feature_weight * (1 - torch.stack(likeness).mean())

    def validate(self, model: nn.Module) -> dict[str, float]:
        truth = np.concatenate(self.val.labels)
        return class_scores(truth, self._logits(model, range(len(truth))).argmax(1).numpy())

    def samples(self, model: nn.Module) -> Image.Image:
        chosen = np.unique(np.linspace(0, len(self.val) - 1, 18).astype(int))
        chances, guesses = self._logits(model, chosen).softmax(1).max(1)
        marks = ([(WHOLE, self.shape.classes[g], float(c))] for g, c in zip(guesses, chances, strict=True))
        return sample_sheet([(self.val[n].pixels, mark) for n, mark in zip(chosen, marks, strict=True)])

    def describe(self, model: nn.Module) -> dict[str, Any]:
        """Adds the temperature at which the validation grades are likeliest."""
        logits = self._logits(model, range(len(self.val)))
        truth = torch.tensor(np.concatenate(self.val.labels))
        # A small validation split is often all right, which would excuse any overconfidence.
        choices = np.geomspace(0.4 if len(truth) >= 200 else 1, 4, 48).round(3).tolist()
        best = min(choices, key=lambda t: float(F.cross_entropy(logits / t, truth)))
        return super().describe(model) | {"temperature": best}

    def draw(self, count: int, rng: np.random.Generator) -> tuple[list[np.ndarray], np.ndarray]:
        """Augmented crops and their labels."""
        chosen = rng.choice(len(self.labels), count, p=self.chances)
        views = [grader_view(self.train[n].pixels, self.options.size, rng) for n in chosen]
        return views, self.labels[chosen]

    def _logits(self, model: nn.Module, numbers: Any) -> Tensor:
        return grade_logits(model, [self.val[n].pixels for n in numbers])
