"""What a ripenessgan checkpoint holds."""

from typing import Any

from torch import nn

from ripeness.ripening.estimator import DayEstimator
from ripeness.ripening.methods.ripenessgan.field import FieldGenerator
from ripeness.ripening.methods.ripenessgan.fronts import FrontGenerator
from ripeness.ripening.methods.ripenessgan.options import CropConfig
from ripeness.ripening.methods.ripenessgan.paper import PaperGenerator


class CropModel(nn.Module):
    """A crop's generator and its day estimator."""

    def __init__(self, config: CropConfig) -> None:
        super().__init__()
        self.config = config
        shape = len(config.stages), config.widths
        self.generator: FrontGenerator | FieldGenerator | PaperGenerator
        if config.form == "field":
            self.generator = FieldGenerator(*shape, config.detail)
        else:
            self.generator = (FrontGenerator if config.form == "fronts" else PaperGenerator)(*shape)
        self.estimator = DayEstimator()
        self.register_load_state_dict_pre_hook(_without_matte)


def _without_matte(_: nn.Module, state: dict[str, Any], prefix: str, *__: Any) -> None:
    """In format 1 a crop could have a matte of its own. The shared one now finds every crop's fruit."""
    for key in [key for key in state if key.startswith(f"{prefix}matte.")]:
        del state[key]


def build(config: dict[str, Any]) -> CropModel:
    return CropModel(CropConfig.model_validate(config))
