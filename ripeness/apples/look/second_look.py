"""Runs the second look on one apple's crop."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from ripeness import checkpoints
from ripeness.apples.cropping import ovals
from ripeness.apples.look.features import SIDE, View
from ripeness.nn.runtime import cached_session
from ripeness.seeing.matte import mark

NAME = "apple-second-look"
LIMIT = 6.9  # no log-odds counts for more
_MIDDLE = ovals(np.array([[0.07, 0.07, 0.93, 0.93]]), SIDE)[0]


@dataclass(frozen=True)
class Look:
    """What the heads saw."""

    apple_odds: float
    damage_odds: float
    decay: float  # the chance that its damage, if it has any, is rot and no mere blemish
    damage: np.ndarray  # each pixel's chance, 0 to 255

    @classmethod
    def of(cls, grade: np.ndarray, decay: np.ndarray, damage: np.ndarray) -> "Look":
        """From one crop's logits."""
        sound = np.logaddexp(grade[0], grade[1])
        odds = np.clip([np.logaddexp(sound, grade[2]) - grade[3], grade[2] - sound], -LIMIT, LIMIT).tolist()
        rot, skin = (0.5 + 0.5 * np.tanh(logits / 2) for logits in (decay[1] - decay[0], damage))
        return cls(odds[0], odds[1], float(rot), (255 * skin).round().astype(np.uint8))

    def evidence(self, grader_odds: float, box_excess: float) -> np.ndarray:
        """All that speaks for damage, to be weighed."""
        return np.array([grader_odds, box_excess, self.damage_odds, self.damage[_MIDDLE].max() / 255, 1])


class SecondLook:
    """The shipped heads, and the `weights` of their evidence."""

    def __init__(self) -> None:
        folder = checkpoints.find(NAME)
        self.weights = np.array(checkpoints.read_config(folder, "second-look").model["weights"])

        def export() -> bytes:
            from ripeness.apples.look.networks import LookNetwork

            return checkpoints.load_model(folder, "second-look", lambda _: LookNetwork()).to_onnx()

        code = Path(__file__).with_name("networks.py")
        self.session = cached_session(export, [folder / "model.safetensors", code])

    def __call__(self, view: View) -> Look:
        inputs = {name: getattr(view, name)[None] for name in ("pixels", "patches", "summary")}
        return Look.of(*(output[0] for output in self.session.run(None, inputs)))


@cache
def second_look() -> SecondLook:
    return SecondLook()


def outline_of(view: View, box: np.ndarray) -> np.ndarray | None:
    """The corners of the apple in `box`, as shares of its crop. None if the matte does not see it whole."""
    skin = mark(view.pixels, view.patches)[..., 0] > 0.5
    grid = (np.arange(len(skin)) + 0.5) / len(skin)
    across, down = (np.abs((2 * grid - box[n] - box[n + 2]) / (box[n + 2] - box[n])) ** 2.5 for n in (0, 1))
    within = across + down[:, None] < 1.05  # a little squarer than an oval, and clear of most neighbours
    if (skin & within).sum() < 0.65 * within.sum():
        return None
    # The hull takes in any rot that the matte left out.
    edges = cv2.findContours((skin & within).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return (cv2.convexHull(max(edges, key=cv2.contourArea))[:, 0] + 0.5) / len(skin)
