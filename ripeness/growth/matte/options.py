from pathlib import Path

from pydantic import Field

from ripeness.training.options import Options


class MatteOptions(Options):
    learning_rate: float = Field(default=2e-3, gt=0, description="Peak learning rate")
    more_data: list[Path] = Field(default=[], description="Staged folders of further crops to tell apart")
    backgrounds: Path | None = Field(default=None, description="A folder of photos without these crops")
    cutouts: int = Field(default=900, ge=8, description="Fruits to cut out of each crop's photos")


PRESETS = {"default": MatteOptions()}
