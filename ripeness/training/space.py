"""What a Hugging Face Space can and cannot do, read from the variables that it sets."""

import os

from ripeness import paths
from ripeness.errors import InputError

NO_TRAINING = (
    "Training cannot run on ZeroGPU, which lends a GPU only for the length of a request. "
    "Train on your own computer, or give this Space a CPU or a dedicated GPU in its settings."
)
NOT_KEPT = (
    "Runs and data sets on this Space are lost when it restarts or sleeps. Download your weights or push "
    "them to the Hub, or mount a storage bucket and set RIPENESS_HOME to a folder in it."
)


def is_space() -> bool:
    return os.environ.get("SYSTEM") == "spaces"


def is_zero_gpu() -> bool:
    return os.environ.get("SPACES_ZERO_GPU", "").lower() in ("1", "t", "true")


def require_training() -> None:
    if is_zero_gpu():
        raise InputError(NO_TRAINING)


def training_note() -> str:
    """What someone about to train here has to know, if anything."""
    if is_zero_gpu():
        return NO_TRAINING
    home = paths.home().resolve()
    mounted = "RIPENESS_HOME" in os.environ and any(map(os.path.ismount, [home, *home.parents][:-1]))
    return NOT_KEPT if is_space() and not mounted else ""
