"""The Balance tab's "does it help?": a study in the background, and how far it is."""

from html import escape
from pathlib import Path
from typing import Any

import gradio as gr

from pages.shared import classifier_results
from ripeness.errors import InputError
from ripeness.ripening.methods.registry import method_of
from ripeness.studies.classifier.options import ALL, STUDY
from ripeness.training import background, catalog

POLL_SECONDS = 2
MINUTES = 3  # for a generator that has to be trained


def check(folder: Path, weights: Path, method: str, per_class: int | None, stages: list[str] | None) -> None:
    """Refuse now what the study would come to only after minutes."""
    from ripeness.balance.balancing import Plan
    from ripeness.balance.layout import read_layout

    if method not in ALL or method_of(weights) != method:
        raise InputError("The study compares RipenessGAN, CycleGAN or DDPM images. Choose one of those.")
    plan = Plan(read_layout(folder), weights, method, per_class or None, stages)
    plan.synthesizer()
    if not any(plan.needs):
        raise InputError("No class is short. Ask for more under Images in each class.")


def start(folder: Path, weights: Path, method: str, per_class: int | None, stages: list[str] | None) -> str:
    """Returns the run's name."""
    options = {"methods": [method], "crop": str(weights), "per_class": per_class or 0}
    return background.start(catalog.plan(STUDY, folder, minutes=MINUTES, stages=stages, options=options)).name


def running() -> str:
    """The owner's newest study that is under way, so that a reloaded page finds it again."""
    return next((run.name for run in classifier_results.own_runs() if run.status.active), "")


def watch(name: str) -> tuple[Any, Any, Any]:
    """The status line, the timer and the list of studies."""
    run = next((run for run in classifier_results.own_runs() if run.name == name), None)
    if run is None:
        return "", gr.Timer(active=False), gr.skip()
    status, title = run.status, f"<b>{escape(run.name)}</b>"
    if status.active:
        line = escape(status.message or "Reading the photos.") + " The Train tab can stop it."
        bar = f'<progress value="{status.progress:.2f}"></progress>'
        return f"<p>{title}{bar}{line}</p>", gr.Timer(active=True), gr.skip()
    if status.state == "finished":
        shown = classifier_results.choices(classifier_results.label_of(run))
        return f"<p>{title} has finished. Its results are below.</p>", gr.Timer(active=False), shown
    why = escape(status.message or "The Train tab can resume it.")
    line = f'<p class="remark">{title} {status.state}. {why}</p>'
    return line, gr.Timer(active=False), classifier_results.choices()
