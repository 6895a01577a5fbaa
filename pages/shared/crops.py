"""The crop picker of a tab that offers every method."""

from pathlib import Path

from pages.server import access
from ripeness.ripening.methods.registry import TASK_OF


def all_methods() -> dict[str, Path]:
    """A shipped crop stands for its other methods too. Any run stands for itself."""
    tasks = dict.fromkeys(TASK_OF.values())
    return {label: folder for task in tasks for label, folder in access.crops(task).items()}
