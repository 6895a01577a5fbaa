"""The photos that every method is asked to ripen, and the real ones that its answers are held against."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from torch import Tensor
from tqdm import tqdm

from ripeness.data.series import series_in
from ripeness.data.splits import shuffled
from ripeness.data.staged import Item, StagedSet
from ripeness.days import LAST_DAY, middle_day
from ripeness.errors import InputError
from ripeness.nn.grids import as_tensor
from ripeness.nn.resizing import centre_square
from ripeness.ripening.crops import NoFruitError
from ripeness.ripening.methods.registry import Model
from ripeness.ripening.networks import TorchNetworks
from ripeness.ripening.ripener import Ripening, ripen_together

BATCH = 8


@dataclass(frozen=True)
class Case:
    source: Ripening
    day: float
    real: Item


class Cases:
    """As many for each stage past the first, and each from another fruit."""

    def __init__(self, staged: StagedSet, items: list[Item], crop: Path, side: int, most: int) -> None:
        self.side, count, rng = side, len(staged.stages), np.random.default_rng(0)
        futures = {each.source: each.later for each in series_in(items)}
        self.paired = bool(futures)  # otherwise the real photo shows another fruit, as in the paper
        sources = list(futures) or [item for item in items if item.stage == 0]
        others = [shuffled([item for item in items if item.stage == s], rng) for s in range(count)]
        by_stage: list[list[Case]] = [[] for _ in range(1, count)]
        for source in tqdm(shuffled(sources, rng), "Finding fruit", leave=False, disable=None):
            if min(map(len, by_stage)) >= most:
                break
            with suppress(NoFruitError):
                ripening = Ripening(centre_square(source.path, side), crop)
                for stage, cases in enumerate(by_stage, 1):
                    own = [item for item in futures.get(source, ()) if item.stage == stage]
                    if reals := (own[len(own) // 2 :] if self.paired else others[stage][len(cases) :]):
                        day = reals[0].growth_day
                        day = middle_day(stage, count) if day is None else day
                        cases.append(Case(ripening, day, reals[0]))
        training = [shuffled([i for i in staged.train if i.stage == s], rng) for s in range(1, count)]
        self.count = min(most, *map(len, by_stage), *map(len, training))
        if self.count < 2:
            raise InputError("Scoring needs two held-out fruits, and two training photos, in every stage.")
        self.by_stage = [cases[: self.count] for cases in by_stage]
        self.reference = [self.tensors(own[: self.count]) for own in training]
        self.real = [self.tensors([case.real for case in cases]) for cases in self.by_stage]

    def tensors(self, items: list[Item]) -> Tensor:
        return as_tensor([centre_square(item.path, self.side) for item in items])

    def ripened(self, model: Model, count: int) -> list[Tensor]:
        """For each stage, the first `count` answers, painted into their photos as a user gets them."""
        asked, frames = [case for cases in self.by_stage for case in cases[:count]], []
        for first in tqdm(range(0, len(asked), BATCH), "Ripening", leave=False, disable=None):
            batch = asked[first : first + BATCH]
            frames += ripen_together(
                [case.source.by(TorchNetworks(model)) for case in batch], [case.day for case in batch]
            )
        return list(as_tensor(frames).chunk(len(self.by_stage)))

    def courses(self, model: Model, count: int) -> list[Tensor]:
        """Some fruits on every whole day."""
        cases = self.by_stage[0][:count]
        return [
            as_tensor(list(case.source.by(TorchNetworks(model)).arrays(range(LAST_DAY + 1))))
            for case in cases
        ]
