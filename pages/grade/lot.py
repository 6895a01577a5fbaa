"""A visitor's photos on the Grade tab, inspected once and judged at each change of settings."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import gradio as gr

from pages.server import access, upkeep
from ripeness.apples.reports import GradeReport, GradeSettings
from ripeness.apples.saving import named_apart
from ripeness.errors import InputError
from ripeness.lots.acceptance import Tolerance

if TYPE_CHECKING:
    from ripeness.apples.corrections import Correction
    from ripeness.apples.inspector import Inspection, Inspector

MODELS = {"finder": "apple-finder", "grader": "apple-grader", "defects": "apple-defects"}  # by task


@dataclass(frozen=True)
class Lot:
    """One visitor's photos, with what these models saw in them."""

    files: list[Path] = field(default_factory=list)
    models: tuple[str, ...] = ()
    inspections: list[Inspection] = field(default_factory=list)
    chosen: int = 0
    problem: str = ""  # why there are no inspections
    key: str = ""  # of an uploaded lot, by which a reloaded page finds it
    corrections: dict[int, tuple[Correction, ...]] = field(default_factory=dict)  # by photo


def folders_of(models: tuple[str, ...]) -> list[Path]:
    """A name from the browser is only ever looked up."""
    folders = [access.weights(task).get(label) for task, label in zip(MODELS, models, strict=True)]
    if None in folders:
        raise InputError("Choose each model from its list, under Damage levels and models.")
    return list(filter(None, folders))


def inspector_of(models: tuple[str, ...]) -> Inspector:
    from ripeness.apples.inspector import Inspector

    return Inspector(*folders_of(models))


def inspect_lot(files: list[Path], models: tuple[str, ...], progress: gr.Progress | None = None) -> Lot:
    inspections = []
    try:
        for inspection in inspector_of(models).inspect_all([upkeep.kept(file) for file in files]):
            inspections.append(inspection)
            if progress is not None and len(files) > 1:
                progress((len(inspections), len(files)), "Grading", unit="photos")
    except InputError as error:
        return Lot(files, models, problem=error.on_page)
    first = next((number for number, inspection in enumerate(inspections) if not inspection.error), 0)
    return Lot(files, models, inspections, first)


class Choices(NamedTuple):
    """The tab's settings as they were typed, with shares in percent."""

    sensitivity: float
    moderate: float | None
    severe: float | None
    defective: float | None
    decayed: float | None
    problems_only: bool

    @property
    def settings(self) -> GradeSettings:
        return GradeSettings(self.sensitivity, (self.moderate or 0) / 100, (self.severe or 0) / 100)

    @property
    def tolerance(self) -> Tolerance:
        return Tolerance((self.defective or 0) / 100, (self.decayed or 0) / 100)


def judged(lot: Lot, choices: Choices) -> list[GradeReport]:
    """A report for each photo, under a name that no other in the lot has."""
    from ripeness.apples.verdict import judge

    settings = choices.settings
    return named_apart(
        [judge(each, settings, lot.corrections.get(n, ())) for n, each in enumerate(lot.inspections)]
    )
