"""The ways to ripen a fruit, and where each one's weights are. No torch until weights are loaded.

A new method is an entry in METHODS and a folder named after its task. The folder holds the loader and
the trainer that the entry names, and `options.py` with the task's `PRESETS`.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, TypeAlias

from ripeness import checkpoints, paths
from ripeness.errors import InputError
from ripeness.ripening.options import Crop

if TYPE_CHECKING:
    from ripeness.ripening.methods.ripenessgan.model import CropModel
    from ripeness.ripening.methods.staged import StagedModel
    from ripeness.ripening.methods.tint import Tint

Model: TypeAlias = "CropModel | StagedModel | Tint"
Listing = Callable[[str], dict[str, Path]]  # a task's checkpoints by label


@dataclass(frozen=True)
class Method:
    """One way to ripen fruit: all that the pages, commands and studies need to know about it."""

    label: str
    colour: str  # in every chart
    loader: str  # "module:function" in this folder. It takes the checkpoint's `model` config
    task: str | None = None  # trains its weights. With none, the loader takes the crop's own model
    trainer: str = ""  # "module:Class" of the task. Empty if another entry gives it
    summary: str = ""  # of the task, in the list of what can be trained
    preset: str = "default"  # of the task, in a comparison
    form: str | None = None  # the `form` in its checkpoints, if it shares another entry's task
    steps: bool = False  # it knows stages and not days, so a day means its stage
    keeps_own_stage: bool = False  # it leaves a fruit of the wanted stage as it is
    slow: bool = False  # seconds an image, so pages and studies ask it for few
    visitor_images: int = 5000  # the most that a server's visitor may generate at once


METHODS = {
    "ripenessgan": Method(
        "RipenessGAN",
        "#16a34a",
        "ripenessgan.model:build",
        task="ripenessgan",
        trainer="ripenessgan.task:RipenessGANTask",
        summary="A growth-day slider for one crop, with its day estimator",
        preset="fine",
    ),
    "paper": Method(
        "Paper's RipenessGAN",
        "#56b4e9",
        "ripenessgan.model:build",
        task="ripenessgan",
        preset="paper-compact",
        form="paper",
        visitor_images=500,
    ),
    "cyclegan": Method(
        "CycleGAN",
        "#e69f00",
        "cyclegan.model:build",
        task="cyclegan",
        trainer="cyclegan.task:CycleTask",
        summary="A CycleGAN between a crop's first stage and each later one",
        steps=True,
        keeps_own_stage=True,
        visitor_images=500,
    ),
    "ddpm": Method(
        "DDPM",
        "#cc79a7",
        "ddpm.model:build",
        task="ddpm",
        trainer="ddpm.task:DiffusionTask",
        summary="A diffusion model of a crop's stages",
        steps=True,
        slow=True,
        visitor_images=40,
    ),
    "tint": Method("Tint, no network", "#8b7355", "tint:Tint"),
}
TASK_OF = {name: method.task for name, method in METHODS.items() if method.task}


def method_of(folder: Path) -> str:
    config = checkpoints.read_config(folder)
    if config.task not in TASK_OF.values():
        raise InputError(f"{folder} holds '{config.task}' weights, which do not ripen fruit.")
    wanted = config.task, config.model.get("form")
    return next((name for name, each in METHODS.items() if (each.task, each.form) == wanted), config.task)


def crop_of(folder: Path) -> Crop:
    """The crop that a checkpoint ripens, read without its weights."""
    with checkpoints.checking(folder):
        return Crop.model_validate(checkpoints.read_config(folder).model)


def comparison_weights(folder: Path) -> Path:
    """A shipped crop's row in its comparison, which had the same budget as the others. Else the folder."""
    if folder.parent == paths.CHECKPOINTS:
        for other in sorted(paths.CHECKPOINTS.glob("*/config.json")):
            compared = checkpoints.read_config(other.parent).comparison_of == folder.name
            if compared and method_of(other.parent) == method_of(folder):
                return other.parent
    return folder


def check_method(method: str | None) -> None:
    if method and method not in METHODS:
        raise InputError(f"There is no method '{method}'. Choose from: {', '.join(METHODS)}.")


def weights_for(crop: str | Path, method: str | None, listing: Listing = checkpoints.available) -> Path:
    """The crop's own checkpoint, or the nearest one of that method with the same crop name and stages."""
    folder = checkpoints.find(crop)
    own = method_of(folder)
    check_method(method)
    if method not in TASK_OF or method in (own, TASK_OF[own]):
        return folder
    config, entry = checkpoints.read_config(folder), METHODS[method]
    study = folder.resolve().parents[1]
    siblings = study.glob(f"{method}/checkpoint") if study.name == "parts" else []  # rows of one comparison
    # Shipped goes with shipped, a comparison's row with its own, and a user's run with their newest.
    listed = sorted(
        listing(TASK_OF[method]).values(),
        key=lambda other: (
            (other.parent == paths.CHECKPOINTS) != (folder.parent == paths.CHECKPOINTS),
            checkpoints.read_config(other).comparison_of != config.comparison_of,
            -(other / "config.json").stat().st_mtime,
        ),
    )
    wanted = crop_of(folder)
    for other in (*siblings, *listed):
        model = checkpoints.read_config(other).model
        same_crop = (model.get("crop"), model.get("stages")) == (wanted.crop, wanted.stages)
        if same_crop and method_of(other) == method:
            return other
    preset = f" --preset {entry.preset}" if entry.form else ""
    said = f"There are no {entry.label} weights for {wanted.crop}."
    raise InputError(
        f"{said} Train them with: ripeness train {entry.task}{preset} --data FOLDER",
        f"{said} They can be made on the Train tab.",
    )


def load_method(crop: str | Path, method: str | None = None) -> Model:
    """Without a method, whichever one the weights at `crop` belong to."""
    folder = weights_for(crop, method)
    model = _load(folder.resolve(), (folder / "config.json").stat().st_mtime_ns)
    return _loader(method)(model) if method and method not in TASK_OF else model


def _loader(method: str) -> Callable[[Any], Any]:
    return resolve_name(f"{__package__}.{METHODS[method].loader}")


@lru_cache(maxsize=12)
def _load(folder: Path, _saved_at: int) -> Model:
    """Cached by save time too: a run's checkpoint changes while it trains."""
    import torch

    model = checkpoints.load_model(folder, None, _loader(method_of(folder)))
    return model.eval().to(memory_format=torch.channels_last)
