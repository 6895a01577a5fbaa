"""Decoded pictures in one file on disk, so that memory does not grow with the data set."""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np

from ripeness.apples.augment import Sample
from ripeness.errors import InputError


class Samples:
    """Pictures on disk, with their boxes and labels."""

    def __init__(self, samples: Iterable[Sample], folder: Path) -> None:
        self.boxes: list[np.ndarray] = []
        self.labels: list[np.ndarray] = []
        self._places: list[tuple[int, tuple[int, ...]]] = []
        with TemporaryFile(dir=folder) as file:
            for sample in samples:
                self.boxes.append(sample.boxes)
                self.labels.append(sample.labels)
                self._places.append((file.tell(), sample.pixels.shape))
                file.write(sample.pixels.tobytes())
            if not self._places:
                raise InputError("One of the data set's splits has no usable photos.")
            file.flush()
            self._bytes = np.memmap(file, np.uint8, "r")

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, number: int) -> Sample:
        start, shape = self._places[number]
        pixels = np.asarray(self._bytes[start : start + np.prod(shape)]).reshape(shape)
        return Sample(pixels, self.boxes[number], self.labels[number])
