"""The ways to ripen a fruit, and where each one's weights are. No torch until weights are loaded."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from ripeness import checkpoints, paths
from ripeness.errors import InputError

if TYPE_CHECKING:
    from ripeness.ripening.methods.staged import StagedModel
    from ripeness.ripening.methods.tint import Tint
    from ripeness.ripening.model import CropModel

Model: TypeAlias = "CropModel | StagedModel | Tint"
METHODS = {
    "ripenessgan": "RipenessGAN",
    "paper": "Paper's RipenessGAN",
    "cyclegan": "CycleGAN",
    "ddpm": "DDPM",
    "tint": "Tint, no network",
}
TASK_OF = {"ripenessgan": "ripenessgan", "paper": "ripenessgan", "cyclegan": "cyclegan", "ddpm": "ddpm"}
STEPPING = ("cyclegan", "ddpm")  # for these a day means its stage
Listing = Callable[[str], dict[str, Path]]  # a task's checkpoints by label


def method_of(folder: Path) -> str:
    config = checkpoints.read_config(folder)
    if config.task not in TASK_OF:
        raise InputError(f"{folder} holds '{config.task}' weights, which do not ripen fruit.")
    return "paper" if config.model.get("form") == "paper" else config.task


def weights_for(crop: str | Path, method: str | None, listing: Listing = checkpoints.available) -> Path:
    """The crop's own checkpoint, or the nearest one of that method with the same crop name and stages."""
    folder = checkpoints.find(crop)
    own = method_of(folder)
    if method and method not in METHODS:
        raise InputError(f"There is no method '{method}'. Choose from: {', '.join(METHODS)}.")
    if method in (None, "tint", own, TASK_OF[own]):
        return folder
    assert method is not None
    wanted = checkpoints.read_config(folder).model
    siblings = list(folder.resolve().parents[1].glob(f"{method}/checkpoint"))  # rows of one comparison
    # Shipped goes with shipped, and a user's run with the newest of their own.
    listed = sorted(
        listing(TASK_OF[method]).values(),
        key=lambda other: (
            (other.parent == paths.CHECKPOINTS) != (folder.parent == paths.CHECKPOINTS),
            -(other / "config.json").stat().st_mtime,
        ),
    )
    for other in (*siblings * (folder.resolve().parents[1].name == "parts"), *listed):
        model = checkpoints.read_config(other).model
        if method_of(other) == method and all(model[key] == wanted[key] for key in ("crop", "stages")):
            return other
    preset = " --preset paper-compact" * (method == "paper")
    raise InputError(
        f"There are no {METHODS[method]} weights for {wanted['crop']}. "
        f"Train them with: ripeness train {TASK_OF[method]}{preset} --data FOLDER"
    )


def load_method(crop: str | Path, method: str | None = None) -> Model:
    """Without a method, whichever one the weights at `crop` belong to."""
    folder = weights_for(crop, method)
    model = _load(folder.resolve(), (folder / "config.json").stat().st_mtime_ns)
    if method == "tint":
        from ripeness.ripening.methods.tint import Tint

        return Tint(model.config, model.estimator)
    return model


@lru_cache(maxsize=12)
def _load(folder: Path, _saved_at: int) -> CropModel | StagedModel:
    """Cached by save time too: a run's checkpoint changes while it trains."""
    import torch

    config, weights = checkpoints.load(folder)
    model: CropModel | StagedModel
    if config.task == "cyclegan":
        from ripeness.ripening.methods.cyclegan.model import CycleConfig, CycleGAN

        model = CycleGAN(CycleConfig.model_validate(config.model))
    elif config.task == "ddpm":
        from ripeness.ripening.methods.ddpm.model import DDPM, DiffusionConfig

        model = DDPM(DiffusionConfig.model_validate(config.model))
    else:
        from ripeness.ripening.model import CropConfig, CropModel

        model = CropModel(CropConfig.model_validate(config.model))
    model.load_state_dict(weights)
    return model.eval().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
