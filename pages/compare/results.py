"""Under the Compare tab's viewer: a comparison's tables and charts, and the paper's own figures."""

from collections.abc import Callable
from html import escape
from typing import Any

import gradio as gr

from pages.compare import charts
from pages.server import access
from pages.shared.events import QUIET
from pages.shared.tables import note, table
from ripeness.ripening.methods.registry import METHODS
from ripeness.studies.compare import tables
from ripeness.studies.results import Results

STUDY = "compare"
NO_SCORES = "<p>This crop has no scores yet. Compare on your own photos, or choose one from the list.</p>"
PAPER = table(
    ["Method", "FID ↓", "LPIPS ↓", "PSNR ↑", "SSIM ↑", "Training hours ↓"],
    [
        ["RipenessGAN", "55.2", "0.366", "16.18", "0.426", "2.1"],
        ["CycleGAN", "119.0", "0.410", "15.79", "0.218", "3.5"],
        ["DDPM", "73.2", "0.446", "16.29", "0.470", "8.2"],
    ],
    {(0, 1), (0, 2), (2, 3), (2, 4), (0, 5)},
)
PAPER_NOTE = (
    "**The paper's own figures, measured on other data:** unpaired jujubes, with other sample counts, on "
    "four RTX 3090 GPUs (its Table 1 and section 3.3). They do not compare with the ones above."
)


def build(tab: gr.Tab, crop: gr.Dropdown, name_of: Callable[[str | None], str]) -> None:
    """The comparison that is shown follows the `crop` list, whose labels `name_of` turns into crops."""

    def choices(label: str | None) -> Any:
        studies = access.studies(STUDY)
        own = (key for key, found in studies.items() if found.data == name_of(label))
        return gr.update(choices=list(studies), value=next(own, None))

    gr.Markdown("## Scores")
    with gr.Row():
        chosen = gr.Dropdown([], label="Comparison", allow_custom_value=True, min_width=200)
        lowest = gr.Checkbox(label="Score all at the lowest resolution", min_width=200)
        train = gr.Button("Compare on your own photos", size="md", min_width=200)
    scores = gr.HTML(elem_id="compare-scores")
    with gr.Row():
        plots = [gr.Plot(show_label=False, container=False, min_width=320) for _ in range(3)]
    with gr.Accordion("Scores by stage", open=False):
        stages = gr.HTML()
    costs = gr.HTML(elem_id="compare-costs")
    gr.Markdown(PAPER_NOTE)
    gr.HTML(PAPER)

    gr.on([tab.select, crop.change], choices, crop, chosen, trigger_mode="always_last", **QUIET)
    outputs = [scores, stages, costs, *plots]
    gr.on(
        [chosen.change, lowest.change], _show, [chosen, lowest], outputs, trigger_mode="always_last", **QUIET
    )
    train.click(None, js=f"() => window.compareViewer.train('{STUDY}')")


def _show(chosen: str | None, lowest: bool) -> tuple:
    found = access.studies(STUDY).get(chosen or "")
    if found is None:
        return NO_SCORES, "", "", None, None, None
    findings = found.findings
    size = findings["sizes"][-1 if lowest else 0]
    meanings = "".join(
        f"<div><dt>{name}:</dt> <dd>{text}</dd></div>" for name, text in tables.meanings().items()
    )
    return (
        f'<p class="winners">{escape(tables.winners(findings, size))}</p>'
        + table(*tables.summary(findings, size))
        + f'<dl class="meanings">{meanings}</dl>'
        + note(_method(found, size)),
        table(*tables.by_stage(findings, size)),
        "<h3>What each costs</h3>"
        + table(*tables.costs(findings))
        + note("Training MB is the most that tensors hold in a step. Times are the generator's alone.")
        + _samples(findings),
        charts.by_stage(findings, size, "fid"),
        charts.by_stage(findings, size, "lpips"),
        None if "crop" in findings else charts.over_time(findings),
    )


def _method(found: Results, size: int) -> str:
    ((unit, amount),) = found.budget.items()
    trained = f"Each network trained for {amount:g} {unit} on {found.hardware}, with one seed."
    if "crop" in found.findings:
        trained = f"These are the weights in use, whose budgets differ, scored on {found.hardware}."
    return (
        f"Data: {found.data}. {trained} Scored at {size} px; each method's own size and budget are below. "
        + tables.protocol(found.findings)
    )


def _samples(findings: dict[str, Any]) -> str:
    """A strip for each method that can draw from noise."""
    strips = ""
    for method, row in findings["rows"].items():
        name = escape(METHODS[method].label)
        figures = "".join(
            f'<figure><img alt="{name} samples" src="{escape(point["from_noise"])}">'
            f"<figcaption>{point['minutes']:g} minutes, step {point['steps']:,}</figcaption></figure>"
            for point in row.get("curve", [])
            if "from_noise" in point
        )
        if figures:
            strips += f"<h3>{name} over training: each stage from noise</h3>"
            strips += f'<div class="noise">{figures}</div>'
    return strips
