from pydantic import BaseModel, Field

from ripeness.ripening.methods.rival_options import PAPER_BRIGHTNESS, Light
from ripeness.ripening.options import StagedOptions


class CycleArchitecture(BaseModel):
    width: int = Field(default=16, ge=4, le=512, description="Channels of a generator's first layer")
    blocks: int = Field(default=4, ge=1, le=100, description="ResNet blocks in a generator")
    residual: bool = Field(default=True, description="Add the generator's output to the photo")


class CycleOptions(CycleArchitecture, Light, StagedOptions):
    batch_size: int = Field(default=1, ge=1, description="Pairs of fruits a step, in each process")
    learning_rate: float = Field(default=8e-4, gt=0, description="Peak learning rate")
    critic_width: int = Field(
        default=0, ge=0, description="Channels of a PatchGAN's first layer. 0: the feature critic (47 MB)"
    )
    adversarial: float = Field(default=1, ge=0, description="Weight of the least-squares adversarial loss")
    cycle: float = Field(default=10, ge=0, description="Weight of the way there and back")
    identity: float = Field(default=0, ge=0, description="Weight of keeping fruit of the target stage")
    warm_start: float = Field(
        default=0.15, ge=0, lt=1, description="Share of the budget spent as an autoencoder"
    )
    pool: int = Field(default=50, ge=1, description="Earlier fakes that the PatchGANs see again")


PRESETS = {
    "default": CycleOptions(),
    "paper": CycleOptions(
        size=192,
        width=64,
        blocks=9,
        warm_start=0,
        critic_width=64,
        residual=False,
        batch_size=8,
        learning_rate=2e-4,
        brightness=PAPER_BRIGHTNESS,
        casts=0,
    ),
}
