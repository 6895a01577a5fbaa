"""Making synthetic photos of a class from real ones. The command, the tab and the study all use this."""

from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageOps

from ripeness.balance import draws
from ripeness.balance.spans import find_spans
from ripeness.errors import InputError
from ripeness.photos import Photo, open_photo
from ripeness.ripening.crops import NoFruitError, Sight
from ripeness.ripening.cutouts import prominence
from ripeness.ripening.methods.registry import METHODS, method_of, weights_for
from ripeness.ripening.networks import load_networks
from ripeness.ripening.ripener import Ripening
from ripeness.words import none_found

QUALITY = 95
Namer = Callable[[Path, int, int], Path]  # a new file, from a source, its wanted class and a serial number


@dataclass(frozen=True)
class SyntheticImage:
    """A generated file, and the real photo that was ripened to make it."""

    file: Path
    stage: int  # its class, as an index into the synthesizer's photos
    source: Path
    day: float


class Synthesizer:
    """Ripens a data set's real photos into other classes."""

    def __init__(
        self,
        photos: dict[str, list[Path]],
        crop: str | Path,
        method: str | None,
        check_order: bool = True,
        insist: bool = False,
    ) -> None:
        """`photos` holds each class's real training photos by its name, least ripe first.

        Weights that were just trained in that order cannot judge it: turn off `check_order` for those.
        """
        self.crop, self.method = crop, method or method_of(weights_for(crop, method))
        self.config = load_networks(crop, self.method).config
        self.names = list(photos)
        self.sources = [path for own in photos.values() for path in own]
        self.classes = np.repeat(range(len(photos)), [len(own) for own in photos.values()])
        self._find = partial(_find, crop=crop, method=self.method, insist=insist)
        aging = partial(estimated_day, crop=crop, method=self.method, insist=insist)
        self.spans = find_spans(photos, self.config, aging, check_order)
        self.fruitless = np.zeros(len(self.sources), bool)

    def fill(self, needs: list[int], name: Namer, seed: int = 0) -> Generator[SyntheticImage, None, None]:
        """Write `needs` images of each class. A source with no fruit passes its share on to the others."""
        left, rng = list(needs), np.random.default_rng(seed)
        serial = 1
        with _workers() as pool:
            while any(left):
                chosen = ~self.fruitless
                if not METHODS[self.method].steps:
                    chosen = draws.shortlist(self.classes, chosen, sum(left), rng)
                uses = np.stack([self._uses(stage, need, chosen, rng) for stage, need in enumerate(left)], 1)
                drawn = rng.permutation(np.flatnonzero(uses.any(1)))
                firsts = serial + uses[drawn].sum(1).cumsum() - uses[drawn].sum(1)
                serial += sum(left)
                # In parts, so that waiting work and finished rows take little memory.
                for part in np.array_split(np.arange(len(drawn)), len(drawn) // 256 + 1):
                    jobs = [(drawn[i], uses[drawn[i]], firsts[i], name, seed) for i in part]
                    for images in pool.map(lambda job: self._ripen(*job), jobs):
                        for image in images:
                            left[image.stage] -= 1
                            yield image

    def _uses(self, stage: int, need: int, chosen: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        if not need:
            return np.zeros(len(self.sources), int)
        chance = draws.chances(self.classes, chosen, stage)
        if METHODS[self.method].keeps_own_stage:
            chance *= self.classes != stage
        if not chance.any():
            raise InputError(f"{none_found(self.config.crop)} to make '{self.names[stage]}' from.")
        return draws.uses(chance, need, rng)

    def _ripen(
        self, index: int, uses: np.ndarray, first: int, name: Namer, seed: int
    ) -> list[SyntheticImage]:
        source, rng = self.sources[index], np.random.default_rng([seed, first])
        ripening = self._find(source)
        if ripening is None:
            self.fruitless[index] = True
            return []
        stages = np.repeat(range(len(uses)), uses).tolist()
        wanted = zip(self.spans, uses, strict=True)
        days = [day for span, count in wanted if count for day in draws.days(span, count, rng)]
        if METHODS[self.method].steps:
            frames = self._stepped(ripening, index, stages, days, rng)
        else:
            seeds = rng.integers(2**31, size=len(days)).tolist()  # or a fruit's images would share its spots
            frames = map(Image.fromarray, self._labelled(ripening, index).arrays(days, seeds=seeds))
        images = []
        for number, (stage, day, frame) in enumerate(zip(stages, days, frames, strict=True), first):
            images.append(SyntheticImage(name(source, stage, number), stage, source, day))
            save(frame, images[-1].file)
        return images

    def _stepped(
        self, ripening: Ripening, index: int, stages: list[int], days: list[float], rng: np.random.Generator
    ) -> Iterator[Image.Image]:
        """These methods give one picture a stage, so each further one starts from another framing."""
        for place, day in enumerate(days):
            again = stages[place] in stages[:place]
            other = self._find(_reframed(open_photo(self.sources[index]), rng)) if again else None
            yield from self._labelled(other or ripening, index).frames([day])

    def _labelled(self, ripening: Ripening, index: int) -> Ripening:
        """The main fruit's class is known, so its estimated day is kept inside that class."""
        middle, (first, last) = _main_fruit(ripening), self.spans[self.classes[index]]
        days = ripening.own_days.copy()
        days[middle] = days[middle].clip(first + 0.01, last - 0.01)
        ripening.own_days = days
        return ripening


def estimated_day(photo: Path, crop: str | Path, method: str | None, insist: bool = False) -> float | None:
    """Of the photo's main fruit, if there is one."""
    ripening = _find(photo, crop, method, insist)
    return float(ripening.own_days[_main_fruit(ripening)]) if ripening else None


def _find(photo: Photo, crop: str | Path, method: str | None, insist: bool) -> Ripening | None:
    try:
        sight = Sight(photo)
        ripening = Ripening(sight, crop, method, insist=insist)
    except NoFruitError:
        return None
    # If only a neighbour is of the crop, the photo's subject would keep its stage under a new label.
    return ripening if ripening.fruits[_main_fruit(ripening)] is max(sight.fruits, key=prominence) else None


def save(image: Image.Image, file: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    image.save(file, quality=QUALITY, compress_level=1)


def _main_fruit(ripening: Ripening) -> int:
    return int(np.argmax([prominence(fruit) for fruit in ripening.fruits]))


def _reframed(photo: Image.Image, rng: np.random.Generator) -> Image.Image:
    left, top, right, bottom = rng.uniform(0, 0.04, 4) * (photo.size * 2)
    photo = photo.resize(photo.size, box=(left, top, photo.width - right, photo.height - bottom))
    return ImageOps.mirror(photo) if rng.random() < 0.5 else photo


@contextmanager
def _workers() -> Iterator[ThreadPoolExecutor]:
    """A photo to a core: these networks are too small to share out one pass."""
    threads = torch.get_num_threads()
    pool = ThreadPoolExecutor(min(8, threads), initializer=torch.set_num_threads, initargs=(1,))
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)
