"""An apple study's findings as a table. No torch here: the Grade tab reads it."""

from collections.abc import Callable

from ripeness.studies.apples.findings import Findings, Row
from ripeness.studies.table import Table, percent


def summary(findings: Findings) -> Table:
    """A row for each model, less the columns that no row fills."""
    columns: dict[str, Callable[[Row], str | None]] = {
        "Model": lambda row: row.name,
        title(findings.score): lambda row: _percent(row, findings.score) or row.note,
        "Precision": lambda row: _percent(row, "precision"),
        "Recall": lambda row: _percent(row, "recall"),
        "On validation": lambda row: _percent(row, "val"),
        "Images seen": lambda row: f"{row.images:,}" if row.images else None,
        "Parameters": lambda row: f"{row.parameters / 1e6:.2f} M" if row.parameters else None,
        "FPS": lambda row: f"{1000 / row.ms:.0f}" if row.ms else None,
    }
    filled = {name: cell for name, cell in columns.items() if any(map(cell, findings.rows))}
    return Table(list(filled), [[cell(row) for cell in filled.values()] for row in findings.rows])


def title(score: str) -> str:
    return "mAP@0.5" if score == "mAP" else score.title()


def _percent(row: Row, score: str) -> str | None:
    mean = row.mean(score)
    return None if mean is None else percent(mean, row.spread(score))
