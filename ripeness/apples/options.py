"""The options of the three apple tasks. No torch here: pages and --help read them."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from ripeness.training.options import Options

Attention = Literal["cbam", "sam", "bam", "none"]
Pruning = Literal["none", "magnitude", "random", "sparsity", "distillation"]
# A run is resumed from any folder, so it cannot keep a relative path.
Folder = Annotated[str, AfterValidator(lambda text: text and str(Path(text).expanduser().resolve()))]
EXTRA = "A second data set, such as generated apples, to add to the training split"
FINDER_USE = "Crops the apples that have no box. Empty: no crops"


class AppleOptions(Options):
    size: int = Field(default=160, ge=64, le=1024, multiple_of=32, description="Side of the input, in pixels")
    weights: Literal["shipped", "imagenet", "random"] = Field(
        default="shipped", description="First weights, if no checkpoint is given. imagenet downloads 15 MB"
    )
    attention: Attention = Field(default="cbam", description="Attention after the last two stages")
    label_smoothing: float = Field(default=0.05, ge=0, lt=1, description="Share spread over all classes")
    teacher: str = Field(
        default="", description="A checkpoint to distil. The grader also takes a DINOv2 name"
    )
    temperature: float = Field(default=2.0, gt=0, description="Softens teacher and student in distillation")
    alpha: float = Field(default=0.5, ge=0, le=1, description="The teacher's share of the loss")
    pruning: Pruning = Field(
        default="none",
        description="Which channels go before training: those with the smallest weights, any, those that "
        "a sparsity penalty emptied, or the smallest with the unpruned model as teacher",
    )
    prune_share: float = Field(default=0.25, gt=0, lt=1, description="Share of the inner channels to remove")
    sparsity: float = Field(default=0.0, ge=0, description="L1 penalty on channel scales, ahead of pruning")
    trunk_rate: float = Field(default=0.5, gt=0, description="The trunk's share of the learning rate")
    weight_decay: float = Field(default=0.03, ge=0, description="AdamW's weight decay")


class GraderOptions(AppleOptions):
    extra: Folder = Field(default="", description=EXTRA)
    views: int = Field(default=24000, ge=8, description="Augmented views that a DINOv2 teacher describes")
    feature_weight: float = Field(default=4.0, ge=0, description="Weight of matching DINOv2's features")


class OwnGraderOptions(GraderOptions):
    method: Literal["auto", "weights", "remember"] = Field(
        default="auto",
        description="remember adds the apples as examples. auto does so for a corrected export",
    )
    defects: str = Field(default="apple-defects", description="The defect detector to remember apples beside")


class FinderOptions(AppleOptions):
    mosaic: float = Field(default=0.3, ge=0, le=1, description="Share of inputs made of four photos")


class DefectOptions(AppleOptions):
    extra: Folder = Field(default="", description=EXTRA)
    finder: str = Field(default="apple-finder", description=FINDER_USE)


# The presets other than the default are the two stages that made each shipped model.
_DINO: dict[str, Any] = {"batch_size": 48, "teacher": "facebook/dinov2-small"}
_DETECTOR: dict[str, Any] = {"batch_size": 12, "size": 288}
_FULL: dict[str, Any] = {"learning_rate": 2e-3, "weights": "imagenet"}
_PRUNED: dict[str, Any] = {"learning_rate": 1e-3, "pruning": "distillation", "seed": 1}

GRADER = {
    "default": OwnGraderOptions(batch_size=32, learning_rate=3e-4),
    "full": OwnGraderOptions(**_DINO, **_FULL),
    "pruned": OwnGraderOptions(**_DINO, **_PRUNED, views=16000),
}
FINDER = {
    "default": FinderOptions(**_DETECTOR, learning_rate=3e-4),
    "full": FinderOptions(**_DETECTOR, **_FULL),
    "pruned": FinderOptions(**_DETECTOR, **_PRUNED, alpha=0.15),
}
DEFECTS = {
    "default": DefectOptions(batch_size=8, size=352, learning_rate=3e-4),
    "full": DefectOptions(**_DETECTOR, **_FULL),
    "pruned": DefectOptions(**_PRUNED, batch_size=8, size=352, alpha=0.2),
}
