from pydantic import Field

from ripeness.training.options import Options


class MatteOptions(Options):
    retired = ("more_data", "backgrounds", "heaps", "cutouts")
    batch_size: int = Field(default=8, ge=1, description="Scenes a step, in each process")
    learning_rate: float = Field(default=3e-3, gt=0, description="Peak learning rate")
    scenes: int = Field(default=10000, ge=16, description="Scenes to make. Each takes 0.5 MB of disk")
    leave_out: list[str] = Field(default=[], description="Kinds whose photos are not used")


PRESETS = {"default": MatteOptions()}
