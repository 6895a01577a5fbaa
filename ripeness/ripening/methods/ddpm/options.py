from typing import Literal

from pydantic import BaseModel, Field

from ripeness.checkpoints import Width
from ripeness.ripening.methods.rival_options import PAPER_BRIGHTNESS, Light
from ripeness.ripening.options import StagedOptions


class DiffusionArchitecture(BaseModel):
    widths: list[Width] = Field(
        default=[32, 48, 64], min_length=2, max_length=5, description="U-Net channels, multiples of 8"
    )
    layers: int = Field(default=1, ge=1, le=20, description="ResNet blocks on each level")
    attention_levels: int = Field(default=1, ge=1, description="How many of the lowest levels attend")
    patch: Literal[1, 2, 3, 4] = Field(
        default=4,
        description="Side of the U-Net's pixel blocks. From 3 on, the photo gives the detail inside them",
    )
    prediction: Literal["epsilon", "v_prediction"] = Field(
        default="v_prediction", description="What the U-Net predicts"
    )
    schedule: Literal["linear", "squaredcos_cap_v2"] = Field(
        default="squaredcos_cap_v2", description="How noise grows over the 1,000 steps"
    )
    inference_steps: int = Field(default=20, ge=1, le=1000, description="Denoising steps from pure noise")
    strength: float = Field(default=1, gt=0, le=1, description="How far a photo is noised to translate it")
    guidance: float = Field(default=1.7, ge=1, le=10, description="Classifier-free guidance, from patch 3")

    @property
    def coarse(self) -> bool:
        """Whether it draws a coarse picture, and leaves the fine detail to the photo."""
        return self.patch > 2


class DiffusionOptions(DiffusionArchitecture, Light, StagedOptions):
    batch_size: int = Field(default=8, ge=1, description="Fruits a step, in each process")
    learning_rate: float = Field(default=2e-3, gt=0, description="Peak learning rate")
    clip_norm: float = Field(default=1.0, gt=0, description="Largest gradient norm")
    warmup_steps: int = Field(default=100, ge=0, description="Steps over which the rate rises to its peak")


PRESETS = {
    "default": DiffusionOptions(),
    "paper": DiffusionOptions(
        size=192,
        widths=[64, 128, 256, 512, 512],
        layers=2,
        attention_levels=3,
        patch=1,
        prediction="epsilon",
        schedule="linear",
        inference_steps=50,
        strength=0.7,
        learning_rate=1e-4,
        ema_decay=0.999,
        brightness=PAPER_BRIGHTNESS,
        casts=0,
    ),
}
