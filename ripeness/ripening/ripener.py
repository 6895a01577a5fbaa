"""Ripen photos: what the page, the command and the Python API all call."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import groupby
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from ripeness.days import LAST_DAY, check_day, stage_of
from ripeness.errors import InputError
from ripeness.photos import Photo, open_photo
from ripeness.ripening.canvas import changes_between, paint
from ripeness.ripening.methods.registry import Model, load_method
from ripeness.ripening.methods.staged import StagedModel
from ripeness.seeing.finder import find_fruit
from ripeness.seeing.fruit import to_square
from ripeness.seeing.network import Matte, load_matte

WORKING_SIDE = 1000  # fruit is found and read at this size, and painted at any
FRAME_PIXELS = 40_000_000  # frames are made in groups of about this many pixels


class NoFruitError(InputError):
    """The photo shows no fruit of the crop."""


@dataclass(frozen=True)
class Age:
    """A fruit's estimated growth day, and the stage that it falls in."""

    growth_day: float
    stage: str


def ripen(
    photo: Photo, crop: str | Path = "avocado", day: float = 42, method: str | None = None
) -> Image.Image:
    """The upright photo at its full size, with every fruit at that growth day."""
    return next(Ripening(photo, crop, method).frames([day]))


def age(photo: Photo, crop: str | Path = "avocado") -> Age:
    """The growth day and stage of the photo's fruit; of several, their median by area."""
    return Ripening(photo, crop).age


class Ripening:
    """One photo's fruit, found once and ready to be shown on any day."""

    def __init__(self, photo: Photo, crop: str | Path = "avocado", method: str | None = None) -> None:
        model, matte = load_networks(crop, method)
        self.source, self.working = photo, np.asarray(open_photo(photo, WORKING_SIDE))
        self.fruits = find_fruit(matte, self.working, model.config.real_range)
        if not self.fruits:
            name = "the photo" if isinstance(photo, Image.Image) else Path(photo).name
            raise NoFruitError(f"No {model.config.crop} was found in {name}.")
        self._cut_for(model)

    def by(self, model: Model) -> "Ripening":
        """The same fruit for another model, without finding it again."""
        other = copy(self)
        other._cut_for(model)
        return other

    def close_up(self, side: int) -> "Ripening":
        """The largest whole fruit alone, in a square part of the photo of at most `side` pixels."""
        fruit = max(self.fruits, key=lambda fruit: fruit.area * fruit.solidity**12)
        size = np.array(self.working.shape[1::-1])
        corners = np.reshape(fruit.window, (2, 2)) * size
        extent = np.minimum(np.ceil(1.1 * np.ptp(corners, axis=0).max()), size)
        low = (corners.mean(0) - extent / 2).clip(0, size - extent).round()
        other = copy(self)
        other.source = open_photo(Image.fromarray(self.working).crop((*low, *(low + extent))), side)
        other.working = np.asarray(other.source)
        window = tuple(((corners - low) / extent).clip(0, 1).ravel())
        other.fruits = [replace(fruit, window=window, band=fruit.band * size[0] / extent[0])]
        return other.by(self.model)

    def _cut_for(self, model: Model) -> None:
        self.model, self.config = model, model.config
        cuts = (fruit.outline(self.working).cut() for fruit in self.fruits)
        squares, self.places = zip(*(to_square(*cut, self.config.size) for cut in cuts), strict=True)
        self.squares = np.stack(squares)
        self.inputs = torch.from_numpy(self.squares).permute(0, 3, 1, 2).to(next(model.buffers()).device)
        vars(self).pop("own_days", None)

    @cached_property
    @torch.inference_mode()
    def own_days(self) -> Tensor:
        """Each fruit's estimated growth day, largest fruit first."""
        return torch.cat([self.model.estimator(batch) for batch in self.inputs.split(8)]).clamp(0, LAST_DAY)

    @property
    def age(self) -> Age:
        areas = [fruit.area for fruit in self.fruits]
        day = round(
            float(np.percentile(self.own_days.cpu().numpy(), 50, weights=areas, method="inverted_cdf")), 1
        )
        return Age(day, self.config.stages[stage_of(day, len(self.config.stages))])

    def frames(self, days: Sequence[float], max_side: int | None = None) -> Iterator[Image.Image]:
        """The photo on each day, at its full size or within `max_side`."""
        return map(Image.fromarray, self.arrays(days, max_side))

    def arrays(self, days: Sequence[float], max_side: int | None = None) -> Iterator[np.ndarray]:
        days = [check_day(day) for day in days]
        photo = self.working if max_side == WORKING_SIDE else np.asarray(open_photo(self.source, max_side))
        if isinstance(self.model, StagedModel):
            for _, same in groupby(days, lambda day: stage_of(day, len(self.config.stages))):
                alike = list(same)
                (frame,) = self._paint(photo, alike[:1])
                yield from (frame.copy() for _ in alike)
            return
        group = int(np.clip(3 * FRAME_PIXELS // photo.size, 1, 16))
        for first in range(0, len(days), group):
            yield from self._paint(photo, days[first : first + group])

    @torch.inference_mode()
    def _paint(self, photo: np.ndarray, days: Sequence[float]) -> list[np.ndarray]:
        frames = [photo.copy() for _ in days]
        for index, (square, place) in enumerate(zip(self.squares, self.places, strict=True)):
            made = self.model.generator(
                self.inputs[index, None], self.own_days[index, None], self.inputs.new_tensor([days])
            )
            paint(frames, photo, self.fruits[index], changes_between(square, made[0].cpu().numpy(), place))
        return frames


@torch.inference_mode()
def ripen_together(ripenings: Sequence[Ripening], days: Sequence[float]) -> list[np.ndarray]:
    """Each working photo on its own day, in one batch of one model, which DDPM runs much faster."""
    inputs, own = (torch.cat([getattr(each, name) for each in ripenings]) for name in ("inputs", "own_days"))
    wanted = [[day] for each, day in zip(ripenings, days, strict=True) for _ in each.fruits]
    made = iter(ripenings[0].model.generator(inputs, own, own.new_tensor(wanted)).cpu().numpy())
    frames = [each.working.copy() for each in ripenings]
    for each, frame in zip(ripenings, frames, strict=True):
        for fruit, square, place in zip(each.fruits, each.squares, each.places, strict=True):
            paint([frame], each.working, fruit, changes_between(square, next(made), place))
    return frames


def load_networks(crop: str | Path, method: str | None = None) -> tuple[Model, Matte]:
    """A method's networks, and the matte that finds this crop."""
    return load_method(crop, method), load_method(crop).matte or _shipped_matte()


_shipped_matte = cache(load_matte)
