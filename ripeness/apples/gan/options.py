"""The damage generator's options. No torch here: pages and --help read them."""

from pydantic import Field

from ripeness.apples.options import FINDER_USE
from ripeness.training.options import Options


class DamageOptions(Options):
    widths: list[int] = Field(default=[24, 48, 96], min_length=3, max_length=5, description="U-Net channels")
    likeness: float = Field(default=6, ge=0, description="Weight of matching the real lesion, blurred")
    finder: str = Field(default="apple-finder", description=FINDER_USE)


PRESETS = {"default": DamageOptions(batch_size=12, learning_rate=1e-3, final_rate=0.2, ema_decay=0.99)}
