"""What an apple study writes, and what may be read into it. No torch here: the Grade tab reads it."""

import statistics
from typing import Any

from pydantic import BaseModel

# Standard errors, by the number of seeds: Tukey's 5% limit for four rows.
RANGE = {2: 5.8, 3: 4.5, 4: 4.2}
SHIPPED_ROW = "Ours, as shipped"
# Without and with generated apples: trained anew, and fine-tuned from the shipped model.
GENERATED_ROWS = (
    ("Real apples", "Real and generated"),
    ("Fine-tuned on real", "Fine-tuned on real and generated"),
)


class Row(BaseModel):
    """One model in a study's table."""

    name: str
    runs: list[dict[str, Any]] = []  # each seed's scores; none if the row was not run
    images: int | None = None  # seen in one run
    parameters: int | None = None
    ms: float | None = None
    note: str = ""

    def values(self, score: str) -> list[float]:
        return [run[score] for run in self.runs if score in run]

    def mean(self, score: str) -> float | None:
        return statistics.mean(values) if (values := self.values(score)) else None

    def spread(self, score: str) -> float | None:
        """The standard deviation between seeds."""
        return statistics.stdev(values) if len(values := self.values(score)) > 1 else None


class Findings(BaseModel):
    """An apple study's rows, and how they were scored."""

    score: str  # the headline: accuracy or mAP
    split: str
    photos: int
    runtime: str
    settings: dict[str, Any]
    rows: list[Row]

    def noise(self, score: str) -> float | None:
        """The gap that two rows need to count as different, from the pooled spread between seeds."""
        seeded = [row for row in self.rows if len(row.runs) > 1]
        variances = [statistics.variance(row.values(score)) / len(row.runs) for row in seeded]
        return RANGE[min(4, len(seeded[0].runs))] * statistics.mean(variances) ** 0.5 if seeded else None

    def verdict(self) -> str:
        """What the scores show, in plain words."""
        rows = {row.name: row for row in self.rows}
        if GENERATED_ROWS[0][0] in rows:
            return self._about_generated(rows)
        trained = [row for row in self.rows if row.images]
        ranked = sorted(((row.mean(self.score) or 0.0, row.name) for row in trained), reverse=True)
        (top, leader), noise = ranked[0], self.noise(self.score)
        if len(ranked) == 1:
            return "Only one row was trained."
        if noise is None:
            return (
                f"At this budget, {self.score} runs from {ranked[-1][0]:.1%} ({ranked[-1][1]}) to {top:.1%} "
                f"({leader}). With one seed a row, a gap of a few points means nothing."
            )
        behind = [name for mean, name in ranked if top - mean > noise]
        limit = f"Seeds alone explain a gap of up to {100 * noise:.1f} points."
        if not behind:
            return f"No row is measurably better than another at this budget. {limit}"
        level = [name for _, name in ranked if name not in behind]
        return f"Ahead at this budget: {', '.join(level)}. Measurably behind: {', '.join(behind)}. {limit}"

    def _about_generated(self, rows: dict[str, Row]) -> str:
        def gain(score: str, without: str, added: str) -> float:
            return (rows[added].mean(score) or 0) - (rows[without].mean(score) or 0)

        change, noise = gain(self.score, *GENERATED_ROWS[0]), self.noise(self.score)
        words = f"{self.score} changes by {100 * change:+.1f} points"
        if noise is None:
            words = f"One seed cannot show whether generated apples help: {words}."
        else:
            effect = "helped" if change > 0 else "did harm"
            effect = effect if abs(change) > noise else "did not measurably help"
            words = f"Generated apples {effect}: {words}, and seeds alone explain up to {100 * noise:.1f}."
        if GENERATED_ROWS[1][0] in rows:
            without, added = (100 * gain("val", SHIPPED_ROW, name) for name in GENERATED_ROWS[1])
            words += (
                f" Fine-tuned with them, the shipped model changes by {added:+.1f} points on validation;"
                f" without them, by {without:+.1f}."
            )
        return words
