from typing import Literal

from pydantic import BaseModel, Field

from ripeness.checkpoints import Width
from ripeness.ripening.options import Crop, StagedOptions


class Architecture(BaseModel):
    """The options that a checkpoint needs to build its networks again."""

    form: Literal["field", "paper"] = Field(
        default="field", description="field: predict a change to the photo. paper: redraw the photo"
    )
    widths: list[Width] = Field(
        default=[16, 32, 48, 64], min_length=3, max_length=5, description="U-Net channels"
    )
    detail: int = Field(
        default=0,
        ge=0,
        le=256,
        description="Channels of a deeper branch for scars and wrinkles. 0: none, or the start checkpoint's",
    )


class CropConfig(Architecture, Crop):
    @property
    def any_size(self) -> bool:
        return self.form == "field" and self.size >= 128


class RipenessGANOptions(Architecture, StagedOptions):
    retired = ("matte_share", "steady_estimator")
    batch_size: int = Field(default=8, ge=1, description="Fruits a step, in each process")
    critic: Literal["pixels", "features"] = Field(
        default="pixels", description="What the discriminator judges. features downloads ResNet-18 (47 MB)"
    )
    critic_widths: list[int] = Field(
        default=[24, 48, 96], min_length=2, description="Channels of the pixel critic"
    )
    adversarial: float = Field(default=0.1, ge=0, description="Weight of the hinge loss")
    temporal: float = Field(default=0.2, ge=0, description="Weight of the Gaussian temporal loss")
    colour: float = Field(default=1.0, ge=0, description="Weight of the colour that the day should have")
    palette: float = Field(default=1.0, ge=0, description="Weight of using only colours that real fruit has")
    marks: float = Field(default=0, ge=0, description="Weight of scars and stems keeping their colour")
    pace: float = Field(default=1.0, ge=0, description="Weight of the limit on one day's change")
    structure: float = Field(default=1.0, ge=0, description="Weight of keeping the fruit's shading and marks")
    cycle: float = Field(default=1.0, ge=0, description="Weight of ripening a made fruit back into its photo")
    unripe_first: float = Field(default=3, gt=0, description="How much oftener first-stage fruit is ripened")
    casts: float = Field(default=0.25, ge=0, le=1, description="Share of fruits shown in another light")
    shift: int = Field(default=0, ge=0, description="Most pixels that a made fruit moves before it is judged")
    estimator_batch: int = Field(
        default=16, ge=0, description="Fruits a step for the day estimator; 0 freezes it"
    )
    generator: bool = Field(default=True, description="Train the generator. false trains the estimator alone")


_PAPER = RipenessGANOptions(
    form="paper",
    size=192,
    widths=[64, 128, 256, 512, 512],
    critic_widths=[64, 128, 256, 512, 512],
    learning_rate=2e-4,
    adversarial=1,
    temporal=1,
    colour=0,
    palette=0,
    pace=0,
    structure=0,
    cycle=0,
    casts=0,
)
PRESETS = {
    "default": RipenessGANOptions(),
    "fine": RipenessGANOptions(
        size=192,
        detail=32,
        critic="features",
        batch_size=2,
        learning_rate=1.5e-3,
        adversarial=4,
        colour=2,
        marks=3,
        unripe_first=6,
        casts=0.2,
        ema_decay=0.998,
    ),
    "paper": _PAPER,
    "paper-compact": _PAPER.model_copy(
        update={
            "size": 96,
            "widths": [24, 48, 96, 128, 128],
            "critic_widths": [24, 48, 96, 192],
            "learning_rate": 4e-4,
            "estimator_batch": 4,
        }
    ),
}
