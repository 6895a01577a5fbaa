from pathlib import Path

from pydantic import Field

from ripeness.training.options import Options


class MatteOptions(Options):
    learning_rate: float = Field(default=2e-3, gt=0, description="Peak learning rate")
    more_data: list[Path] = Field(default=[], description="Staged folders of further crops")
    backgrounds: Path | None = Field(
        default=None, description="Photos with no fruit, or with YOLO files beside them"
    )
    heaps: Path | None = Field(default=None, description="Photos filled with heaped produce")
    cutouts: int = Field(default=900, ge=8, description="Fruits to cut out of each crop's photos")


PRESETS = {"default": MatteOptions()}
