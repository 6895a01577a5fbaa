"""A classifier study's verdict, tables and charts, and the paper's own figures. Two tabs show this."""

from html import escape
from typing import Any

import gradio as gr

from pages.server import access
from pages.shared import class_charts
from pages.shared.events import QUIET
from pages.shared.tables import table
from ripeness.studies.classifier import scores, tables
from ripeness.studies.classifier.options import STUDY
from ripeness.training import catalog
from ripeness.training.run import Run

FIRST = "classifier-scarce-avocado"
PAPER = table(
    ["Trained on", "Accuracy, %", "White ripe", "Semi-red", "Fully red"],
    [
        ["Original data", "97.75", "96.89 / 97.77 / 97.32", "96.21 / 96.70 / 96.46", "97.23 / 97.10 / 97.16"],
        ["+ CycleGAN", "98.67", "99.00 / 99.00 / 99.00", "99.00 / 99.10 / 99.05", "99.20 / 99.00 / 99.10"],
        ["+ DDPM", "98.08", "97.61 / 98.10 / 97.85", "97.77 / 97.80 / 97.78", "97.84 / 97.70 / 97.77"],
        ["+ RipenessGAN", "98.75", "99.01 / 99.10 / 99.05", "98.71 / 99.20 / 98.96", "99.49 / 99.00 / 99.24"],
    ],
    {(3, 1)},
)
PAPER_NOTE = (
    "**The paper's own figures, measured on other data:** its Table 2, for jujubes in balanced classes, as "
    "precision / recall / F1 in percent. It tried neither oversampling nor class weights and gives no "
    "spread. They do not compare with the ones above."
)


def build(tab: gr.Tab) -> gr.Dropdown:
    """Returns the list of studies, so that a tab can show one that has just finished."""
    gr.Markdown("## Do generated images help a classifier?")
    chosen = gr.Dropdown([], label="Study", allow_custom_value=True)
    verdict = gr.HTML(elem_classes="verdict")
    with gr.Row():
        with gr.Column(min_width=320):
            summary = gr.HTML(elem_classes="study")
        chart = gr.Plot(show_label=False, container=False, min_width=320)
    rows, matrices = [], []
    with gr.Row():
        for _ in range(2):
            with gr.Column(min_width=320):
                rows.append(gr.Dropdown([], label="Confusion matrix of", allow_custom_value=True))
                matrices.append(gr.Plot(show_label=False, container=False))
    with gr.Accordion("Precision, recall and F1 by stage", open=False):
        stages = gr.HTML(elem_classes=["study", "by-stage"])
    method = gr.HTML(elem_classes="note")
    gr.Markdown(PAPER_NOTE)
    gr.HTML(PAPER, elem_classes="study")

    tab.select(choices, chosen, chosen, **QUIET)
    outputs = [verdict, summary, chart, stages, method, *rows, *matrices]
    chosen.change(_show, chosen, outputs, trigger_mode="always_last", **QUIET)
    for row, matrix in zip(rows, matrices, strict=True):
        row.input(_confusion, [chosen, row], matrix, trigger_mode="always_last", **QUIET)
    return chosen


def own_runs() -> list[Run]:
    """The owner's studies, the newest first."""
    return [run for run in catalog.list_runs() if run.spec.task == STUDY] if access.is_owner() else []


def label_of(run: Run) -> str:
    return f"{run.name} ({'under way' if run.status.active else 'run'})"


def choices(chosen: str | None = None) -> Any:
    """The user's own studies come first, even before they have a verdict."""
    finished = access.studies(STUDY)
    own = [label_of(run) for run in own_runs() if run.status.active or label_of(run) in finished]
    labels = list(dict.fromkeys([*own, *sorted(finished, key=lambda label: label != FIRST)]))
    return gr.update(choices=labels, value=chosen if chosen in labels else next(iter(labels), None))


def _show(chosen: str | None) -> tuple:
    found = access.studies(STUDY).get(chosen or "")
    own = next((run for run in own_runs() if label_of(run) == chosen), None)
    if found is None:
        line = f"No verdict on {own.spec.data.name} yet." if own else "Choose a study from the list."
        return f"<p>{escape(line)}</p>", "", None, "", "", None, None, None, None
    whose = (
        f"On your data: {found.data}"
        if own
        else f"On the {found.data} photos of a shipped study, not on yours"
    )
    findings = found.findings
    rows, names = findings["rows"], list(tables.rows_of(findings))
    rivals = [key for key in rows if key != scores.FULL]
    last = max(rivals, key=lambda key: (key == "ripenessgan", "generator" in rows[key]))
    pair = [names[0], scores.ROWS[last]]
    said = (escape(line).partition(":") for line in scores.verdicts(findings))
    return (
        f"<h3>{escape(whose)}</h3>"
        + "".join(f"<p><b>{claim}:</b>{figures}</p>" for claim, _, figures in said),
        table(*tables.summary(findings)),
        class_charts.accuracy(findings),
        "".join(table(*tables.by_stage(findings, score)) for score in tables.BY_STAGE),
        f"<p>{escape(tables.method(found))}</p>",
        *(gr.update(choices=names, value=name) for name in pair),
        *(class_charts.confusion(findings, name) for name in pair),
    )


def _confusion(chosen: str | None, name: str) -> Any:
    found = access.studies(STUDY).get(chosen or "")
    if found is None or name not in tables.rows_of(found.findings):
        return None
    return class_charts.confusion(found.findings, name)
