"""The Compare tab: one photo and one slider drive every method. The results come below."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gradio as gr

from pages.compare import results
from pages.server import access
from pages.shared import choices, classifier_results, look
from pages.shared.events import QUIET
from pages.shared.picker import PhotoPicker, Picked
from ripeness.data.examples import Example, examples
from ripeness.errors import InputError
from ripeness.ripening.methods.registry import METHODS, comparison_weights, crop_of, weights_for

if TYPE_CHECKING:
    from ripeness.ripening.ripener import Ripening

WITH_FUTURE = "Known future"
NOTE = (
    "Shown is the photo's largest whole fruit. Under each picture runs its colour from day 0 to 56: "
    "CycleGAN and DDPM know only stages, so they step. Times are for one frame, on this server, just now."
)


def build(tab: gr.Tab, on_ripen: gr.State) -> None:
    with gr.Row():
        with gr.Column(scale=5, min_width=320):
            viewer = look.viewer("compare")
        with gr.Column(scale=2, min_width=280):
            picker = PhotoPicker("compare", choices.all_crops, _examples, [tab.select])
            gr.Markdown(NOTE, elem_classes="note")
    results.build(tab, picker.crop, _crop_name)
    classifier_results.build(tab)

    # The viewer asks for a photo whenever it is opened: Gradio draws a tab only then.
    picker.show_in(viewer, viewer.input, _show, leader=on_ripen)
    # A queue of its own, so that a slow method holds up nothing else.
    frame = gr.JSON(visible=False)
    slow = viewer.submit(_slow, picker.picked, frame, trigger_mode="multiple", concurrency_id="slow", **QUIET)
    slow.success(None, frame, js="frame => window.compareViewer.add(frame)")


def _folder(crop: str | None) -> Path:
    return comparison_weights(access.crop_folder(crop, choices.all_crops()))


def _crop_name(crop: str | None) -> str:
    with suppress(InputError):
        return crop_of(_folder(crop)).crop
    return ""


def _series(crop: str | None) -> dict[Path, Any]:
    from ripeness.data.series import example_series

    about = crop_of(_folder(crop))
    return {series.source.path: series for series in example_series(about.crop, len(about.stages))}


def _examples(crop: str) -> list[Example]:
    with suppress(InputError):
        known = [Example(path, WITH_FUTURE) for path in _series(crop)]
        others = examples(crop_of(_folder(crop)).crop)
        return known + [example for example in others if not (known and example.label == "Test photo")]
    return []


def _close_up(picked: Picked) -> "Ripening":
    from pages.compare.side_by_side import close_up, saved_at

    folder = _folder(picked.crop)
    return close_up(picked.sight(), folder, picked.insist, picked.seed, saved_at(folder))


def _show(picked: Picked) -> dict:
    from pages.compare import side_by_side

    folder, weights = _folder(picked.crop), {}
    for method in METHODS:
        with suppress(InputError):
            weights[method] = weights_for(folder, method, access.weights)
    series = _series(picked.crop)[picked.file()] if picked.label == WITH_FUTURE else None
    return side_by_side.scene(_close_up(picked), weights, series) | {"key": picked.key}


def _slow(picked: Picked, asked: gr.EventData) -> dict:
    from pages.compare.side_by_side import saved_at, slow_frame

    about = {"key": picked.key, "method": asked.method, "stage": int(asked.stage)}
    try:
        folder = _folder(picked.crop)
        weights = weights_for(folder, asked.method, access.weights)
        return about | slow_frame(_close_up(picked), weights, about["stage"], saved_at(weights))
    except InputError as error:
        return about | {"message": str(error)}
