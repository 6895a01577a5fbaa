"""The Balance tab: fill a data set's short classes with synthetic fruit, and find out whether that helps."""

import shutil
import time
from pathlib import Path
from typing import Any

import gradio as gr

from pages.balance import charts, data, results, views
from pages.balance import study as balance_study
from pages.balance.data import Chosen
from pages.balance.results import QUIET
from pages.server import access
from pages.shared import inputs, look
from pages.shared.crops import all_methods
from pages.train.data import folder_of
from ripeness.balance.packing import pack
from ripeness.data import archives
from ripeness.errors import InputError
from ripeness.ripening.methods.registry import METHODS, weights_for
from ripeness.training.options import parse_stages

FIRST_CROP, PRACTICE_CROP = "avocado", "coffee"


def build(demo: gr.Blocks, tab: gr.Tab) -> None:
    chosen, study = gr.State(), gr.State("")
    with gr.Row(elem_classes="balance"):
        with gr.Column(scale=2, min_width=280):
            with gr.Row(elem_id="balance-upload"):
                upload = gr.UploadButton(
                    "Upload a zip", variant="primary", file_types=[".zip"], size="md", min_width=130
                )
                practice = gr.Button("Try a rendered set", size="md", min_width=130)
            folder = gr.Dropdown(
                [],
                label="Data set",
                info="Or pick one, or type a folder's path and press Enter.",
                allow_custom_value=True,
                visible=False,
                elem_id="balance-data",
            )
            crop = gr.Dropdown(
                list(all_methods()),
                value=FIRST_CROP,
                label="Crop",
                allow_custom_value=True,
                elem_id="balance-crop",
            )
            methods = [(name, key) for key, name in METHODS.items()]
            method = gr.Dropdown(methods, value="ripenessgan", label="Method")
            per_class = gr.Number(
                0,
                label="Images in each class",
                info="0 fills up to the largest class.",
                precision=0,
                elem_id="balance-per-class",
            )
            stages = gr.Textbox(
                label="Stage order",
                info="If the names do not give it: least ripe first, with commas. Others are only copied.",
            )
            run = gr.Button("Balance", variant="primary", elem_id="balance-run")
            ask = gr.Button("Does it help?", elem_id="balance-ask")
            status = gr.HTML(elem_id="balance-status")
        with gr.Column(scale=5, min_width=320):
            report = gr.HTML(views.HINT, elem_id="balance-report", min_height=120)
            download = gr.DownloadButton("Download the balanced set", variant="primary", visible=False)
            chart = gr.Plot(show_label=False, container=False, visible=False)
            preview = gr.HTML(elem_id="balance-preview")
    studies = results.build(demo, tab)

    shown = [report, chart, preview, download]
    working: dict[str, Any] = {
        "api_visibility": "private",
        "concurrency_id": "balance",
        "show_progress_on": report,
    }
    upload.upload(_upload, [upload, chosen], [chosen, folder, *shown], **working)
    practice.click(_practice, chosen, [chosen, folder, *shown, crop], **working)
    folder.input(_pick, [folder, chosen], [chosen, folder, *shown], trigger_mode="always_last", **working)
    request = [chosen, crop, method, per_class, stages]
    run.click(_balance, request, shown, **working)

    timer = gr.Timer(balance_study.POLL_SECONDS, active=False)
    watching = {"fn": balance_study.watch, "inputs": study, "outputs": [status, timer, studies], **QUIET}
    tab.select(_enter, study, [crop, folder, study], **QUIET).success(**watching)
    asked = ask.click(_ask, request, [study, chosen], api_visibility="private", show_progress_on=status)
    asked.success(**watching)
    timer.tick(**watching)

    def leave(event: gr.SelectData) -> Any:
        return gr.skip() if event.value == tab.label else gr.Timer(active=False)

    assert isinstance(tab.parent, gr.Tabs)
    tab.parent.select(leave, None, timer, **QUIET)


def _enter(study: str) -> tuple[Any, Any, str]:
    owner = access.is_owner()
    folders = gr.update(visible=owner, choices=list(archives.list_datasets()) if owner else [])
    return gr.update(choices=list(all_methods())), folders, balance_study.running() or study


@look.plain_errors()
def _upload(file: str, earlier: Chosen | None) -> tuple:
    return _choose(data.unpack(Path(file)), earlier)


@look.plain_errors()
def _practice(earlier: Chosen | None) -> tuple:
    return *_choose(data.practice(), earlier), PRACTICE_CROP


@access.owner_only
def _pick(name: str | None, earlier: Chosen | None) -> Any:
    if not name or Chosen(folder_of(name)) == earlier:
        return gr.skip()
    return _choose(Chosen(folder_of(name)), earlier, name)


def _choose(chosen: Chosen, earlier: Chosen | None, typed: str | None = None) -> tuple:
    from ripeness.balance.layout import read_layout

    layout = read_layout(chosen.folder)
    if earlier:
        earlier.discard()
    listed = (
        gr.update(choices=list(archives.list_datasets()), value=chosen.folder.name)
        if not chosen.temporary
        else None
    )
    return (
        chosen,
        gr.skip() if typed else listed,
        views.found(chosen.folder.name, layout.counts, layout.notes),
        gr.update(value=charts.counts(layout.counts, layout.counts), visible=True),
        "",
        gr.update(visible=False),
    )


def _request(chosen: Chosen | None, crop: str, method: str) -> tuple[Path, Path]:
    """The data folder, and the method's weights from among those that this visitor may use."""
    if chosen is None:
        raise InputError("Upload a data set first.")
    if crop not in (known := all_methods()):
        raise InputError("Choose a crop from the list.")
    return chosen.opened(), weights_for(known[crop], method, access.weights)


@look.plain_errors()
def _balance(
    chosen: Chosen | None,
    crop: str,
    method: str,
    per_class: int | None,
    stages: str,
    progress: gr.Progress = gr.Progress(),  # noqa: B008
) -> tuple:
    from ripeness.balance.balancing import Plan
    from ripeness.balance.layout import read_layout

    began, (folder, weights) = time.monotonic(), _request(chosen, crop, method)
    plan = Plan(read_layout(folder), weights, method, per_class or None, parse_stages(stages))
    sources = [entry.path for own in plan.layout.sources.values() for entry in own]
    data.check_size(method, sum(plan.needs), sources)

    def show(done: int, total: int | None) -> None:
        data.check_time(began)
        if done % 16 == 1:
            progress((done, total), "Ripening", unit="images")

    out = inputs.output_folder() / f"{folder.name}-balanced"
    try:
        result = plan.write(out, progress=show)
        before, after = (
            {k: getattr(v, when) for k, v in result.classes.items()} for when in ("before", "after")
        )
        return (
            views.balanced(folder.name, result),
            gr.update(value=charts.counts(before, after), visible=True),
            views.preview(result),
            gr.update(value=str(pack(out)), visible=True),
        )
    finally:
        shutil.rmtree(out, ignore_errors=True)


@access.owner_only
def _ask(chosen: Chosen | None, crop: str, method: str, per_class: int | None, stages: str) -> tuple:
    chosen = chosen and chosen.lasting()
    request = *_request(chosen, crop, method), method, per_class, parse_stages(stages)
    return balance_study.start(*request), chosen
