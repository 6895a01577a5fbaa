"""What every method's options and checkpoints share. No torch here: pages and --help read them."""

from typing import Annotated, TypeVar

from pydantic import BaseModel, Field, FiniteFloat

from ripeness.days import LAST_DAY
from ripeness.ripening.calendar import Calendar
from ripeness.training.options import Options

T = TypeVar("T")
Triple = Annotated[list[T], Field(min_length=3, max_length=3)]


class Sized(BaseModel):
    size: int = Field(
        default=96, ge=32, le=512, multiple_of=32, description="Side of a fruit's crop, in pixels"
    )


class StagedOptions(Sized, Options):
    max_photos: int = Field(
        default=6000, ge=8, description="Training photos used, drawn evenly from the stages"
    )


class Crop(Sized):
    """What every method's checkpoint knows about its fruit."""

    crop: str
    stages: list[str] = Field(min_length=2)
    # For each day, the real fruits' 10th, 50th and 90th percentile of L*a*b*.
    real_range: list[Triple[Triple[float]]] = Field(min_length=LAST_DAY + 1, max_length=LAST_DAY + 1)
    # How white looked in its training photos, if they showed any. A photo is brought to that light.
    white: Triple[Annotated[float, Field(gt=0, le=1)]] | None = None
    # The mean of DINOv2's features over its training fruit, by which the crop is recognised.
    prototype: Annotated[list[FiniteFloat], Field(min_length=384, max_length=384)] | None = None
    calendar: Calendar | None = None  # if it was trained on dated series

    @property
    def any_size(self) -> bool:
        """Whether its generator also works on squares of half the size."""
        return False
