from typing import Any, Literal

from pydantic import Field, field_validator, model_validator

from ripeness import checkpoints
from ripeness.ripening.methods.registry import METHODS
from ripeness.training.options import BaseOptions

STUDY = "study-classifier"
ALL = sorted(name for name, method in METHODS.items() if method.trainer)  # each with a task of its own
Method: Any = Literal[tuple(ALL)]


class ClassifierSettings(BaseOptions):
    methods: list[Method] = Field(default=["ripenessgan"], description="Generators whose images are added")
    crop: str = Field(default="", description="Weights to generate with. Empty: train each for the budget")
    keep: int = Field(default=0, ge=0, description="Training photos that each later stage keeps; 0 keeps all")
    per_class: int = Field(default=0, ge=0, description="Fill each stage up to this; 0 is the largest stage")
    ddpm_images: int = Field(default=40, ge=1, description="Most DDPM images for a stage, as they are slow")
    seeds: int = Field(default=5, ge=3, description="Classifiers trained for each row")
    side: int = Field(default=96, ge=32, le=512, description="Side of the classifier's photos, in pixels")
    views: int = Field(default=2, ge=1, description="Augmented views kept of each real training photo")
    classifier_steps: int = Field(default=300, ge=1, description="Steps of 256 views, for each classifier")

    _anchor = field_validator("crop")(checkpoints.anchored)

    @model_validator(mode="after")
    def _scarce_for_all(self) -> "ClassifierSettings":
        if self.keep and self.crop:
            raise ValueError("with keep, the generators may see only the kept photos, so leave crop empty")
        return self


PRESETS = {
    "default": ClassifierSettings(),
    "paper": ClassifierSettings(methods=ALL),
    "scarce": ClassifierSettings(methods=ALL, keep=20),
}
