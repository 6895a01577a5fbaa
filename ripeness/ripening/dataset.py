"""A split's fruits, cut out once and kept on disk, each with its day."""

import logging
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from ripeness.data.staged import Item
from ripeness.days import LAST_DAY, infer_days
from ripeness.errors import InputError
from ripeness.files import atomic
from ripeness.ripening.cutouts import cut_all

log = logging.getLogger(__name__)
STRANGERS = 3


def limited(items: list[Item], most: int) -> list[Item]:
    """At most `most` photos, evenly from the stages. Each stage takes the same fruits first."""
    if len(items) <= most:
        return items
    names = np.random.default_rng(0).permutation(sorted({item.fruit or str(item.path) for item in items}))
    order = {name: place for place, name in enumerate(names)}
    stages = defaultdict(list)
    for item in sorted(items, key=lambda item: order[item.fruit or str(item.path)]):
        stages[item.stage].append(item)
    return [item for own in stages.values() for item in own[: most // len(stages)]]


class FruitDataset:
    """Square cut-outs of fruit, with their stages, days and mean colours."""

    def __init__(
        self, items: list[Item], stages: int, side: int, white: list[float] | None, file: Path
    ) -> None:
        if not file.exists():
            squares = cut_all(items, side, white)
            with atomic(file) as partial, partial.open("wb") as out:
                for square in tqdm(squares, "Cutting out fruit", len(items), leave=False, disable=None):
                    out.write(square.tobytes())
        self.squares = np.memmap(file, np.uint8, "r", shape=(len(items), side, side, 4))
        self.rows = np.flatnonzero([square[::2, ::2, 3].any() for square in self.squares])
        if not len(self.rows):
            raise InputError("No fruit could be cut out of the validation photos.")
        if missed := len(items) - len(self.rows):
            log.info(f"Left out {missed} of {len(items)} photos, in which no fruit could be cut out.")
        items = [items[row] for row in self.rows]
        self.stages = np.array([item.stage for item in items])
        skins = [_skin(self.squares[row]) for row in self.rows]
        self.colours = np.array([skin.mean(0) for skin in skins])
        inferred = infer_days(np.array([_percentiles(skin) for skin in skins]), self.stages, stages)
        self.days = np.array(
            [d if i.growth_day is None else i.growth_day for i, d in zip(items, inferred, strict=True)]
        )
        self.days = self.days.clip(0, LAST_DAY)
        series = defaultdict(list)
        for index, item in enumerate(items):
            series[item.fruit or item.path].append(index)
        # A series is of use only if the fruit ripened in it.
        groups = [series[item.fruit or item.path] for item in items]
        self.series = [group if np.ptp(self.stages[group]) else None for group in groups]
        self._shapes = self.squares[:, side // 32 :: side // 16, side // 32 :: side // 16, 3][self.rows] / 255
        self._chance = 1 / np.bincount(self.stages)[self.stages]

    def __len__(self) -> int:
        return len(self.days)

    def draw(self, rng: np.random.Generator, count: int, first: float = 1) -> np.ndarray:
        """Indices, with every stage as likely as the next and the first `first` times so."""
        chance = self._chance * np.where(self.stages == 0, first, 1)
        return rng.choice(len(self), count, p=chance / chance.sum())

    def partners(self, rng: np.random.Generator, indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each fruit a target: itself on any day if it has a series (True), or else any fruit."""
        series = [self.series[index] for index in indices]
        others = self.draw(rng, len(indices))
        picks = [
            rng.choice(own, p=self._chance[own] / self._chance[own].sum()) if own else other
            for own, other in zip(series, others, strict=True)
        ]
        return np.array(picks), np.array([own is not None for own in series])

    def pairs(
        self, rng: np.random.Generator, indices: np.ndarray, device: torch.device
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The fruits, their partners, the partners' days, and whether each pair is one fruit.

        A stranger is the best of a few of its stage, mirrored to lie most like the fruit. Two bananas
        picked blindly hardly overlap, and a critic would learn to tell them apart by their shapes.
        """
        picks, paired = self.partners(rng, indices)
        mirrors = np.zeros(len(picks), int)
        for row in np.flatnonzero(~paired):
            offered = rng.choice(np.flatnonzero(self.stages == self.stages[picks[row]]), STRANGERS)
            offered = offered[offered != indices[row]] if (offered != indices[row]).any() else offered
            shapes = np.stack([_mirrored(self._shapes[offered], way) for way in range(8)])
            gaps = np.abs(shapes - self._shapes[indices[row]]).sum((2, 3))
            mirrors[row], best = np.unravel_index(gaps.argmin(), gaps.shape)
            picks[row] = offered[best]
        partners, days = self.batch(picks, device)
        partners = torch.stack([_mirrored(each, way) for each, way in zip(partners, mirrors, strict=True)])
        return self.batch(indices, device)[0], partners, days, torch.from_numpy(paired).to(device)

    def batch(self, indices: np.ndarray, device: torch.device) -> tuple[Tensor, Tensor]:
        """N x 4 x S x S fruits in 0..1, and their days."""
        fruits = torch.from_numpy(self.squares[self.rows[indices]]).to(device).permute(0, 3, 1, 2) / 255
        return fruits, torch.from_numpy(self.days[indices]).float().to(device)


def _mirrored(squares: Any, way: int) -> Any:
    """One of the eight mirror images, over the last two axes of an array or a tensor."""
    backward = list(range(squares.shape[-1]))[::-1]
    squares = squares[..., backward] if way & 1 else squares
    squares = squares[..., backward, :] if way & 2 else squares
    return squares.swapaxes(-1, -2) if way & 4 else squares


def _skin(square: np.ndarray) -> np.ndarray:
    """A sample of the fruit's pixels."""
    step = len(square) // 24
    pixels = np.asarray(square[::step, ::step]).reshape(-1, 4)
    return pixels[pixels[:, 3] >= pixels[:, 3].max() * 0.8, :3] / np.float32(255)


def _percentiles(skin: np.ndarray) -> np.ndarray:
    hue = skin / (skin.sum(1, keepdims=True) + 0.1)
    return np.percentile(np.hstack([skin, hue]), [15, 50, 85], axis=0).ravel()
