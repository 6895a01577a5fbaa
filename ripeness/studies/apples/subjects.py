"""What a study is about, grading or boxing defects: the data that its rows train on, and their scores."""

import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from torch import nn

from ripeness.apples import names
from ripeness.apples.augment import Sample
from ripeness.apples.cropping import WHOLE, brighten, cut, frame, out_of
from ripeness.apples.datasets import LARGEST, DefectSet, GradeSet, decoded, thinned
from ripeness.apples.detections import NOTHING, Detections, merged
from ripeness.apples.networks import detect, grade_logits
from ripeness.apples.scores import best_threshold, class_scores, mean_ap
from ripeness.apples.store import Samples
from ripeness.data.boxes import Boxed, save_yolo
from ripeness.evaluation.apple_boxes import score_boxes, truths_of
from ripeness.evaluation.scores import Scores, by_source
from ripeness.nn.resizing import resize_by_halves
from ripeness.studies.study import Study

KEPT_SIDE = 352  # held-out crops are kept at least as large as any shipped model's input


class Subject(ABC):
    """Scores come from the test split, or from validation in a set without one."""

    task: str
    score_name: str

    def __init__(self, study: Study[Any]) -> None:
        self.study = study
        self.side = max(KEPT_SIDE, study.options.size)

    @property
    @abstractmethod
    def set(self) -> Any: ...

    @cached_property
    def splits(self) -> dict[str, list[Boxed]]:
        data = self.set.data
        return {"val": thinned(data.val)} | ({"test": data.test} if data.test else {})

    @property
    def reported(self) -> str:
        return list(self.splits)[-1]

    @abstractmethod
    def crops_of(self, items: list[Boxed]) -> Iterator[Sample]: ...

    @cached_property
    def _crops(self) -> dict[str, Samples]:
        return {split: Samples(self.crops_of(own), self.study.scratch) for split, own in self.splits.items()}

    def request(self, size: int) -> dict[str, Any]:
        """What a run needs, beside the study's own settings, to train on this subject."""
        return {"data": self.study.spec.data}

    @abstractmethod
    def score(self, model: nn.Module, config: dict[str, Any]) -> Scores:
        """Precision, recall and the headline score; that score by source, and on validation."""


class Grades(Subject):
    task, score_name = "grader", "accuracy"

    @cached_property
    def set(self) -> GradeSet:
        return GradeSet(self.study.spec.data)

    def score(self, model: nn.Module, config: dict[str, Any]) -> Scores:
        """Apples only, as in the paper: `other` is trained on, but is neither a test nor an answer."""
        scores = {split: self._score(model, config, split) for split in self.splits}
        return scores[self.reported] | {"val": scores["val"]["accuracy"]}

    def _score(self, model: nn.Module, config: dict[str, Any], split: str) -> Scores:
        crops, classes, size = self._crops[split], np.array(config["classes"]), config["size"]
        logits = grade_logits(model, list(_resized(crops, size)))
        graded = classes[np.where(classes == names.OTHER, -np.inf, logits.numpy()).argmax(1)]
        labels, photos = np.array(crops.labels).T
        truth = np.array(self._grades)[labels]
        paths = [self.splits[split][photo].path for photo in photos]
        sources = by_source(paths, lambda chosen: float((graded == truth)[chosen].mean()))
        del sources["all"]
        return class_scores(truth, graded) | {"by_source": sources}

    @property
    def _grades(self) -> list[str]:
        return [name for name in self.set.classes if name != names.OTHER]

    def crops_of(self, items: list[Boxed]) -> Iterator[Sample]:
        """Each crop's labels are its grade and its photo's number."""
        for number, item in enumerate(items):
            for crop in self.set.crops([item], self.side, self._grades):
                yield replace(crop, labels=np.append(crop.labels, number))


class Defects(Subject):
    task, score_name = "defects", "mAP"

    @cached_property
    def set(self) -> DefectSet:
        return DefectSet(self.study.spec.data, self.study.options.finder)

    def request(self, size: int) -> dict[str, Any]:
        """The apples are found and cropped once, for all rows."""
        folder = self.study.run.folder / f"crops-{size}"
        if not (folder / "classes.txt").exists():
            shutil.rmtree(folder, ignore_errors=True)
            for split, items in (("train", self.set.data.train), ("val", self.splits["val"])):
                for number, crop in enumerate(self.set.crops(items, size)):
                    save_yolo(folder / split, f"{split}-{number}", crop.pixels, crop.boxes, crop.labels)
            (folder / "classes.txt").write_text(names.DEFECT)
        return {"data": folder, "finder": ""}

    def score(self, model: nn.Module, config: dict[str, Any]) -> Scores:
        """On whole photos, as another tool's predictions are. The threshold is validation's best."""
        found = {split: self._detect(model, config["size"], split) for split in self.splits}
        truths = truths_of(self.set, self.splits["val"])
        least = best_threshold(truths, found["val"])
        scores = score_boxes(self.set, self.splits[self.reported], found[self.reported], least)
        return scores | {"val": mean_ap(truths, found["val"])}

    def _detect(self, model: nn.Module, size: int, split: str) -> list[Detections]:
        crops = self._crops[split]
        found = detect(model, list(map(brighten, _resized(crops, size))))
        photos = [[NOTHING] for _ in self.splits[split]]
        for marks, part, (photo,) in zip(found, crops.boxes, crops.labels, strict=True):
            photos[photo].append(Detections(out_of(marks.boxes, part), marks.scores)[:40])
        return [merged(parts) for parts in photos]

    def crops_of(self, items: list[Boxed]) -> Iterator[Sample]:
        """The finder's crops, made without the labels. Each keeps its frame and its photo's number."""
        for number, item in enumerate(items):
            for _, pixels in decoded([item], LARGEST):
                for box in list(self.set.finder.likely(pixels) if self.set.finder else []) or [WHOLE]:
                    crop = resize_by_halves(cut(pixels, box), self.side, self.side)
                    yield Sample(crop, frame(box, pixels.shape), np.array([number]))


def _resized(crops: Samples, size: int) -> Iterator[np.ndarray]:
    return (resize_by_halves(crops[n].pixels, size, size) for n in range(len(crops)))
