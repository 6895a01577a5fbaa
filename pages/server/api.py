"""The documented gradio_client endpoints. Unlike the tabs' events, they keep no state between calls."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import gradio as gr

from pages.grade import lot as grade_lot
from pages.ripen import tab as ripen
from pages.shared import look
from ripeness.apples.reports import GradeSettings
from ripeness.errors import InputError


def build() -> None:
    with gr.Column(visible=False):
        photo, frame, report = gr.File(label="photo"), gr.File(label="PNG"), gr.JSON(label="report")
        # Gradio's own sample on the API page is a PDF at a web address, and this app takes neither.
        photo.example_payload = lambda: gr.FileData(path="photo.jpg", url="photo.jpg").model_dump()  # type: ignore[method-assign]
        crop, day = gr.Textbox(ripen.FIRST_CROP, label="crop"), gr.Number(42, label="day")
        sensitivity = gr.Number(GradeSettings.sensitivity, label="sensitivity")
        gr.Button().click(ripen_photo, [photo, crop, day], frame, api_name="ripen")
        gr.Button().click(grade_photo, [photo, sensitivity], report, api_name="grade")


@look.plain_errors()
def ripen_photo(photo: str, crop: str, day: float) -> str:
    """The photo as a full-size PNG, with its fruit at a growth day from 0 to 56."""
    _require(photo=photo, day=day)
    return ripen.save_frame(crop, ripen.Shown(Path(photo)), day)


@look.plain_errors()
def grade_photo(photo: str, sensitivity: float) -> dict[str, Any]:
    """Each apple's box, grade and defects, as `ripeness grade --json` gives them."""
    _require(photo=photo, sensitivity=sensitivity)
    lot = grade_lot.inspect_lot([Path(photo)], tuple(f"apple-{task}" for task in grade_lot.MODELS))
    (report,) = grade_lot.judged(
        lot.inspections, sensitivity, 100 * GradeSettings.moderate, 100 * GradeSettings.severe
    )
    if report.error:
        raise InputError(report.error)
    return replace(report, file=Path(photo).name).as_json()


def _require(**given: object) -> None:
    for name, value in given.items():
        if value is None:
            raise InputError(f"Give a {name}.")
