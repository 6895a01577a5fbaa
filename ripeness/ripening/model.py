"""What a ripenessgan checkpoint holds."""

from pathlib import Path

from torch import nn

from ripeness import checkpoints
from ripeness.ripening.estimator import DayEstimator
from ripeness.ripening.methods.ripenessgan.generator import FieldGenerator, PaperGenerator
from ripeness.ripening.methods.ripenessgan.options import Architecture, Sized
from ripeness.seeing.network import Matte


class Crop(Sized):
    """What every method's checkpoint knows about its fruit."""

    crop: str
    stages: list[str]
    real_range: list[list[list[float]]]  # by day: the real fruits' 10th, 50th and 90th percentile of L*a*b*


class CropConfig(Architecture, Crop):
    own_matte: bool  # otherwise the shipped matte finds the fruit


class CropModel(nn.Module):
    def __init__(self, config: CropConfig) -> None:
        super().__init__()
        self.config = config
        shape = len(config.stages), config.widths
        self.generator = (
            FieldGenerator(*shape, config.detail) if config.form == "field" else PaperGenerator(*shape)
        )
        self.estimator = DayEstimator()
        self.matte = Matte() if config.own_matte else None


def load_crop(name: str | Path) -> CropModel:
    config, weights = checkpoints.load(name, "ripenessgan")
    model = CropModel(CropConfig.model_validate(config.model))
    model.load_state_dict(weights)
    return model
