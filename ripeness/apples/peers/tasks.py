"""Trains the peers on the crops, augmentation and schedule of our own tasks."""

from typing import Any

from torch import Tensor, nn

from ripeness.apples.config import NetworkConfig
from ripeness.apples.detector_task import DefectTask
from ripeness.apples.grader_task import GraderTask
from ripeness.apples.peers.classifiers import PeerGrader
from ripeness.apples.peers.detectors import PeerDetector
from ripeness.apples.task import AppleTask
from ripeness.errors import InputError
from ripeness.nn.downloads import downloading
from ripeness.training.task import Step


def build(config: dict[str, Any], pretrained: bool = False) -> nn.Module:
    """From a peer checkpoint's `model` config."""
    if "backbone" in config:
        return PeerDetector(config["network"], config["backbone"], config["size"], pretrained)
    return PeerGrader(config["network"], len(config["classes"]), pretrained)


class PeerTask(AppleTask[Any]):
    model: Any

    def prepare(self, classes: list[str], teacher: str) -> None:
        if self.setup.start:
            raise InputError("A peer starts from ImageNet or random weights, not from a checkpoint.")
        options = self.options
        self.shape = NetworkConfig(task=self.name, classes=classes, size=options.size, attention="none")
        self.config = {"classes": classes} | options.model_dump(include={"network", "backbone", "size"})
        with downloading(f"The ImageNet weights for {options.network}"):
            self.model = build(self.config, options.weights == "imagenet")
        self.optimizers = [self.optimizer(("trunk.", "net.backbone.trunk."))]

    def describe(self, model: nn.Module) -> dict[str, Any]:
        return self.config


class PeerGraderTask(PeerTask, GraderTask):
    def step(self, step: Step) -> dict[str, Tensor | float]:
        views, labels = self.draw(self.options.batch_size, step.rng)
        return self.learn(step, {"labels": self.label_loss(self.model(self.tensor(views)), labels)})


class PeerDefectTask(PeerTask, DefectTask):
    def step(self, step: Step) -> dict[str, Tensor | float]:
        views = [self.view(step) for _ in range(self.options.batch_size)]
        pixels = self.tensor([view.pixels[..., :3] for view in views])
        boxes = [self.tensor(view.boxes * self.options.size) for view in views]
        return self.learn(step, self.model.losses(pixels, boxes))
