"""The crops and data sets that several tabs offer."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import gradio as gr

from pages.server import access
from ripeness.data import archives
from ripeness.errors import InputError
from ripeness.ripening.methods.registry import TASK_OF


def all_crops() -> dict[str, Path]:
    """A shipped crop stands for its other methods too. Any run stands for itself."""
    tasks = dict.fromkeys(TASK_OF.values())
    return {label: folder for task in tasks for label, folder in access.crops(task).items()}


def refreshed(offered: Collection[str], chosen: str | None, default: str | None) -> Any:
    """A dropdown's present list. A choice that has gone, such as a deleted run, gives way to `default`."""
    return gr.update(choices=list(offered)) | ({} if chosen in offered else {"value": default})


def folder_of(choice: str | None) -> Path:
    """The folder that a data set's name, or a typed path, stands for."""
    if not choice or not choice.strip():
        raise InputError("Choose a data set first.")
    # Windows' "Copy as path" adds quotes.
    folder = archives.list_datasets().get(choice) or Path(choice.strip().strip('"')).expanduser()
    if not folder.is_dir():
        raise InputError(f"There is no folder at {folder} on the computer that runs this app.")
    return folder.resolve()


def offer_datasets(chosen: Path | None = None) -> Any:
    """The owner's list of data sets as it is now, for a dropdown."""
    return gr.update(choices=list(archives.list_datasets()), value=chosen.name if chosen else None)
