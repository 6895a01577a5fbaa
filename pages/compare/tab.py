"""The Compare tab: one photo and one slider drive every method. The results come below."""

import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import gradio as gr

from pages.balance import results as balance_results
from pages.compare import results
from pages.server import access
from pages.shared import crops, inputs, look
from ripeness import checkpoints, paths
from ripeness.data.examples import Example, examples
from ripeness.errors import InputError
from ripeness.ripening.methods.registry import METHODS, weights_for

FIRST_CROP = "avocado"
WITH_FUTURE = "Known future"
NOTE = (
    "Shown is the photo's largest whole fruit. Under each picture runs its colour from day 0 to 56: "
    "CycleGAN and DDPM know only stages, so they step. Times are for one frame, on this server, just now."
)


@dataclass(frozen=True)
class Shown:
    crop: str = FIRST_CROP
    photo: Path | None = None
    label: str = ""  # an example's; an upload has none
    key: str = field(default_factory=secrets.token_hex)  # tells a slow frame of an earlier photo


def build(demo: gr.Blocks, tab: gr.Tab) -> None:
    shown, scene, frame = gr.State(Shown()), gr.JSON(visible=False), gr.JSON(visible=False)
    with gr.Row():
        with gr.Column(scale=5, min_width=320):
            viewer = gr.HTML(
                look.static("compare/compare.html"),
                js_on_load=look.static("compare/compare.js"),
                apply_default_css=False,
                elem_id="compare-viewer",
            )
        with gr.Column(scale=2, min_width=280):
            crop = gr.Dropdown(
                list(crops.all_methods()),
                value=FIRST_CROP,
                label="Crop",
                allow_custom_value=True,
                elem_id="compare-crop",
            )
            with gr.Column(elem_id="compare-upload", min_width=0):
                upload = inputs.photo_input()
            gallery, fetch = inputs.example_gallery()
            gr.Markdown(NOTE, elem_classes="note")
    results.build(demo, tab)
    balance_results.build(demo, tab)

    quiet: dict[str, Any] = {"api_visibility": "private", "show_progress": "hidden"}
    showing: dict[str, Any] = quiet | {
        "outputs": [shown, scene],
        "trigger_mode": "multiple",
        "concurrency_id": "compare",
        "show_progress": "minimal",
        "show_progress_on": viewer,
    }
    for event in (
        # The viewer asks for its first photo itself: Gradio draws a tab only once it is opened.
        gr.on([viewer.input, crop.change], _change_crop, [crop, shown], **showing),
        upload.upload(_upload, [crop, upload], **showing),
        gallery.select(_pick, crop, **showing),
    ):
        event.success(None, scene, js="scene => window.compareViewer.show(scene)")
    # A queue of its own, so that the slow method holds up nothing else.
    slow = viewer.submit(_slow, shown, frame, trigger_mode="multiple", concurrency_id="compare_slow", **quiet)
    slow.success(None, frame, js="frame => window.compareViewer.add(frame)")
    tab.select(lambda: gr.Dropdown(list(crops.all_methods())), None, crop, **quiet)
    gr.on([tab.select, crop.change], _thumbnails, crop, gallery, **quiet)
    fetch.click(inputs.download_examples, show_progress_on=gallery, api_visibility="private").success(
        _thumbnails, crop, gallery, **quiet
    )


def _folder(crop: str) -> Path:
    """A shipped crop gives way to its row of the comparison, which had the same budget as the others."""
    if crop not in (known := crops.all_methods()):
        raise InputError("Choose a crop from the list.")
    equal = paths.CHECKPOINTS / f"{crop}-equal"
    return equal if equal.is_dir() else known[crop]


def _series(crop: str) -> dict[Path, Any]:
    from ripeness.data.series import example_series

    about = checkpoints.read_config(_folder(crop)).model
    return {series.source.path: series for series in example_series(about["crop"], len(about["stages"]))}


def _examples(crop: str) -> list[Example]:
    with suppress(InputError):
        known = [Example(path, WITH_FUTURE) for path in _series(crop)]
        others = examples(checkpoints.read_config(_folder(crop)).model["crop"])
        return known + [example for example in others if not (known and example.label == "Test photo")]
    return []


def _thumbnails(crop: str) -> list:
    return inputs.shown(_examples(crop))


def _example(crop: str, index: int) -> Shown:
    return next((Shown(crop, item.path, item.label) for item in _examples(crop)[index:]), Shown(crop))


def _change_crop(crop: str, shown: Shown) -> tuple[Shown, dict]:
    """A visitor's own photo stays; an example gives way to one of the new crop."""
    return _show(Shown(crop, shown.photo) if shown.photo and not shown.label else _example(crop, 0))


def _upload(crop: str, file: str) -> tuple[Shown, dict]:
    return _show(Shown(crop, Path(file)))


def _pick(crop: str, picked: gr.SelectData) -> tuple[Shown, dict]:
    return _show(_example(crop, picked.index))


def _photo(shown: Shown) -> Path:
    if shown.photo is None:
        raise InputError("Upload a photo of this crop.")
    return shown.photo if shown.label else inputs.kept(shown.photo)


def _show(shown: Shown) -> tuple[Shown, dict]:
    from pages.compare import side_by_side

    try:
        folder, photo, weights = _folder(shown.crop), _photo(shown), {}
        for method in METHODS:
            with suppress(InputError):
                weights[method] = weights_for(folder, method, access.weights)
        series = _series(shown.crop)[photo] if shown.label == WITH_FUTURE else None
        return shown, side_by_side.scene(photo, folder, weights, series) | {"key": shown.key}
    except InputError as error:
        return shown, {"message": str(error)}


def _slow(shown: Shown, asked: gr.EventData) -> dict:
    from pages.compare.side_by_side import SLOW, slow_frame

    try:
        folder, stage = _folder(shown.crop), int(asked.stage)
        frame = slow_frame(_photo(shown), folder, weights_for(folder, SLOW, access.weights), stage)
        return frame | {"key": shown.key, "stage": stage}
    except InputError as error:
        return {"key": shown.key, "message": str(error)}
