"""The one weights format: a folder with model.safetensors, config.json and a model card."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, ValidationError

from ripeness import paths
from ripeness.errors import InputError
from ripeness.files import atomic, write_text

if TYPE_CHECKING:
    from torch import Tensor, nn

FORMAT_VERSION = 1


class Config(BaseModel):
    """What config.json holds."""

    format_version: int = FORMAT_VERSION
    task: str
    model: dict[str, Any]  # all that the task needs to build the network again
    training: list[dict[str, Any]] = []  # the runs that made these weights, oldest first


def find(name: str | Path) -> Path:
    """The checkpoint that a shipped name, a checkpoint folder, a run folder or a run's name stands for."""
    places = [Path(name), paths.runs_folder() / name]
    if isinstance(name, str) and name == Path(name).name:
        places.insert(0, paths.CHECKPOINTS / name)
    for place in places:
        for folder in (place, place / "checkpoint"):
            if (folder / "config.json").is_file():
                return folder
    shipped = ", ".join(sorted(config.parent.name for config in paths.CHECKPOINTS.glob("*/config.json")))
    raise InputError(f"No weights at '{name}'. Give a checkpoint or run folder, or one of: {shipped}.")


def available(task: str) -> dict[str, Path]:
    """A task's checkpoints by label: the shipped ones, then the user's runs."""
    folders = {folder.name: folder for folder in sorted(paths.CHECKPOINTS.glob("*/"))}
    folders |= {f"{f.parent.name} (run)": f for f in sorted(paths.runs_folder().glob("*/checkpoint"))}
    for folder in sorted(paths.runs_folder().glob("*/parts/*/checkpoint")):
        folders[f"{folder.parents[2].name}/{folder.parent.name} (run)"] = folder
    found = {}
    for label, folder in folders.items():
        try:
            read_config(folder, task)
        except InputError:
            continue
        found[label] = folder
    return found


def read_config(folder: Path, task: str | None = None) -> Config:
    try:
        config = Config.model_validate_json((folder / "config.json").read_bytes())
    except (OSError, ValidationError):
        raise InputError(f"{folder} has no readable Ripeness Lab config.json.") from None
    if config.format_version > FORMAT_VERSION:
        raise InputError(f"{folder} has format {config.format_version}: upgrade Ripeness Lab to open it.")
    if task and config.task != task:
        raise InputError(f"{folder} holds '{config.task}' weights, but '{task}' weights are needed.")
    return config


def load(name: str | Path, task: str | None = None) -> tuple[Config, dict[str, Tensor]]:
    from safetensors import SafetensorError
    from safetensors.torch import load_file

    folder = find(name)
    config = read_config(folder, task)
    try:
        return config, load_file(folder / "model.safetensors")
    except (OSError, SafetensorError) as error:
        raise InputError(f"The weights in {folder} cannot be read: {error}") from None


def save(folder: Path, config: Config, model: nn.Module, card: str) -> None:
    from safetensors.torch import save_file

    # Half precision halves the file. Vectors stay whole: a batch norm's variance can overflow it.
    weights = {
        key: (value.half() if value.is_floating_point() and value.ndim > 1 else value).cpu().contiguous()
        for key, value in model.state_dict().items()
    }
    with atomic(folder / "model.safetensors") as partial:
        save_file(weights, partial)
    write_text(folder / "README.md", card)
    write_text(folder / "config.json", config.model_dump_json(indent=1) + "\n")
