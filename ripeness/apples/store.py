"""Decoded pictures in one file on disk, so that memory does not grow with the data set."""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np


class Store:
    def __init__(self, pictures: Iterable[np.ndarray], folder: Path) -> None:
        self.places: list[tuple[int, tuple[int, ...]]] = []
        with TemporaryFile(dir=folder) as file:
            for picture in pictures:
                self.places.append((file.tell(), picture.shape))
                file.write(picture.tobytes())
            file.flush()
            self.bytes = np.memmap(file, np.uint8, "r") if self.places else np.zeros(0, np.uint8)

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, number: int) -> np.ndarray:
        start, shape = self.places[number]
        return np.asarray(self.bytes[start : start + np.prod(shape)]).reshape(shape)
