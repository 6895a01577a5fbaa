"""The options that only the paper's form of RipenessGAN uses. No torch here."""

from pydantic import Field

from ripeness.ripening.methods.rival_options import Brightness


class PaperOptions(Brightness):
    warm_start: float = Field(
        default=0, ge=0, lt=1, description="Share of the budget in which the paper's form is an autoencoder"
    )
    no_checkerboard: bool = Field(
        default=False, description="Hold the paper's transposed convolutions to resizing and then convolving"
    )
