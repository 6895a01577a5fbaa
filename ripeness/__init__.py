"""Ripeness Lab. Names load on first use, so that `import ripeness` imports no large library."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

_EXPORTS = {
    "Age": "ripeness.ripening.ages",
    "FruitAge": "ripeness.ripening.ages",
    "GradeReport": "ripeness.apples.reports",
    "InputError": "ripeness.errors",
    "Inspector": "ripeness.apples.inspector",
    "Ripening": "ripeness.ripening.ripener",
    "age": "ripeness.ripening.ripener",
    "age_all": "ripeness.ripening.ripener",
    "augment": "ripeness.balance.balancing",
    "evaluate": "ripeness.evaluation.weights",
    "generate_apples": "ripeness.apples.gan.generate",
    "grade": "ripeness.apples.grading",
    "grade_all": "ripeness.apples.grading",
    "in_words": "ripeness.ripening.calendar",
    "open_photo": "ripeness.photos",
    "resume": "ripeness.training.loop",
    "ripen": "ripeness.ripening.ripener",
    "ripen_all": "ripeness.ripening.ripener",
    "train": "ripeness.training.loop",
}

if TYPE_CHECKING:  # the same names, as an editor sees them
    from ripeness.apples.gan.generate import generate_apples as generate_apples
    from ripeness.apples.grading import grade as grade
    from ripeness.apples.grading import grade_all as grade_all
    from ripeness.apples.inspector import Inspector as Inspector
    from ripeness.apples.reports import GradeReport as GradeReport
    from ripeness.balance.balancing import augment as augment
    from ripeness.errors import InputError as InputError
    from ripeness.evaluation.weights import evaluate as evaluate
    from ripeness.photos import open_photo as open_photo
    from ripeness.ripening.ages import Age as Age
    from ripeness.ripening.ages import FruitAge as FruitAge
    from ripeness.ripening.calendar import in_words as in_words
    from ripeness.ripening.ripener import Ripening as Ripening
    from ripeness.ripening.ripener import age as age
    from ripeness.ripening.ripener import age_all as age_all
    from ripeness.ripening.ripener import ripen as ripen
    from ripeness.ripening.ripener import ripen_all as ripen_all
    from ripeness.training.loop import resume as resume
    from ripeness.training.loop import train as train
else:
    __all__ = list(_EXPORTS)

    def __getattr__(name: str) -> object:
        if name not in _EXPORTS:
            raise AttributeError(f"module 'ripeness' has no attribute {name!r}")
        return getattr(import_module(_EXPORTS[name]), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
