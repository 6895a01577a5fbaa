"""The Grade tab's "Learn from my corrections": a run like any other, made from the corrected lot."""

import tempfile
import time
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import Any

import gradio as gr

from pages.grade import views
from pages.grade.downloads import with_photos
from pages.grade.lot import Choices, Lot, folders_of
from pages.server import access
from ripeness.apples.saving import save_coco
from ripeness.data.archives import copy_dataset
from ripeness.errors import InputError
from ripeness.training import background, catalog, space

STEPS = 200
MOST_UNCORRECTED = 100  # photos, which show what should stay as it is


@access.owner_only
def start(lot: Lot, *typed: Any) -> str:
    """Gives the run's name."""
    space.require_training()
    reports = dict(enumerate(with_photos(lot, Choices(*typed))))
    if not (corrected := [reports.pop(photo) for photo, own in lot.corrections.items() if own]):
        raise InputError("Correct an apple first.")
    others = [report for report in reports.values() if report.apples]
    _, grader, defects = folders_of(lot.models)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary, "corrections")
        save_coco(corrected + others[:: 1 + len(others) // MOST_UNCORRECTED], folder)
        data = copy_dataset(folder)
    options = {"method": "remember", "defects": str(defects)}
    return background.start(catalog.plan("grader", data, steps=STEPS, start=grader, options=options)).name


def follow(name: str) -> Iterator[tuple[str, Any]]:
    """Says how the run is doing, and at its end chooses its grader."""
    access.require_owner()
    run = next(run for run in catalog.list_runs() if run.name == name)
    while (status := run.status).active:
        yield f'<p role="status">{escape(status.message or "Learning…")}</p>', gr.skip()
        time.sleep(1)
    if status.state != "finished":
        yield views.alert(f"{name} did not finish. {status.message}"), gr.skip()
        return
    chosen = gr.update(choices=list(access.weights("grader")), value=f"{name} (run)")
    yield f'<p role="status">{escape(_outcome(name, status.validation))}</p>', chosen


def _outcome(name: str, scores: dict[str, float]) -> str:
    learnt = "No grade differed from the models', so there was nothing to learn."
    if "corrections_learnt" in scores:
        learnt = f"It gives {scores['corrections_learnt']:.0%} of the corrected apples your grade."
    held_out = "With one photo, none could be held out to check it."
    if "accuracy" in scores:
        held_out = (
            f"On photos held out in turn, grades agree with this lot's on {scores['accuracy_before']:.1%} "
            f"of apples before, and {scores['accuracy']:.1%} after."
        )
    return f"The grader is now {name}. {learnt} {held_out}"
