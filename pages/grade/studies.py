"""At the foot of the Grade tab: the apple studies. Nothing is read until the section is opened."""

from html import escape
from typing import Any

import gradio as gr

from pages.grade import findings
from pages.server import access
from pages.shared.events import QUIET
from pages.shared.tables import note, table
from ripeness.studies.apples.findings import Findings
from ripeness.studies.apples.tables import summary
from ripeness.training.registry import TASKS

STUDIES = {
    "Graders": "study-graders",
    "Detectors": "study-detectors",
    "Pruning": "study-pruning",
    "Attention": "study-attention",
    "Generated apples: grader": "study-gan-grader",
    "Generated apples: defects": "study-gan-defects",
}
_BOXES = ["Model", "Precision", "Recall", "mAP"]
# The paper's Tables 1 to 4, in percent.
PAPER: dict[str, tuple[int, list[str], list[list[Any]]]] = {
    "study-graders": (
        1,
        ["Model", "Precision", "Recall", "Accuracy", "FPS"],
        [
            ["Their model", 95.6, 93.8, 95.0, 56.5],
            ["GoogLeNet", 87.5, 86.6, 87.2, 48.2],
            ["DenseNet-121", 89.4, 87.3, 88.7, 50.3],
            ["ZFNet", 90.3, 88.6, 89.4, 53.9],
            ["ResNet-50", 92.6, 91.7, 92.2, 52.7],
            ["AlexNet", 84.7, 83.5, 84.1, 46.9],
            ["VGG-19", 87.4, 86.2, 86.8, 44.1],
        ],
    ),
    "study-detectors": (
        2,
        _BOXES,
        [
            ["Their model", 95.3, 93.7, 94.5],
            ["Faster R-CNN", 84.5, 82.3, 83.2],
            ["SSD", 87.8, 86.1, 87.2],
            ["YOLOv3", 85.4, 84.2, 84.7],
            ["YOLOv4", 89.3, 87.9, 88.6],
            ["YOLOv5", 93.2, 91.8, 92.5],
            ["EfficientDet", 94.3, 92.9, 93.7],
            ["FSSD", 83.1, 81.2, 82.6],
        ],
    ),
    "study-pruning": (
        3,
        _BOXES,
        [
            ["No pruning", 93.1, 92.4, 91.3],
            ["Random pruning", 94.3, 93.2, 93.8],
            ["Sparse pruning", 92.9, 90.3, 91.5],
            ["Distillation pruning", 95.3, 93.7, 94.5],
        ],
    ),
    "study-attention": (
        4,
        _BOXES,
        [["CBAM", 95.3, 93.7, 94.5], ["SAM", 93.2, 92.1, 92.8], ["BAM", 94.8, 93.3, 93.9]],
    ),
}


def build() -> None:
    with gr.Accordion(
        "Studies: other networks, pruning, attention and generated apples", open=False
    ) as section:
        with gr.Row():
            study = gr.Radio(
                list(STUDIES.items()), value="study-graders", label="Study", scale=4, min_width=280
            )
            chosen = gr.Dropdown([], label="Results", allow_custom_value=True, min_width=200)
        verdict = gr.HTML(elem_id="grade-study-verdict", padding=False)
        with gr.Row(elem_id="grade-study-charts"):
            charts = [gr.Plot(show_label=False, container=False, min_width=300) for _ in range(2)]
        tables = gr.HTML(elem_id="grade-study-tables", padding=False)
    gr.on(
        [section.expand, study.input, chosen.input],
        show,
        [study, chosen],
        [chosen, verdict, *charts, tables],
        trigger_mode="always_last",
        **QUIET,
    )


def show(study: str, chosen: str | None) -> tuple:
    available = access.studies(study)
    label = chosen if chosen in available else next(iter(available), None)
    choices = gr.update(choices=list(available), value=label)
    own = note(f"To run it on your own photos, choose “{TASKS[study].label}” on the Train tab.")
    if label is None:
        return choices, own, None, None, _paper(study)
    results = available[label]
    found = Findings.model_validate(results.findings)
    tables = table(*summary(found)) + note(findings.method(results, found))
    verdict = f"<p><b>{escape(found.verdict())}</b></p>"
    return choices, verdict, *findings.charts(found), tables + own + _paper(study)


def _paper(study: str) -> str:
    if study not in PAPER:
        return note("The paper gives no figures with and without generated apples.")
    number, header, rows = PAPER[study]
    return (
        f"<h4>The paper's own figures (its Table {number})</h4>"
        + note("Measured on its private photos, with an RTX 3080. They do not compare with ours.")
        + table(header, rows)
    )
