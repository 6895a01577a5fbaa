"""What Ripen and Grade share for a lot: its size limit, and its report's name and button."""

from collections.abc import Callable
from datetime import date
from typing import Any

import gradio as gr

from pages.server import access, upkeep
from pages.shared.events import PRIVATE, SAVE_FILE
from ripeness.lots.report import LotReport

OWNER_PHOTOS, VISITOR_PHOTOS = 2000, 200  # a lot holds up everyone else's
# Fills an event's first input with the visitor's date, which need not be the server's. Sweden's form is ISO.
WITH_TODAY = '(_, ...others) => [new Date().toLocaleDateString("sv"), ...others]'


def most_photos() -> int:
    return OWNER_PHOTOS if access.is_owner() else VISITOR_PHOTOS


def report_button(
    write: Callable[..., str], given: list[Any], file: gr.File, busy: Any, when: Callable | None = None
) -> None:
    """A click downloads the file that `write(today, name, *given)` gives, after the event `when(button)`."""
    with gr.Row(equal_height=True):
        name = gr.Textbox(label="Lot name", placeholder="Lot name", container=False, max_length=200)
        button = gr.Button("Download lot report (HTML)", size="md")
    inputs = [gr.Textbox(visible=False), name, *given]
    listen = when(button).success if when else button.click
    written = listen(write, inputs, file, js=WITH_TODAY, show_progress_on=busy, **PRIVATE)
    written.success(None, file, js=SAVE_FILE)


def save(report: LotReport, name: str | None, today: str) -> str:
    target = upkeep.output_folder() / "lot-report.html"
    return str(report.save(target, name or "", date.fromisoformat(today)))
