"""The options that RipenessGAN's rivals share. No torch here."""

from pydantic import BaseModel, Field


class Brightness(BaseModel):
    brightness: float = Field(
        default=0, ge=0, lt=1, description="A rival's photos are made up to this share lighter or darker"
    )


class Light(Brightness):
    casts: float = Field(default=0.25, ge=0, le=1, description="Share of fruits shown in another light")


PAPER_BRIGHTNESS = 0.2  # the paper varies brightness and does not say how much
