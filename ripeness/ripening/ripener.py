"""Ripen photos: what the page, the command and the Python API all call."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import groupby
from pathlib import Path

import numpy as np
from PIL import Image

from ripeness import checkpoints
from ripeness.days import LAST_DAY, check_day, stage_of
from ripeness.errors import InputError
from ripeness.nn.resizing import resize
from ripeness.nn.runtime import thread_count
from ripeness.photos import Photo, each_photo, file_of, one_of_a_batch, open_photo, photo_size
from ripeness.ripening.ages import Age, FruitAge, box_of
from ripeness.ripening.calendar import no_calendar
from ripeness.ripening.canvas import Change, apart, changes_between, paint
from ripeness.ripening.crops import WORKING_SIDE, Sight
from ripeness.ripening.looks import Looks, Repainting
from ripeness.ripening.methods.registry import crop_of
from ripeness.ripening.networks import Networks, check_request, load_networks
from ripeness.ripening.turning import NOISE
from ripeness.seeing.edges import Outline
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
    seed: int = 0,
) -> Image.Image:
    """The upright photo at its full size, with the crop's fruit at that growth day. `.info["crop"]` names it.

    Without a crop, it is the one that the photo mostly shows. `insist` ripens fruit that looks like another.
    Another `seed` gives another outcome: other spots, or a front from another side.
    """
    ripening = Ripening(photo, crop, method, insist=insist, seed=seed)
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
    seed: int = 0,
) -> Iterator[Image.Image]:
    """`ripen` for each photo in a list, a folder or a batch of arrays."""
    check_request(crop, method)
    check_day(day)
    return (ripen(photo, crop, day, method, insist=insist, seed=seed) for photo in each_photo(photos))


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
    if crop and celsius is not None and (calendar := load_networks(crop).config.calendar):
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
        seed: int = 0,
    ) -> None:
        check_request(crop, method)
        if not isinstance(seed, int | np.integer) or seed < 0:
            raise InputError(f"A seed is a whole number from 0 up, not {seed}.")
        self.seed = seed
        sight = photo if isinstance(photo, Sight) else Sight(photo)
        self.crop = crop or sight.crop()
        self.source, self.working, self.light = sight.source, sight.working, sight.light
        self.fruits = sight.fruits_of(crop_of(checkpoints.find(self.crop)), insist or not crop)
        self._cut_for(load_networks(self.crop, method))

    def by(self, networks: Networks) -> "Ripening":
        """The same fruit for another model, without finding it again."""
        other = copy(self)
        other._cut_for(networks)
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
        return other.by(self.networks)

    def _cut_for(self, networks: Networks) -> None:
        self.networks, self.config = networks, networks.config
        self.outlines = self._each(lambda fruit: fruit.outline(self.working), self.fruits)
        cuts = self._each(self._square, self.outlines)
        self.squares, self.places = zip(*cuts, strict=True)
        self.gains = np.append(self.light.gains(self.config.white), 1).astype(np.float32)[:, None, None]
        vars(self).pop("own_days", None)

    def _square(self, outline: Outline) -> tuple[np.ndarray, tuple[slice, slice]]:
        return to_square(*outline.cut(), self.config.size)

    def _input(self, square: np.ndarray) -> np.ndarray:
        """A batch of one fruit, as it would look in the light of the networks' training photos."""
        return np.divide(square.transpose(2, 0, 1), self.gains, order="C", dtype=np.float32)[None]

    def _each(self, work: Callable, things: Sequence) -> list:
        """A fruit to a core: each is too small to share out."""
        if len(things) == 1 or not self.networks.threads:
            return list(map(work, things))
        with ThreadPoolExecutor(thread_count()) as pool:
            return list(pool.map(work, things))

    @cached_property
    def own_days(self) -> np.ndarray:
        """Each fruit's estimated growth day, largest fruit first."""

        def read(square: np.ndarray) -> np.ndarray:
            """The mean over mirror images depends less on how the fruit happens to lie."""
            views = [self._input(np.flip(square, axes)) for axes in ((), (0,), (1,), (0, 1))]
            return self.networks.estimate(np.concatenate(views)).mean()

        return np.array(self._each(read, self.squares), np.float32).clip(0, LAST_DAY)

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

    def arrays(
        self, days: Sequence[float], max_side: int | None = None, seeds: Sequence[int] | None = None
    ) -> Iterator[np.ndarray]:
        """As `frames`. With `seeds`, each day is of an outcome of its own."""
        wanted = list(zip(map(check_day, days), seeds or [self.seed] * len(days), strict=True))
        photo = self.working if max_side == WORKING_SIDE else np.asarray(open_photo(self.source, max_side))
        changes = partial(self._changes, photo, bool(max_side))
        if self.networks.steps:
            for _, same in groupby(wanted, lambda each: stage_of(each[0], len(self.config.stages))):
                alike = list(same)
                (frame,) = self._paint(photo, 1, partial(changes, alike[:1]))
                yield from (frame.copy() for _ in alike)
            return
        group = int(np.clip(FRAME_PIXELS * 3 // photo.size, 1, 16))
        for first in range(0, len(wanted), group):
            some = wanted[first : first + group]
            yield from self._paint(photo, len(some), partial(changes, some))

    def looks(self) -> tuple[list[Looks], list[np.ndarray]]:
        """For a method that plans: each fruit's looks, and the working photo with all its fruit in each."""
        fruits = self._each(partial(self._looks, self.working, self.seed), range(len(self.fruits)))
        count = len(self.config.stages) + 1
        return fruits, self._paint(self.working, count, lambda n: list(map(fruits[n].look, range(count))))

    def _looks(self, photo: np.ndarray, seed: int, number: int) -> Looks:
        rng, side = np.random.default_rng([seed, number]), self.config.size // 2
        noise, own = rng.standard_normal((1, NOISE, side, side), np.float32), self.own_days[[number]]
        square, place = self.squares[number], self.places[number]
        plan = self.networks.plan(self._input(square), own, noise)
        looks = Looks(plan, place, own.item(), self.gains[:3, 0, 0])
        looks.sharpen(square[place][..., 3], max(photo[self.fruits[number].region(photo)].shape), rng)
        return looks

    def _changes(
        self, photo: np.ndarray, draft: bool, wanted: Sequence[tuple[float, int]], number: int
    ) -> Sequence[Change | Repainting]:
        """Of one fruit, for each wanted day and seed."""
        if self.networks.plans:
            looks = cache(lambda seed: self._looks(photo, seed, number))
            return [looks(seed).on(day) for day, seed in wanted]
        square, place = self.squares[number], self.places[number]
        # In a reduced picture of a crate, no fruit shows the detail that a whole square would give it.
        small = max(photo[self.fruits[number].region(photo)].shape) < 0.8 * len(square)
        if draft and small and len(self.fruits) > CROWD and self.config.any_size:
            square = resize(square, len(square) // 2, len(square) // 2)
            place = tuple(slice(side.start // 2, -(-side.stop // 2)) for side in place)
        days = np.array([[day for day, _ in wanted]], np.float32)
        made = self.networks.generate(self._input(square), self.own_days[[number]], days)[0]
        return changes_between(square, made * self.gains[:3], place)

    def _paint(self, photo: np.ndarray, count: int, changes: Callable[[int], Sequence]) -> list[np.ndarray]:
        """Copies of the photo. `changes` gives a fruit's change in each of them."""
        frames, regions = [photo.copy() for _ in range(count)], [fruit.region(photo) for fruit in self.fruits]

        def ripen_one(number: int) -> None:
            outline = self.outlines[number] if photo is self.working else self.fruits[number].outline(photo)
            paint([frame[regions[number]] for frame in frames], outline, changes(number))

        for numbers in apart(regions):
            self._each(ripen_one, numbers)
        return frames


def ripen_together(ripenings: Sequence[Ripening], days: Sequence[float]) -> list[np.ndarray]:
    """Each working photo on its own day, in one batch of one model, which DDPM runs much faster."""
    if ripenings[0].networks.plans:
        return [next(each.arrays([day], WORKING_SIDE)) for each, day in zip(ripenings, days, strict=True)]
    inputs = np.concatenate([each._input(square) for each in ripenings for square in each.squares])
    own = np.concatenate([each.own_days for each in ripenings])
    wanted = [[day] for each, day in zip(ripenings, days, strict=True) for _ in each.fruits]
    made = iter(ripenings[0].networks.generate(inputs, own, np.array(wanted, np.float32)))
    frames = [each.working.copy() for each in ripenings]
    for each, frame in zip(ripenings, frames, strict=True):
        for number, fruit in enumerate(each.fruits):
            changes = changes_between(each.squares[number], next(made) * each.gains[:3], each.places[number])
            paint([frame[fruit.region(frame)]], each.outlines[number], changes)
    return frames
