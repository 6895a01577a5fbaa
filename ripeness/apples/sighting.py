"""What the networks saw in one apple, and the chances that follow from it."""

import math
from dataclasses import dataclass, field

import numpy as np

from ripeness.apples import names
from ripeness.apples.detections import Detections
from ripeness.apples.look.second_look import Look

# The log-odds of a defect, from the grader's log-odds and the strongest box. Fitted on the validation splits.
GRADER_WEIGHT, BOX_WEIGHT, BIAS = 0.6, 16.0, -0.75
FAINT = 0.3  # sound apples have boxes up to this score, so those say nothing
NO_APPLE_CHANCE = 0.02  # which only a user's corrections can raise


@dataclass(frozen=True)
class Sighting:
    """The networks' outputs for one apple. Boxes are shares of the photo."""

    box: np.ndarray
    chances: dict[str, float]  # the grader's, given that it is an apple
    defects: Detections
    frame: np.ndarray  # the part of the photo that `area` covers
    area: np.ndarray  # the chance that each cell is damaged, 0 to 255
    shift: dict[str, float] = field(default_factory=dict)  # what corrections add to each class's log-odds
    summary: np.ndarray | None = None  # its frozen features, if they were needed
    look: Look | None = None  # a clearly sound apple needs none
    outline: np.ndarray | None = None  # its corners, as shares of `frame`
    weights: np.ndarray | None = None  # of the look's evidence, where that has a say in whether it is damaged

    @property
    def own_grades(self) -> bool:
        """Whether the grades are a user's, which defect boxes have no say in."""
        return not set(self.chances) <= set(names.GRADES)

    def scores(self) -> dict[str, float]:
        """Each grade's log-chance, up to a constant, and `other`'s."""
        chances = self.chances
        if not self.own_grades:
            damaged = sigmoid(self._damage_odds())
            sound = {name: chance for name, chance in chances.items() if name != names.DEFECTIVE}
            chances = {name: (1 - damaged) * chance / sum(sound.values()) for name, chance in sound.items()}
            chances[names.DEFECTIVE] = damaged
        chances = chances | {names.OTHER: NO_APPLE_CHANCE}
        return {
            name: math.log(max(chance, 1e-9)) + self.shift.get(name, 0) for name, chance in chances.items()
        }

    @property
    def is_apple(self) -> bool:
        scores = self.scores()
        return not self.shift or scores[names.OTHER] < max(scores.values())

    def grade_chances(self) -> dict[str, float]:
        scores = {name: score for name, score in self.scores().items() if name != names.OTHER}
        odds = {name: math.exp(score - max(scores.values())) for name, score in scores.items()}
        return {name: value / sum(odds.values()) for name, value in odds.items()}

    def damage_odds(self) -> float:
        """The log-odds that the skin has a defect."""
        return self._damage_odds() if self.own_grades else logit(self.grade_chances()[names.DEFECTIVE], 1e-9)

    def _damage_odds(self) -> float:
        said = (chance for name, chance in self.chances.items() if names.grade_name(name) == names.DEFECTIVE)
        chance, excess = next(said, None), max(0, float(self.defects.strength.max(initial=0)) - FAINT)
        if self.look is None or self.weights is None:
            return first_odds(logit(0.2 if chance is None else chance), excess)
        grader = self.look.damage_odds if chance is None else logit(chance)
        return float(self.look.evidence(grader, excess) @ self.weights)


def first_odds(grader_odds: float, box_excess: float) -> float:
    return GRADER_WEIGHT * grader_odds + BOX_WEIGHT * box_excess + BIAS


def logit(chance: float, least: float = 1e-3) -> float:
    chance = min(max(chance, least), 1 - least)
    return math.log(chance / (1 - chance))


def sigmoid(odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(odds / 2)
