from typing import Any, Literal

from pydantic import Field, field_validator

from ripeness import checkpoints
from ripeness.ripening.methods.registry import METHODS, TASK_OF
from ripeness.training.options import BaseOptions

Row: Any = Literal[tuple(TASK_OF)]


class CompareOptions(BaseOptions):
    presets: dict[Row, str] = Field(
        default={name: METHODS[name].preset for name in TASK_OF},
        min_length=1,
        description="The methods to train, each with its preset. Each gets the whole budget",
    )
    changes: dict[Row, dict[str, Any]] = Field(default={}, description="Options to change, by method")
    crop: str = Field(default="", description="Score this crop's weights as they are. Empty: train each anew")
    split: Literal["val", "test"] = Field(default="test", description="Scored on; val if there is no test")
    samples: int = Field(default=150, ge=2, description="Most images a stage for FID and KID")
    lpips_samples: int = Field(default=24, ge=1, description="Pairs a stage for LPIPS")
    curve_samples: int = Field(default=32, ge=2, description="Images a stage for FID against training time")
    snapshots: list[float] = Field(default=[0.02, 0.1, 0.3], description="Shares of the budget on that curve")

    _anchor = field_validator("crop")(checkpoints.anchored)


PRESETS = {
    "default": CompareOptions(),
    "paper": CompareOptions(
        presets=dict.fromkeys(TASK_OF, "paper") | {"ripenessgan": "fine"},
        samples=1000,
        lpips_samples=1000,
        curve_samples=150,
    ),
}
