"""What every result for one photo offers: boxes, masks, a drawn picture, a table and a notebook display."""

from __future__ import annotations

import html
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from PIL import Image

from ripeness.errors import InputError
from ripeness.photos import Source, open_photo
from ripeness.urls import data_url

if TYPE_CHECKING:
    import pandas as pd

Box = tuple[int, int, int, int]  # x0, y0, x1, y1 in the upright photo's pixels
CORNERS = ("x0", "y0", "x1", "y1")


class Result(ABC):
    """The fruits found in one photo, largest first."""

    COLUMNS: ClassVar[Sequence[str]]
    file: str  # empty for a photo that was not a file
    size: tuple[int, int]
    error: str | None
    note: str | None
    source: Source | None

    @abstractmethod
    def rows(self) -> list[dict[str, Any]]:
        """`COLUMNS` for each fruit."""

    @abstractmethod
    def draw(self, photo: Image.Image) -> Image.Image:
        """A copy of the photo, at whatever size it is given, with each fruit numbered and labelled."""

    @abstractmethod
    def _masks(self, photo: np.ndarray) -> np.ndarray: ...

    @property
    def boxes(self) -> np.ndarray:
        """N x 4: x0, y0, x1 and y1 in the upright photo's pixels."""
        return np.array([[row[name] for name in CORNERS] for row in self.rows()], int).reshape(-1, 4)

    @property
    def masks(self) -> np.ndarray:
        """N x height x width, true on each fruit. They are made anew at each use."""
        if not self.rows():
            return np.zeros((0, *self.size[::-1]), bool)
        return self._masks(np.asarray(self._photo()))

    def plot(self, max_side: int | None = None) -> Image.Image:
        """The photo with each fruit numbered and labelled."""
        return self.draw(self._photo(max_side))

    def to_df(self) -> pd.DataFrame:
        """A row for each fruit."""
        import pandas as pd

        return pd.DataFrame(self.rows(), columns=list(self.COLUMNS))

    def _repr_html_(self) -> str:
        if self.error:
            return f"<p>{html.escape(self.error)}</p>"
        picture = (
            f'<img src="{data_url(np.asarray(self.plot(640)))}" alt="The photo, with its fruit numbered">'
        )
        table = self.to_df().drop(columns="file").dropna(axis=1, how="all").to_html(index=False)
        return picture + table + (f"<p>{html.escape(self.note)}</p>" if self.note else "")

    def _photo(self, max_side: int | None = None) -> Image.Image:
        if self.error:
            raise InputError(self.error)
        return open_photo(self.source or self.file, max_side)
