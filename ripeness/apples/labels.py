"""Places each apple's label where it hides no fruit."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from ripeness.drawing import font, text_height

SMALLEST = 9  # pixels of text
HIDDEN = 0.03  # a label may cover this much fruit, as a share of its own apple's box


class Labeller:
    """Knows where a picture's fruit is, and where labels already are."""

    def __init__(self, picture: Image.Image, boxes: Sequence[Sequence[float]]) -> None:
        self.pen, self.size = ImageDraw.Draw(picture), picture.size
        fruit = Image.new("1", picture.size)
        for box in boxes:
            ImageDraw.Draw(fruit).ellipse(tuple(box), 1)
        self.fruit, self.taken = np.asarray(fruit), np.zeros(picture.size[::-1], bool)

    def write(self, box: Sequence[float], texts: list[str], fill: str) -> None:
        """The longest of `texts` that has room at a corner of the box. If none has, there is no label."""
        tall = text_height(box, self.size) if len(texts) > 1 else max(SMALLEST, round((box[2] - box[0]) / 7))
        smaller = [(texts[-1], max(SMALLEST, round(tall * share))) for share in (0.8, 0.6, 0.4)]
        allowed = HIDDEN * (box[2] - box[0]) * (box[3] - box[1])
        for text, height in [*((text, tall) for text in texts), *smaller]:
            width = font(height).getlength(text) + height / 3
            places = self._places(box, round(width), round(1.15 * height), outside=text != texts[-1])
            if width <= box[2] - box[0] and (free := [p for p in places if not self.taken[p].any()]):
                rows, columns = place = min(free, key=lambda place: self.fruit[place].sum() // (allowed / 4))
                if self.fruit[place].sum() <= allowed:
                    self.taken[place] = True
                    self.pen.rectangle((columns.start, rows.start, columns.stop - 1, rows.stop - 1), fill)
                    middle = (columns.start + columns.stop) / 2, (rows.start + rows.stop) / 2
                    self.pen.text(middle, text, "black", font(height), "mm", stroke_width=height / 60)
                    return

    def _places(self, box: Sequence[float], width: int, height: int, outside: bool) -> list[tuple]:
        """Words go above or below the box. A bare number stays inside, so that it is no neighbour's."""
        x0, y0, x1, y1 = (round(side) for side in box)
        corners = [
            (x, y) for y in ((y0 - height, y1) if outside else (y0, y1 - height)) for x in (x0, x1 - width)
        ]
        return [
            np.s_[y : y + height, x : x + width]
            for x, y in corners
            if 0 <= x <= self.size[0] - width and 0 <= y <= self.size[1] - height
        ]
