"""What a checkpoint's config says about an apple network. No torch here: inference reads it too."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from ripeness import checkpoints
from ripeness.apples.options import Attention
from ripeness.errors import InputError

TASKS = ("grader", "finder", "defects")
SHIPPED_WEIGHTS = {"finder": "apple-finder", "grader": "apple-grader", "defects": "apple-defects"}


class NetworkConfig(BaseModel):
    """All that is needed to build a grader, finder or defect detector again."""

    task: str
    classes: list[str] = Field(min_length=1, max_length=1000)
    size: int = Field(ge=64, le=1024)
    attention: Attention
    # The inner channels of each block.
    widths: list[checkpoints.Width] | None = Field(default=None, min_length=12, max_length=12)
    kind: Literal["apple"] | None = None  # of weights for one kind, which the seeing stage then confirms
    temperature: float = Field(default=1.0, gt=0)  # divides the grader's logits, to calibrate them
    second_look: bool = (
        False  # whether that has a say in this grader's verdict, as it does in the shipped one's
    )
    examples: int = Field(default=0, ge=0, le=100_000)  # the apples that a taught grader remembers


def read_network_config(folder: Path, task: str | None = None) -> NetworkConfig:
    config = checkpoints.read_config(folder, task)
    if config.task not in TASKS:
        raise InputError(f"{folder} does not hold an apple grader, finder or defect detector.")
    with checkpoints.checking(folder):
        return NetworkConfig.model_validate(config.model | {"task": config.task})
