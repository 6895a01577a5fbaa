"""Trains the finder and the defect detector."""

from abc import abstractmethod
from collections.abc import Iterator

import numpy as np
import torch.nn.functional as F
from PIL import Image
from torch import Tensor, nn

from ripeness.apples import names
from ripeness.apples.augment import Sample, apple_view, scene_view
from ripeness.apples.cropping import fit
from ripeness.apples.datasets import defect_data, finder_data
from ripeness.apples.detections import Detections
from ripeness.apples.drawing import sample_sheet
from ripeness.apples.losses import detection_loss, detection_soft_loss
from ripeness.apples.networks import Cells, detect
from ripeness.apples.options import DefectOptions, FinderOptions
from ripeness.apples.scores import mean_ap
from ripeness.apples.store import Samples
from ripeness.apples.task import AppleTask, OptionsT, some
from ripeness.training.task import Setup, Step


class DetectorTask(AppleTask[OptionsT]):
    train: Samples
    val: Samples

    @abstractmethod
    def view(self, step: Step) -> Sample:
        """One augmented training input."""

    def step(self, step: Step) -> dict[str, Tensor | float]:
        options = self.options
        views = [self.view(step) for _ in range(options.batch_size)]
        inputs = self.tensor([view.pixels for view in views])
        pixels = inputs[..., :3].contiguous()
        cells = self.model.parts(pixels)
        assert isinstance(cells, Cells)
        boxes = [self.tensor(view.boxes * options.size) for view in views]
        labels = [self.tensor(view.labels) for view in views]
        losses = {"labels": detection_loss(cells, boxes, labels, options.label_smoothing)}
        if inputs.shape[-1] == 4:
            damaged = F.avg_pool2d(inputs[..., 3] / 255, 8)
            losses["area"] = 4 * F.binary_cross_entropy_with_logits(cells.area, damaged)
        else:
            losses["labels"] = losses["labels"] + 0 * cells.area.sum()  # every weight needs a gradient
        if self.teacher:
            losses["teacher"] = detection_soft_loss(cells, self.teacher.parts(pixels), options.temperature)
        return self.learn(step, losses)

    def validate(self, model: nn.Module) -> dict[str, float]:
        found = [self._detect(model, number) for number in range(len(self.val))]
        return {"mAP@0.5": mean_ap(list(zip(self.val.boxes, self.val.labels, strict=True)), found)}

    def samples(self, model: nn.Module) -> Image.Image:
        tiles = []
        for number in np.unique(np.linspace(0, len(self.val) - 1, 12).astype(int)):
            found = self._detect(model, number).above(0.35)
            kinds = [self.shape.classes[label] for label in found.scores.argmax(1)]
            marks = list(zip(found.boxes, kinds, found.strength, strict=True))
            tiles.append((self.val[number].pixels[..., :3], marks))
        return sample_sheet(tiles)

    def _detect(self, model: nn.Module, number: int) -> Detections:
        return detect(model, [fit(self.val[number].pixels, self.options.size)[..., :3]])[0]


class FinderTask(DetectorTask[FinderOptions]):
    name = "finder"

    def __init__(self, options: FinderOptions, setup: Setup) -> None:
        super().__init__(options, setup)
        self.train, self.val = finder_data(setup.data, options.size, setup.cache)
        self.prepare(list(names.FINDER_CLASSES), options.teacher)

    def fruit(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        boxed = np.flatnonzero([len(boxes) for boxes in self.train.boxes])
        return ((self.train[n].pixels, self.train.boxes[n]) for n in some(boxed))

    def view(self, step: Step) -> Sample:
        count = 4 if step.rng.random() < self.options.mosaic else 1
        scenes = [self.train[number] for number in step.rng.integers(len(self.train), size=count)]
        return scene_view(scenes, self.options.size, step.rng)


class DefectTask(DetectorTask[DefectOptions]):
    name = "defects"

    def __init__(self, options: DefectOptions, setup: Setup) -> None:
        super().__init__(options, setup)
        self.train, self.val = defect_data(
            setup.data, options.size, setup.cache, options.finder, options.extra
        )
        # A sound apple teaches less than a damaged one, so it is drawn less often.
        weights = np.array([1 if len(boxes) else 0.4 for boxes in self.train.boxes])
        self.chances = weights / weights.sum()
        self.prepare([names.DEFECT], options.teacher)

    def view(self, step: Step) -> Sample:
        apple = self.train[step.rng.choice(len(self.train), p=self.chances)]
        return apple_view(apple, self.options.size, step.rng)
