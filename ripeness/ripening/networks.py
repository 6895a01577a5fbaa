"""A method's day estimator and generator, over arrays. The default ones run in ONNX Runtime."""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import onnxruntime

from ripeness import checkpoints, paths
from ripeness.nn.runtime import cached_session
from ripeness.ripening.methods.registry import Model, check_method, load_method, method_of, weights_for
from ripeness.ripening.methods.ripenessgan.options import CropConfig
from ripeness.ripening.options import Crop
from ripeness.ripening.turning import Plan

_FILES = "detail", "export", "field", "fronts", "model", "reader", "unet"
_CODE = [
    *(f"ripening/methods/ripenessgan/{name}" for name in _FILES),
    *(
        "ripening/estimator",
        "ripening/layers",
        "ripening/turning",
        "nn/colour",
        "nn/mobilenet",
        "seeing/network",
    ),
]


class Networks(Protocol):
    """Fruits are N x 4 x S x S, colours in 0..1 and opacity."""

    config: Crop
    steps: bool  # it knows stages and not days
    plans: bool  # it has `plan`, and not `generate`
    threads: bool  # several fruits may be worked on at once

    def estimate(self, fruits: np.ndarray) -> np.ndarray:
        """Each one's growth day, not yet kept within 0 to 56."""

    def generate(self, fruits: np.ndarray, own: np.ndarray, days: np.ndarray) -> np.ndarray:
        """N x D x 3 x S x S colours, from each one's own day (N) to its wanted days (N x D)."""

    def plan(self, fruit: np.ndarray, own: np.ndarray, noise: np.ndarray) -> Plan[np.ndarray]:
        """For one fruit."""


def load_networks(crop: str | Path, method: str | None = None) -> Networks:
    """Without a method, whichever one the weights at `crop` belong to."""
    folder = weights_for(crop, method)
    if method_of(folder) == "ripenessgan" and method in (None, "ripenessgan"):
        return _exported(folder.resolve(), (folder / "config.json").stat().st_mtime_ns)
    return TorchNetworks(load_method(crop, method))


def check_request(crop: str | Path | None, method: str | None = None) -> None:
    """Refuse a bad name or bad weights at once, before any photo is read."""
    check_method(method)
    if crop:
        load_networks(crop, method)


class ExportedNetworks:
    """RipenessGAN's default form. Torch is imported once, to export it from the definition that trains."""

    steps, threads = False, True

    def __init__(self, folder: Path) -> None:
        with checkpoints.checking(folder):
            config = CropConfig.model_validate(checkpoints.read_config(folder).model)
        self.config: Crop = config
        self.plans = config.form == "fronts"
        code = [paths.PACKAGE / f"{module}.py" for module in _CODE]
        sources = [folder / "model.safetensors", folder / "config.json", *code]

        def session(side: int | None) -> onnxruntime.InferenceSession:
            def export() -> bytes:
                from ripeness.ripening.methods.ripenessgan.export import to_onnx

                return to_onnx(folder, side)

            return cached_session(export, sources, f"side {side}")

        sides = [self.config.size, self.config.size // 2][: 1 + self.config.any_size]
        self._estimator, self._generators = session(None), {side: session(side) for side in sides}

    def estimate(self, fruits: np.ndarray) -> np.ndarray:
        return np.concatenate([self._estimator.run(None, {"fruit": fruit})[0] for fruit in fruits[:, None]])

    def generate(self, fruits: np.ndarray, own: np.ndarray, days: np.ndarray) -> np.ndarray:
        made = [
            self._generators[fruits.shape[-1]].run(None, {"fruit": fruit, "own": day, "days": wanted})[0]
            for fruit, day, wanted in zip(fruits[:, None], own[:, None], days[:, None], strict=True)
        ]
        return made[0] if len(made) == 1 else np.concatenate(made)

    def plan(self, fruit: np.ndarray, own: np.ndarray, noise: np.ndarray) -> Plan[np.ndarray]:
        return Plan(
            *self._generators[fruit.shape[-1]].run(None, {"fruit": fruit, "own": own, "noise": noise})
        )


class TorchNetworks:
    """Any method's model, on whichever device it is."""

    threads = False  # torch shares out each pass itself

    def __init__(self, model: Model) -> None:
        from ripeness.ripening.methods.staged import StagedModel

        self.model, self.steps = model, isinstance(model, StagedModel)
        self.config: Crop = model.config
        self.plans = hasattr(model.generator, "plan")

    def estimate(self, fruits: np.ndarray) -> np.ndarray:
        return self._run(self.model.estimator, fruits)[0]

    def generate(self, fruits: np.ndarray, own: np.ndarray, days: np.ndarray) -> np.ndarray:
        return self._run(self.model.generator, fruits, own, days)[0]

    def plan(self, fruit: np.ndarray, own: np.ndarray, noise: np.ndarray) -> Plan[np.ndarray]:
        return Plan(*self._run(self.model.generator.plan, fruit, own, noise))  # type: ignore[union-attr]

    def _run(self, network: Any, *arrays: np.ndarray) -> list[np.ndarray]:
        import torch

        device = next(self.model.buffers()).device
        with torch.inference_mode():
            made = network(*(torch.from_numpy(array).to(device) for array in arrays))
            return [each.float().cpu().numpy() for each in (made if isinstance(made, tuple) else [made])]


@lru_cache(maxsize=6)
def _exported(folder: Path, _saved_at: int) -> ExportedNetworks:
    """Cached by save time too: a run's checkpoint changes while it trains."""
    return ExportedNetworks(folder)
