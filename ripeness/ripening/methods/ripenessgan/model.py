"""What a ripenessgan checkpoint holds."""

from typing import Any

from torch import nn

from ripeness.ripening.estimator import DayEstimator
from ripeness.ripening.methods.ripenessgan.generator import FieldGenerator, PaperGenerator
from ripeness.ripening.methods.ripenessgan.options import Architecture
from ripeness.ripening.options import Crop
from ripeness.seeing.network import Matte


class CropConfig(Architecture, Crop):
    own_matte: bool  # otherwise the shipped matte finds the fruit


class CropModel(nn.Module):
    """A crop's generator, its day estimator and, if it was trained with one, its own matte."""

    def __init__(self, config: CropConfig) -> None:
        super().__init__()
        self.config = config
        shape = len(config.stages), config.widths
        self.generator = (
            FieldGenerator(*shape, config.detail) if config.form == "field" else PaperGenerator(*shape)
        )
        self.estimator = DayEstimator()
        self.matte = Matte() if config.own_matte else None


def build(config: dict[str, Any]) -> CropModel:
    return CropModel(CropConfig.model_validate(config))
