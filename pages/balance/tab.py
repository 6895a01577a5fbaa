"""The Balance tab: fill a data set's short classes with synthetic fruit, and find out whether that helps."""

import shutil
import time
from pathlib import Path
from typing import Any

import gradio as gr

from pages.balance import data, study, views
from pages.balance.data import Chosen
from pages.server import access, upkeep
from pages.server.errors import plain_errors
from pages.shared import class_charts, classifier_results, picker
from pages.shared.choices import all_crops, folder_of, offer_datasets, refreshed
from pages.shared.events import PRIVATE, QUIET, stop_on_leaving
from ripeness.balance.packing import pack
from ripeness.data import archives
from ripeness.errors import InputError
from ripeness.ripening.methods.registry import METHODS, weights_for
from ripeness.training.options import parse_stages

PRACTICE_CROP = "coffee"
ANY_CROP = "The one in the photos"


def build(demo: gr.Blocks, tab: gr.Tab) -> None:
    chosen, watched = gr.State(), gr.State("")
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
            crop = picker.crop_list([ANY_CROP, *all_crops()], "balance-crop")
            methods = [(method.label, key) for key, method in METHODS.items()]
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
    studies = classifier_results.build(tab)

    shown = [report, chart, preview, download]
    working: dict[str, Any] = PRIVATE | {"concurrency_id": "balance", "show_progress_on": report}
    upload.upload(_upload, [upload, chosen], [chosen, folder, *shown], **working)
    practice.click(_practice, chosen, [chosen, folder, *shown, crop], **working)
    folder.input(_pick, [folder, chosen], [chosen, folder, *shown], trigger_mode="always_last", **working)
    request = [chosen, crop, method, per_class, stages]
    run.click(_balance, request, shown, **working)

    timer = gr.Timer(study.POLL_SECONDS, active=False)
    watching = {"fn": study.watch, "inputs": watched, "outputs": [status, timer, studies], **QUIET}
    tab.select(_enter, [crop, watched], [crop, folder, watched], **QUIET).success(**watching)
    asked = ask.click(_ask, request, [watched, chosen, studies], show_progress_on=status, **PRIVATE)
    asked.success(**watching)
    timer.tick(**watching)
    stop_on_leaving(tab, timer)


def _enter(crop: str, watched: str) -> tuple[Any, Any, str]:
    owner = access.is_owner()
    folders = gr.update(visible=owner, choices=list(archives.list_datasets()) if owner else [])
    return refreshed([ANY_CROP, *all_crops()], crop, ANY_CROP), folders, study.running() or watched


@plain_errors()
def _upload(file: str, earlier: Chosen | None) -> tuple:
    return _choose(data.unpack(Path(file)), earlier)


@plain_errors()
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
    listed = None if chosen.temporary else offer_datasets(chosen.folder)
    return (
        chosen,
        gr.skip() if typed else listed,
        views.found(chosen.folder.name, layout.counts, layout.notes),
        gr.update(value=class_charts.counts(layout.counts, layout.counts), visible=True),
        "",
        gr.update(visible=False),
    )


def _request(chosen: Chosen | None, crop: str, method: str) -> tuple[Path, Path]:
    """The data folder, and the method's weights from among those that this visitor may use."""
    from ripeness.balance.layout import read_layout
    from ripeness.ripening.crops import commonest_crop

    if chosen is None:
        raise InputError("Upload a data set first.")
    if crop == ANY_CROP:
        found = commonest_crop(read_layout(chosen.opened()).photos, access.crops().values())
    else:
        found = access.crop_folder(crop, all_crops())
    return chosen.opened(), weights_for(found, method, access.weights)


@plain_errors()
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
    data.check_size(method, sum(plan.needs), plan.layout.photos)

    def show(done: int, total: int | None) -> None:
        data.check_time(began)
        if done % 16 == 1:
            progress((done, total), "Ripening", unit="images")

    out = upkeep.output_folder() / f"{folder.name}-balanced"
    try:
        result = plan.write(out, progress=show)
        before, after = (
            {k: getattr(v, when) for k, v in result.classes.items()} for when in ("before", "after")
        )
        return (
            views.balanced(folder.name, result),
            gr.update(value=class_charts.counts(before, after), visible=True),
            views.preview(result),
            gr.update(value=str(pack(out)), visible=True),
        )
    finally:
        shutil.rmtree(out, ignore_errors=True)


@access.owner_only
def _ask(chosen: Chosen | None, crop: str, method: str, per_class: int | None, stages: str) -> tuple:
    folder, weights = _request(chosen, crop, method)
    settings = weights, method, per_class, parse_stages(stages)
    study.check(folder, *settings)
    assert chosen is not None
    chosen = chosen.lasting()
    return study.start(chosen.folder, *settings), chosen, classifier_results.choices()
