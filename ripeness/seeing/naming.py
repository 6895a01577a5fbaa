"""Which kind each fruit is: the one whose prototype its features point to, after whitening."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from safetensors.numpy import load

from ripeness import checkpoints
from ripeness.words import plural

NO_PRODUCE = "none"  # the kind of things that are no fruit or vegetable
KNOWN = 0.22  # the least cosine to a prototype at which a fruit gets its name
SAME_KIND = 0.5  # the cosine between two prototypes from which they show one kind
# A crop's own prototype also holds its photos' backdrop and light, which alone give a cosine of up to 0.3.
OWN_COSINES, OWN_SCORES = [0, 0.29, 0.34, 1], [0, 0.15, 0.31, 0.97]


@dataclass(frozen=True)
class Scores:
    """The cosine of each fruit (rows) to each kind (columns), and each fruit's share of the photo."""

    kinds: list[str]
    values: np.ndarray
    areas: np.ndarray

    def of(self, kind: str) -> np.ndarray:
        return self.values[:, self.kinds.index(kind)]

    def behind(self, kind: str) -> np.ndarray:
        """How far this kind is behind each fruit's best."""
        return self.values.max(1) - self.of(kind)

    @property
    def names(self) -> np.ndarray:
        """Each fruit's kind, or an empty name if it is unknown."""
        return np.where(self.values.max(1) >= KNOWN, np.take(self.kinds, self.values.argmax(1)), "")

    def share(self, kind: str) -> float:
        return float(self.areas[self.names == kind].sum() / self.areas.sum())

    @property
    def main(self) -> str:
        """The name that covers most of the photo."""
        return str(max(sorted(set(self.names)), key=self.share))


class Namer:
    """The shipped kinds. A crop adds its own from the mean features of its training fruit."""

    def __init__(self) -> None:
        folder = checkpoints.find("kinds")
        weights = load((folder / "model.safetensors").read_bytes())
        self.kinds: list[str] = checkpoints.read_config(folder, "kinds").model["kinds"]  # of each prototype
        self.centre, self.whitening, means = (
            weights[name].astype(np.float32) for name in ("centre", "whitening", "means")
        )
        self.prototypes = self.directions(means)

    def directions(self, features: np.ndarray | Sequence) -> np.ndarray:
        return unit((np.asarray(features, np.float32) - self.centre) @ self.whitening)

    def scores(
        self, features: Sequence, areas: Sequence[float], own: Sequence[tuple[str, list]] = ()
    ) -> Scores:
        """`own` holds further prototypes, each with its kind."""
        directions = self.directions(features)
        # Fruit that looks alike in one photo is one kind, so a half-hidden one borrows from the clear ones.
        likeness = np.exp(6 * (directions @ directions.T - 1)) * np.sqrt(areas)
        directions = unit(likeness @ directions)
        cosines = directions @ self.prototypes.T
        if own:
            further = directions @ self.directions([mean for _, mean in own]).T
            cosines = np.hstack([cosines, np.interp(further, OWN_COSINES, OWN_SCORES)])
        columns = np.array([*self.kinds, *(kind for kind, _ in own)])
        kinds = list(dict.fromkeys(columns.tolist()))
        values = np.column_stack([cosines[:, columns == kind].max(1) for kind in kinds])
        return Scores(kinds, values, np.array(areas))

    def kind_of(self, name: str, prototype: list[float] | None, own: Sequence[tuple[str, list]] = ()) -> str:
        """The kind that a crop is of, by its looks or else by its name. Empty for a kind of its own."""
        kinds, words = [*self.kinds, *(kind for kind, _ in own)], re.findall(r"[^\W\d_]+", name.casefold())
        named = np.array([any(word in (kind, plural(kind)) for word in words) for kind in kinds])
        if prototype is None:
            return kinds[named.argmax()] if named.any() else ""
        known = np.vstack([self.prototypes, *(self.directions(mean) for _, mean in own)])
        cosines = known @ self.directions(prototype) + 0.3 * named
        return kinds[cosines.argmax()] if cosines.max() >= SAME_KIND else ""


@cache
def namer() -> Namer:
    return Namer()


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)
