"""What a taught grader remembers: example apples, each of which sways the grade of those that look like it.

It is a kernel machine on frozen features. The network stays as it was, so unlike apples keep their grades.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors.numpy import load

from ripeness.errors import InputError
from ripeness.seeing.naming import unit

REACH = 0.07  # the cosine distance at which an example's sway has fallen to 1/e
MARGIN = 2.5  # the log-odds by which a corrected grade should win
# How hard an example may push. One that was already right may be so only because nobody checked it.
CORRECTED_LIMIT, AGREED_LIMIT = 24.0, 4.0


@dataclass(frozen=True)
class Memory:
    """A row for each example: its features, and what it adds to the log-odds of each grade and of `other`."""

    keys: np.ndarray
    values: np.ndarray

    @classmethod
    def read(cls, folder: Path, columns: int) -> "Memory":
        weights = load((folder / "model.safetensors").read_bytes())
        keys, values = (weights.get(f"memory_{name}", np.zeros((0, 0))) for name in ("keys", "values"))
        if values.shape != (len(keys), columns):
            raise InputError(f"The weights in {folder} do not fit its config.json.")
        used = values.any(1)
        return cls(keys[used].astype(np.float32), values[used].astype(np.float32))

    def shifts(self, features: np.ndarray) -> np.ndarray:
        return likeness(features, self.keys) @ self.values


def likeness(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.exp((unit(first) @ unit(second).T - 1) / REACH)


class Lesson:
    """Labelled apples, with the scores that they have without it."""

    def __init__(self, features: np.ndarray, scores: np.ndarray, labels: np.ndarray) -> None:
        self.kernel = likeness(features, features)
        self.wrong = scores.argmax(1) != labels
        self.labels, self.scores = labels, scores
        lead = np.take_along_axis(scores, labels[:, None], 1) - scores
        # An apple that was right asks for no more of a lead than it had.
        self.wanted = np.where(self.wrong[:, None], MARGIN, np.minimum(lead, MARGIN / 2))
        self.wanted[np.arange(len(labels)), labels] = 0

    def sweep(self, values: np.ndarray) -> float:
        """Let each example lower its rival grades just enough, given the others. Gives the mean shortfall."""
        scores = self.scores + self.kernel @ values
        short = (self.wanted - np.take_along_axis(scores, self.labels[:, None], 1) + scores).max(1)
        for row in np.flatnonzero((short > 0.01) | values.any(1)):
            without = self.scores[row] + self.kernel[row] @ values - values[row]
            limit = CORRECTED_LIMIT if self.wrong[row] else AGREED_LIMIT
            values[row] = -(self.wanted[row] - without[self.labels[row]] + without).clip(0, limit)
        return float(short.mean())

    def solved(self, sweeps: int = 40) -> np.ndarray:
        values = np.zeros(self.scores.shape, np.float32)
        for _ in range(sweeps):
            self.sweep(values)
        return values
