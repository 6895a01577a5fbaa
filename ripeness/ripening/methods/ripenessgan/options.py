from typing import Literal

from pydantic import BaseModel, Field, field_validator

from ripeness.checkpoints import Width, anchored
from ripeness.ripening.methods.ripenessgan.paper_options import PaperOptions
from ripeness.ripening.methods.rival_options import PAPER_BRIGHTNESS
from ripeness.ripening.options import Crop, StagedOptions


class Architecture(BaseModel):
    """The options that a checkpoint needs to build its networks again."""

    form: Literal["fronts", "field", "paper"] = Field(
        default="fronts",
        description="fronts: predict when each pixel turns. field: fade it all evenly. paper: redraw it",
    )
    widths: list[Width] = Field(
        default=[24, 32, 48, 64], min_length=3, max_length=5, description="U-Net channels"
    )
    detail: int = Field(default=0, ge=0, le=256, description="Channels of the field form's branch for scars")


class CropConfig(Architecture, Crop):
    @property
    def any_size(self) -> bool:
        return self.form == "field" and self.size >= 128


class RipenessGANOptions(Architecture, PaperOptions, StagedOptions):
    retired = ("matte_share", "steady_estimator", "pace", "structure", "cycle")
    batch_size: int = Field(default=4, ge=1, description="Fruits a step, in each process")
    learning_rate: float = Field(default=2e-3, gt=0, description="Peak learning rate")
    critic: Literal["pixels", "features"] = Field(
        default="features", description="What the discriminator judges. features downloads ResNet-18 (47 MB)"
    )
    critic_widths: list[int] = Field(
        default=[24, 48, 96], min_length=2, description="Channels of the pixel critic"
    )
    adversarial: float = Field(default=2.0, ge=0, description="Weight of the hinge loss")
    temporal: float = Field(default=0.2, ge=0, description="Weight of the Gaussian temporal loss")
    colour: float = Field(default=1.5, ge=0, description="Weight of the colour that the day should have")
    palette: float = Field(default=1.0, ge=0, description="Weight of real fruit's spread of colours")
    marks: float = Field(default=2.0, ge=0, description="Weight of what is no skin keeping its colour")
    unripe_first: float = Field(default=4, gt=0, description="How much oftener first-stage fruit is ripened")
    casts: float = Field(default=0.25, ge=0, le=1, description="Share of fruits shown in another light")
    shift: int = Field(default=8, ge=0, description="Most pixels that a made fruit moves before it is judged")
    estimator_batch: int = Field(
        default=8, ge=0, description="Fruits a step for the day estimator; 0 freezes it"
    )
    estimator: str = Field(default="", description="Weights whose day estimator to take. Empty: the start's")
    generator: bool = Field(default=True, description="Train the generator. false trains the estimator alone")

    _anchor = field_validator("estimator")(anchored)


_PAPER = RipenessGANOptions(
    form="paper",
    critic="pixels",
    size=192,
    widths=[64, 128, 256, 512, 512],
    critic_widths=[64, 128, 256, 512, 512],
    batch_size=8,
    learning_rate=2e-4,
    adversarial=1,
    temporal=1,
    colour=0,
    palette=0,
    marks=0,
    unripe_first=1,
    casts=0,
    shift=0,
    brightness=PAPER_BRIGHTNESS,
)
PRESETS = {
    "default": RipenessGANOptions(),
    "fine": RipenessGANOptions(size=192),
    "paper": _PAPER,
    "paper-compact": _PAPER.model_copy(
        update={
            "size": 96,
            "widths": [32, 48, 64, 96, 96],
            "critic": "features",
            "critic_widths": [24, 48, 96, 192],
            "learning_rate": 4e-4,
            "estimator_batch": 4,
            "batch_size": 3,
            "unripe_first": 3,
            "casts": 0.25,
            "shift": 8,
            "brightness": 0,
            "warm_start": 0.12,
            "no_checkerboard": True,
        }
    ),
}
