"""Ripen photos: what the page, the command and the Python API all call."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional as F

from ripeness.days import LAST_DAY, check_day, stage_of
from ripeness.nn.resizing import resize
from ripeness.photos import Photo, each_photo, file_of, one_of_a_batch, open_photo, photo_size
from ripeness.ripening.ages import Age, FruitAge, box_of
from ripeness.ripening.calendar import no_calendar
from ripeness.ripening.canvas import changes_between, paint
from ripeness.ripening.crops import WORKING_SIDE, Sight
from ripeness.ripening.methods.registry import Model, check_request, load_method
from ripeness.ripening.methods.staged import StagedModel
from ripeness.seeing.fruit import solidity, to_square

FRAME_PIXELS = 40_000_000  # frames are made in groups of about this many pixels
CROWD = 4


def ripen(
    photo: Photo,
    crop: str | Path | None = None,
    day: float = 42,
    method: str | None = None,
    *,
    insist: bool = False,
) -> Image.Image:
    """The upright photo at its full size, with the crop's fruit at that growth day. `.info["crop"]` names it.

    Without a crop, it is the one that the photo mostly shows. `insist` ripens fruit that looks like another.
    """
    ripening = Ripening(photo, crop, method, insist=insist)
    frame = next(ripening.frames([day]))
    frame.info["crop"] = ripening.config.crop
    return frame


def ripen_all(
    photos: Photo | Iterable[Photo],
    crop: str | Path | None = None,
    day: float = 42,
    method: str | None = None,
    *,
    insist: bool = False,
) -> Iterator[Image.Image]:
    """`ripen` for each photo in a list, a folder or a batch of arrays."""
    check_request(crop, method)
    check_day(day)
    return (ripen(photo, crop, day, method, insist=insist) for photo in each_photo(photos))


def age(
    photo: Photo, crop: str | Path | None = None, *, celsius: float | None = None, insist: bool = False
) -> Age:
    """Each fruit's growth day and stage and, at a storage temperature, its days until ripe and overripe."""
    return Ripening(photo, crop, insist=insist).age_at(celsius)


def age_all(
    photos: Photo | Iterable[Photo],
    crop: str | Path | None = None,
    *,
    celsius: float | None = None,
    insist: bool = False,
) -> Iterator[Age]:
    """`age` for each photo in a list, a folder or a batch of arrays. One that fails has its `error` set."""
    check_request(crop)
    if crop and celsius is not None and (calendar := load_method(crop).config.calendar):
        calendar.check(celsius)

    def age_or_error(photo: Photo) -> Age:
        try:
            with one_of_a_batch(photo):
                return age(photo, crop, celsius=celsius, insist=insist)
        except InputError as error:
            return Age(file=file_of(photo), error=str(error))

    return map(age_or_error, each_photo(photos))


class Ripening:
    """One photo's fruit, found once and ready to be shown on any day."""

    def __init__(
        self,
        photo: Photo | Sight,
        crop: str | Path | None = None,
        method: str | None = None,
        *,
        insist: bool = False,
    ) -> None:
        check_request(crop, method)
        sight = photo if isinstance(photo, Sight) else Sight(photo)
        self.crop = crop or sight.crop()
        self.source, self.working, self.light = sight.source, sight.working, sight.light
        self.fruits = sight.fruits_of(load_method(self.crop).config, insist or not crop)
        self._cut_for(load_method(self.crop, method))

    def by(self, model: Model) -> "Ripening":
        """The same fruit for another model, without finding it again."""
        other = copy(self)
        other._cut_for(model)
        return other

    def close_up(self, side: int) -> "Ripening":
        """The largest whole fruit alone, in a square part of the photo of at most `side` pixels."""
        fruit = max(self.fruits, key=lambda fruit: fruit.area * solidity(fruit.mask) ** 12)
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
        # The networks get the fruit as it would look in their training photos' light.
        fruits = torch.from_numpy(self.squares).permute(0, 3, 1, 2).to(next(model.buffers()).device)
        self.gains = fruits.new_tensor([*self.light.gains(self.config.white), 1])[:, None, None]
        self.inputs = fruits / self.gains
        vars(self).pop("own_days", None)

    @cached_property
    @torch.inference_mode()
    def own_days(self) -> Tensor:
        """Each fruit's estimated growth day, largest fruit first."""
        return torch.cat([self.model.estimator(batch) for batch in self.inputs.split(8)]).clamp(0, LAST_DAY)

    @property
    def age(self) -> Age:
        return self.age_at(None)

    def age_at(self, celsius: float | None) -> Age:
        """With a forecast at this temperature. A calendar that knows of none needs none."""
        stages, calendar, size = self.config.stages, self.config.calendar, photo_size(self.source)
        fruits = []
        for fruit, own in zip(self.fruits, self.own_days.tolist(), strict=True):
            day, ahead = round(own, 1), None
            if calendar and (celsius is not None or not calendar.temperatures):
                ahead = calendar.forecast(day, celsius)
            fruits.append(
                FruitAge(box_of(fruit, size), day, stages[stage_of(day, len(stages))], *ahead or ())
            )
        days, areas = [each.growth_day for each in fruits], [fruit.area for fruit in self.fruits]
        middle = fruits[days.index(np.percentile(days, 50, weights=areas, method="inverted_cdf"))]
        return Age(
            middle.growth_day,
            middle.stage,
            self.config.crop,
            fruits,
            file=file_of(self.source),
            size=size,
            stages=stages,
            celsius=celsius,
            note=no_calendar(self.config.crop) if celsius is not None and not calendar else None,
            source=self.source,
            outlines=self.fruits,
        )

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
            yield from self._paint(photo, days[first : first + group], draft=bool(max_side))

    @torch.inference_mode()
    def _paint(self, photo: np.ndarray, days: Sequence[float], draft: bool = False) -> list[np.ndarray]:
        frames = [photo.copy() for _ in days]
        for fruit, square, place, inputs, own in zip(
            self.fruits, self.squares, self.places, self.inputs.split(1), self.own_days.split(1), strict=True
        ):
            # In a reduced picture of a crate, no fruit shows the detail that a whole square would give it.
            small = max(photo[fruit.region(photo)].shape) < 0.8 * len(square) and len(self.fruits) > CROWD
            if draft and small and self.config.any_size:
                inputs, square = F.avg_pool2d(inputs, 2), resize(square, len(square) // 2, len(square) // 2)
                place = (
                    slice(place[0].start // 2, -(-place[0].stop // 2)),
                    slice(place[1].start // 2, -(-place[1].stop // 2)),
                )
            made = self.model.generator(inputs, own, inputs.new_tensor([days]))[0] * self.gains[:3]
            paint(frames, photo, fruit, changes_between(square, made.cpu().numpy(), place))
        return frames


@torch.inference_mode()
def ripen_together(ripenings: Sequence[Ripening], days: Sequence[float]) -> list[np.ndarray]:
    """Each working photo on its own day, in one batch of one model, which DDPM runs much faster."""
    inputs, own = (torch.cat([getattr(each, name) for each in ripenings]) for name in ("inputs", "own_days"))
    wanted = [[day] for each, day in zip(ripenings, days, strict=True) for _ in each.fruits]
    made = iter(ripenings[0].model.generator(inputs, own, own.new_tensor(wanted)))
    frames = [each.working.copy() for each in ripenings]
    for each, frame in zip(ripenings, frames, strict=True):
        for fruit, square, place in zip(each.fruits, each.squares, each.places, strict=True):
            lit = (next(made) * each.gains[:3]).cpu().numpy()
            paint([frame], each.working, fruit, changes_between(square, lit, place))
    return frames
