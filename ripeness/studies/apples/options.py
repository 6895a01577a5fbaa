"""The apple studies' settings. No torch here: pages and --help read them."""

from pathlib import Path
from typing import Literal, get_args

from pydantic import Field

from ripeness.apples.options import Folder
from ripeness.apples.peers.options import Backbone, Classifier, Detector
from ripeness.training.options import BaseOptions


class StudySettings(BaseOptions):
    size: int = Field(default=192, ge=64, le=1024, multiple_of=32, description="Side of every row's input")
    seeds: int = Field(default=3, ge=1, le=20, description="Runs for each row")
    batch_size: int = Field(default=8, ge=2, description="Images a step")
    weights: Literal["imagenet", "random"] = Field(
        default="imagenet", description="Every row's first weights"
    )


class DefectSettings(StudySettings):
    finder: str = Field(default="apple-finder", description="Crops the apples. Empty: whole photos")


class GraderSettings(StudySettings):
    peers: list[Classifier] = Field(
        default=["ResNet-50", "DenseNet-121"], description="Those to train. The rest get size and speed only"
    )


class DetectorSettings(DefectSettings):
    peers: list[Detector] = Field(
        default=list(get_args(Detector)), description="Those to train. The rest get size and speed only"
    )
    backbones: list[Backbone] = Field(default=["MobileNetV4"], description="The backbones to train them on")
    predictions: list[Path] = Field(default=[], description="Other tools' COCO files, a row for each")
    ids: Folder = Field(default="", description="The COCO annotation file that their numbers refer to")
    threshold: float = Field(default=0.25, description="Their least score for precision and recall")


class PruningSettings(DefectSettings):
    prune_share: float = Field(default=0.5, gt=0, lt=1, description="Share of the inner channels to remove")
    sparsity: float = Field(default=0.002, gt=0, description="The L1 penalty ahead of sparse pruning")


class GanSettings(DefectSettings):
    count: int = Field(default=600, ge=2, description="Generated apples")
    generator_steps: int = Field(default=1500, ge=1, description="The generator's own budget")
    tuning_seeds: int = Field(default=1, ge=0, le=20, description="Runs that fine-tune the shipped model")


class GanGraderSettings(GanSettings):
    damage: str = Field(default="apple-damage", description="The damage generator: a checkpoint or run")


_GRADER = {"size": 96, "batch_size": 16}
# The defaults suit a CPU. The paper presets have its input sizes, and want a GPU.
GRADERS = {
    "default": GraderSettings.model_validate(_GRADER | {"seeds": 1}),
    "paper": GraderSettings(size=224, batch_size=32, peers=[p for p in get_args(Classifier) if p != "ZFNet"]),
}
DETECTORS = {
    "default": DetectorSettings(seeds=1),
    "paper": DetectorSettings(size=320, backbones=["MobileNetV4", "ResNet-50"]),
}
PRUNING = {"default": PruningSettings()}
ATTENTION = {"default": DefectSettings()}
GAN_GRADER = {"default": GanGraderSettings.model_validate(_GRADER | {"generator_steps": 600})}
GAN_DEFECTS = {"default": GanSettings()}
