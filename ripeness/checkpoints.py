"""The one weights format: a folder with model.safetensors, config.json and a model card."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from pydantic import BaseModel, Field, ValidationError

from ripeness import paths
from ripeness.errors import InputError
from ripeness.files import atomic, write_text

if TYPE_CHECKING:
    from torch import Tensor, nn

FORMAT_VERSION = 2
ModelT = TypeVar("ModelT", bound="nn.Module")
Width = Annotated[int, Field(ge=1, le=2048)]  # a layer's channels, limited so that no config fills the memory


class Config(BaseModel):
    """What config.json holds."""

    format_version: int = FORMAT_VERSION
    task: str
    model: dict[str, Any]  # all that the task needs to build the network again
    training: list[dict[str, Any]] = []  # the runs that made these weights, oldest first
    comparison_of: str | None = None  # the shipped crop in whose comparison these weights are a row


def find(name: str | Path) -> Path:
    """The checkpoint for a shipped name, its own or its run's folder, a run's name or a Hub `user/model`."""
    places = [Path(name), paths.runs_folder() / name]
    if isinstance(name, str) and name == Path(name).name:
        places.insert(0, paths.CHECKPOINTS / name)
    for place in places:
        for folder in (place, place / "checkpoint"):
            if (folder / "config.json").is_file():
                return folder
    owner = re.fullmatch(r"(\w[\w.-]*)/\w[\w.-]*", name) if isinstance(name, str) else None
    # A mistyped path is not sent to the Hub.
    if (
        owner
        and owner[1] not in ("runs", "checkpoints")
        and not any(place.parent.exists() for place in places)
    ):
        return _from_hub(owner[0])
    shipped = ", ".join(sorted(config.parent.name for config in paths.CHECKPOINTS.glob("*/config.json")))
    raise InputError(f"No weights at '{name}'. Give a checkpoint or run folder, or one of: {shipped}.")


@cache
def _from_hub(repo: str) -> Path:
    from ripeness.hub import download

    return download(repo, read_config)


def anchored(name: str) -> str:
    """A name that `find` takes in any folder, for a run to keep. An empty one stays empty."""
    if not name:
        return name
    folder = find(name).resolve()
    return folder.name if folder.parent == paths.CHECKPOINTS else str(folder)


def name_of(checkpoint: Path) -> str:
    """A run's checkpoint goes by the run's name. The whole path would say too much about this computer."""
    folder = checkpoint.resolve()
    return folder.parent.name if folder.name == "checkpoint" else folder.name


def available(task: str) -> dict[str, Path]:
    """A task's checkpoints by label: the shipped ones, then the user's runs."""
    folders = {folder.name: folder for folder in sorted(paths.CHECKPOINTS.glob("*/"))}
    folders |= {f"{f.parent.name} (run)": f for f in sorted(paths.runs_folder().glob("*/checkpoint"))}
    for folder in sorted(paths.runs_folder().glob("*/parts/*/checkpoint")):
        folders[f"{folder.parents[2].name}/{folder.parent.name} (run)"] = folder
    found = {}
    for label, folder in folders.items():
        with suppress(InputError):
            read_config(folder, task)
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


def read_tensors(file: Path) -> dict[str, Tensor]:
    """A safetensors file. `load_file` would keep it mapped, and Windows could not replace or delete it."""
    import safetensors.torch

    return safetensors.torch.load(file.read_bytes())


def load(name: str | Path, task: str | None = None) -> tuple[Config, dict[str, Tensor]]:
    from safetensors import SafetensorError

    folder = find(name)
    config = read_config(folder, task)
    try:
        weights = read_tensors(folder / "model.safetensors")
    except (OSError, SafetensorError) as error:
        raise InputError(f"The weights in {folder} cannot be read: {error}") from None
    if not all(value.isfinite().all() for value in weights.values()):
        raise InputError(f"The weights in {folder} are damaged: some are not finite numbers.")
    return config, weights


def load_model(
    name: str | Path,
    task: str | None,
    build: Callable[[dict[str, Any]], ModelT],
    fits: str = "its config.json",
) -> ModelT:
    """The network that `build` makes from the checkpoint's `model` config, with the checkpoint's weights."""
    folder = find(name)
    config, weights = load(folder, task)
    try:
        with checking(folder):
            model = build(config.model)
        model.load_state_dict(weights)
    except InputError:
        raise
    except (RuntimeError, ValueError, LookupError):
        raise InputError(f"The weights in {folder} do not fit {fits}.") from None
    return model


@contextmanager
def checking(folder: Path) -> Iterator[None]:
    """Around the validation of a `model` config, so that a bad value is named in an InputError."""
    try:
        yield
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"]))
        raise InputError(f"{folder / 'config.json'} has a bad '{where}': {problem['msg']}.") from None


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
    write_config(folder, config)


def write_config(folder: Path, config: Config) -> None:
    write_text(folder / "config.json", config.model_dump_json(indent=1, exclude_none=True) + "\n")
