"""Why a run failed, in plain words."""

import shutil
from pathlib import Path

from ripeness.errors import InputError

DISK_FULL = "The disk is full. Free some space, then resume."
NO_MEMORY = "It ran out of memory. Close other programs, or resume with a smaller batch size."
KILLED = "Its process was killed, or the computer was turned off. Resume to go on from the last save."


class TrainingError(InputError):
    """A run that failed for a known cause, and can be resumed."""


class Diverged(TrainingError):
    def __init__(self) -> None:
        super().__init__(
            "Training diverged: a loss became NaN or infinite. "
            "Resume to go on from the last good save, at half the learning rate."
        )


class Stopped(KeyboardInterrupt):
    """A run that was asked to stop, and has saved."""


def known_cause(error: BaseException) -> str | None:
    if isinstance(error, InputError):
        return str(error)
    # torch and safetensors report these as text, in exceptions of their own.
    text = str(error).lower()
    if any(sign in text for sign in ("no space left", "not enough space", "quota exceeded")):
        return DISK_FULL
    if isinstance(error, MemoryError) or "out of memory" in text or "allocate memory" in text:
        return NO_MEMORY
    return None


def sudden_death(folder: Path, memory_free: float) -> str:
    """The likeliest reason why a process died without reporting a cause."""
    if shutil.disk_usage(folder).free < 1_000_000:
        return DISK_FULL
    return NO_MEMORY if memory_free < 0.05 else KILLED
