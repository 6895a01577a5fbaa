"""The options of the two peer tasks. No torch here: pages and --help read them."""

from typing import Literal, Self

from pydantic import Field, model_validator

from ripeness.apples.options import AppleOptions, DefectOptions, GraderOptions

Classifier = Literal["GoogLeNet", "DenseNet-121", "ZFNet", "ResNet-50", "AlexNet", "VGG-19"]
Detector = Literal["Faster R-CNN", "SSD", "RetinaNet"]
Backbone = Literal["MobileNetV4", "ResNet-50"]


class _Peer(AppleOptions):
    weights: Literal["imagenet", "random"] = Field(default="imagenet", description="First weights")
    attention: Literal["none"] = Field(default="none", description="A peer is trained as published")
    pruning: Literal["none"] = Field(default="none", description="A peer is trained as published")

    @model_validator(mode="after")
    def _as_published(self) -> Self:
        if self.teacher or self.sparsity:
            raise ValueError("a peer takes no teacher and no sparsity penalty")
        return self


class PeerGraderOptions(_Peer, GraderOptions):
    network: Classifier = Field(default="ResNet-50", description="The classifier")


class PeerDefectOptions(_Peer, DefectOptions):
    network: Detector = Field(default="Faster R-CNN", description="torchvision's detector")
    backbone: Backbone = Field(default="MobileNetV4", description="MobileNetV4 is our own detector's trunk")


GRADER = {"default": PeerGraderOptions(batch_size=16, learning_rate=2e-3, trunk_rate=0.1)}
DEFECTS = {"default": PeerDefectOptions(batch_size=8, size=288, learning_rate=2e-3)}
