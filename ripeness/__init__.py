"""Ripeness Lab. Names load on first use, so that `import ripeness` does not import torch."""

from importlib import import_module
from typing import Any

_EXPORTS = {
    "InputError": "ripeness.errors",
    "Inspector": "ripeness.apples.inspector",
    "Ripening": "ripeness.ripening.ripener",
    "age": "ripeness.ripening.ripener",
    "age_all": "ripeness.ripening.ripener",
    "ripen_all": "ripeness.ripening.ripener",
    "augment": "ripeness.balance.balancing",
    "generate_apples": "ripeness.apples.gan.generate",
    "grade": "ripeness.apples.grading",
    "grade_all": "ripeness.apples.grading",
    "open_photo": "ripeness.photos",
    "ripen": "ripeness.ripening.ripener",
    "resume": "ripeness.training.loop",
    "train": "ripeness.training.loop",
}
__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module 'ripeness' has no attribute {name!r}")
    return getattr(import_module(_EXPORTS[name]), name)
