"""How much of a run's budget is spent."""

from dataclasses import dataclass

from ripeness.training.run import Spec


@dataclass
class Clock:
    """The steps and seconds that a run has used."""

    step: int = 0
    seconds: float = 0.0  # spent training
    prepared: float = 0.0  # spent before the first step, on reading the data and building the networks

    def progress(self, spec: Spec) -> float:
        return min(1.0, self.step / spec.steps if spec.steps else self.seconds / self._allowance(spec))

    def seconds_left(self, spec: Spec, step_seconds: float) -> float:
        left = (spec.steps - self.step) * step_seconds if spec.steps else self._allowance(spec) - self.seconds
        return max(0.0, left)

    def _allowance(self, spec: Spec) -> float:
        """A budget in minutes includes preparing, but slow preparing still leaves half of it to train in."""
        budget = 60 * (spec.minutes or 0)
        return max(budget - self.prepared, budget / 2)
