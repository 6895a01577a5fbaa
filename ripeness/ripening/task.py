"""What every task that ripens fruit shares: the cut-out photos, their colour range and the sample grid."""

import logging
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from ripeness.data.staged import Item, read_staged
from ripeness.days import FILMSTRIP, LAST_DAY
from ripeness.errors import InputError
from ripeness.nn.colour import colour_distance, lab, mean_colour, percentiles_by_day
from ripeness.nn.grids import grid
from ripeness.ripening.calendar_fit import fit_calendar
from ripeness.ripening.cutouts import cut_sample
from ripeness.ripening.dataset import FruitDataset, limited
from ripeness.ripening.layers import on_backdrop
from ripeness.ripening.options import StagedOptions
from ripeness.seeing.light import usual_white
from ripeness.training.task import Setup, Task

log = logging.getLogger(__name__)
OptionsT = TypeVar("OptionsT", bound=StagedOptions)
MOST_VALIDATION = 700


class StagedTask(Task[OptionsT]):
    """The base of every task that learns to ripen fruit from stage folders."""

    def __init__(self, options: OptionsT, setup: Setup) -> None:
        super().__init__(options, setup)
        self.staged = read_staged(setup.data, setup.stages, setup.labelling)
        sample = cut_sample(self.staged.train, min(96, options.max_photos))
        self.white = usual_white([each.light for each in sample])
        self.train = self._dataset("train", limited(self.staged.train, options.max_photos))
        held_out = limited(self.staged.val, min(options.max_photos, MOST_VALIDATION))
        self.val = self._dataset("val", held_out)
        self.val_photos = [held_out[row].path for row in self.val.rows]
        self.readings: dict[Path, float] = {}  # their estimated days, at the last validation
        for number, stage in enumerate(self.staged.stages):
            if number not in self.train.stages:
                raise InputError(f"No fruit could be cut out of the photos of '{stage}'.")
        colours = lab(torch.from_numpy(self.train.colours)).double().numpy()
        features = [each.fruit.features for each in sample if each.fruit.features is not None]
        self.crop: dict[str, Any] = {
            "crop": self.staged.name,
            "stages": self.staged.stages,
            "real_range": percentiles_by_day(colours, self.train.days).round(1).tolist(),
            "white": self.white,
            "prototype": np.mean(features, 0, float).round(2).tolist() if features else None,
        }

    def _dataset(self, split: str, items: list[Item]) -> FruitDataset:
        file = self.setup.cache / f"{split}-cutouts-{len(items)}"
        return FruitDataset(items, len(self.staged.stages), self.options.size, self.white, file)

    def scores(self, model: Any, ripened: int) -> dict[str, float]:
        """The day error on all validation fruit, and the colour error on about `ripened` of them."""
        device, misses = self.setup.device, []
        errors: list[Tensor] = []
        rng = np.random.default_rng(0)
        for sources in np.array_split(rng.permutation(len(self.val)), len(self.val) // 16 + 1):
            fruits, days = self.val.batch(sources, device)
            own = model.estimator(fruits).clamp(0, LAST_DAY)
            self.readings.update(zip((self.val_photos[i] for i in sources), own.tolist(), strict=True))
            misses.append((own - days).abs())
            if 16 * len(errors) < ripened:
                real, day = self.val.batch(self.val.partners(rng, sources)[0], device)
                made = mean_colour(model.generator(fruits, own, day[:, None])[:, 0], fruits[:, 3:])
                errors.append(colour_distance(made, mean_colour(real[:, :3], real[:, 3:])))
        return {"colour_error": float(torch.cat(errors).mean()), "day_error": float(torch.cat(misses).mean())}

    def samples(self, model: Any) -> Image.Image:
        """Rows of validation fruit: the photo, then the filmstrip's days."""
        picks = np.argsort(self.val.days)[(np.array([0.03, 0.15, 0.5, 0.9]) * len(self.val)).astype(int)]
        fruits, _ = self.val.batch(picks, self.setup.device)
        days = fruits.new_tensor(FILMSTRIP).expand(len(fruits), -1)
        made = model.generator(fruits, model.estimator(fruits).clamp(0, LAST_DAY), days)
        return grid(
            list((on_backdrop(torch.cat([fruits[:, None, :3], made], 1), fruits[:, None, 3:]) + 1) / 2)
        )

    def describe(self, model: Any) -> dict[str, Any]:
        calendar = fit_calendar(self.staged, self.readings)
        if calendar:
            log.info(f"Calendar fitted. {calendar.summary()}")
        return model.config.model_copy(update={"calendar": calendar}).model_dump()
