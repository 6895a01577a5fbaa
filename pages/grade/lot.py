"""A visitor's photos on the Grade tab, inspected once and judged at each change of settings."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import gradio as gr

from pages.server import access
from pages.server.errors import plain_errors
from ripeness.apples.reports import GradeReport, GradeSettings
from ripeness.errors import InputError

if TYPE_CHECKING:
    from ripeness.apples.inspector import Inspection

MODELS = {"finder": "apple-finder", "grader": "apple-grader", "defects": "apple-defects"}  # by task
OWNER_PHOTOS, VISITOR_PHOTOS = 2000, 200  # a lot holds up everyone else's


@dataclass(frozen=True)
class Lot:
    """One visitor's photos, with what the networks saw in them."""

    inspections: list[Inspection] = field(default_factory=list)
    chosen: int = 0


@plain_errors()
def inspect_lot(files: list[Path], models: tuple[str, ...], progress: gr.Progress | None = None) -> Lot:
    from ripeness.apples.inspector import Inspector

    if len(files) > (most := OWNER_PHOTOS if access.is_owner() else VISITOR_PHOTOS):
        raise InputError(
            f"The page takes {most:,} photos at a time. `ripeness grade FOLDER` takes any number."
        )
    folders = [access.weights(task).get(label) for task, label in zip(MODELS, models, strict=True)]
    if None in folders:
        raise InputError("Choose each model from its list.")
    inspections = []
    for inspection in Inspector(*filter(None, folders)).inspect_all(files):
        inspections.append(inspection)
        if progress is not None and len(files) > 1:
            progress((len(inspections), len(files)), "Grading", unit="photos")
    return Lot(inspections, next((n for n, inspection in enumerate(inspections) if not inspection.error), 0))


@plain_errors()
def judged(
    inspections: list[Inspection], sensitivity: float, moderate: float | None, severe: float | None
) -> list[GradeReport]:
    from ripeness.apples.verdict import judge

    settings = GradeSettings(sensitivity, (moderate or 0) / 100, (severe or 0) / 100)
    return [judge(inspection, settings) for inspection in inspections]
