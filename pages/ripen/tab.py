"""The Ripen tab. What needs torch is imported on first use, so that the page opens without it."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gradio as gr
from plotly.graph_objects import Figure

from pages.ripen.chart import colour_chart
from pages.server import access
from pages.shared import inputs, look
from ripeness import checkpoints
from ripeness.data.examples import Example, examples
from ripeness.errors import InputError

if TYPE_CHECKING:
    from ripeness.ripening.ripener import Ripening

TASK, FIRST_CROP = "ripenessgan", "avocado"
SCALE_NOTE = "Growth day is a ripeness scale that a crop's stages share evenly, not a calendar."
CHART_NOTE = (
    "**Colour by day.** Lines: this photo's fruit. Bands: the middle 80% of the real training fruits."
)


@dataclass(frozen=True)
class Shown:
    """What one visitor is looking at."""

    photo: Path | None = None
    label: str = ""  # an example's; an upload has none
    curve: tuple | None = None


def build(demo: gr.Blocks, tab: gr.Tab) -> None:
    shown, scene = gr.State(Shown()), gr.JSON(visible=False)
    day, made = gr.Number(visible=False), gr.File(visible=False)
    with gr.Row():
        with gr.Column(scale=5, min_width=320):
            viewer = gr.HTML(
                look.static("ripen/ripen.html"),
                js_on_load=look.static("ripen/ripen.js"),
                apply_default_css=False,
                elem_id="ripen-viewer",
            )
            gr.Markdown(SCALE_NOTE, elem_classes="note")
        with gr.Column(scale=2, min_width=280):
            # Any label is let through, as runs come and go; `_folder` checks it.
            crop = gr.Dropdown(
                list(access.crops(TASK)), value=FIRST_CROP, label="Crop", allow_custom_value=True
            )
            upload = inputs.photo_input()
            gallery, fetch = inputs.example_gallery()
            frame = gr.Button("Download this day (PNG, full size)", size="md")
            timelapse = gr.Button("Download time-lapse (GIF)", size="md")
    gr.Markdown(CHART_NOTE)
    chart = gr.Plot(show_label=False, container=False)

    private: dict[str, Any] = {"api_visibility": "private"}
    quiet = private | {"show_progress": "hidden"}
    # One queue for all, so that the last request is the last one drawn.
    showing: dict[str, Any] = private | {
        "outputs": [shown, scene],
        "trigger_mode": "multiple",
        "concurrency_id": "ripen",
        "show_progress": "minimal",
        "show_progress_on": viewer,
    }
    for event in (
        gr.on([demo.load, crop.change], _change_crop, [crop, shown], **showing),
        upload.upload(_upload, [crop, upload], **showing),
        gallery.select(_pick, crop, **showing),
    ):
        drawn = event.success(None, scene, js="scene => window.ripenViewer.show(scene)")
        drawn.then(_chart, shown, chart, trigger_mode="always_last", **quiet)
    gr.on([demo.load, tab.select], lambda: gr.Dropdown(list(access.crops(TASK))), None, crop, **quiet)
    gr.on([demo.load, crop.change], _thumbnails, crop, gallery, **quiet)
    fetch.click(inputs.download_examples, show_progress_on=gallery, **private).success(
        _thumbnails, crop, gallery, **quiet
    )
    with_day = "(crop, shown) => [crop, shown, window.ripenViewer.day()]"
    for saving in (
        frame.click(save_frame, [crop, shown, day], made, js=with_day, show_progress_on=viewer, **private),
        timelapse.click(_save_timelapse, [crop, shown], made, show_progress_on=viewer, **private),
    ):
        saving.success(None, made, js=inputs.SAVE_FILE)


def warm_up() -> None:
    from ripeness.ripening.ripener import load_networks

    with suppress(InputError):  # the tab itself says what is wrong
        load_networks(FIRST_CROP)


def _folder(crop: str) -> Path:
    if crop not in (known := access.crops(TASK)):
        raise InputError(f"Choose a crop from the list: {', '.join(known)}.")
    return known[crop]


def _examples(crop: str) -> list[Example]:
    folder = access.crops(TASK).get(crop)
    return examples(checkpoints.read_config(folder).model["crop"]) if folder else []


def _thumbnails(crop: str) -> list:
    return inputs.shown(_examples(crop))


def _example(crop: str, index: int) -> Shown:
    return next((Shown(item.path, item.label) for item in _examples(crop)[index:]), Shown())


def _change_crop(crop: str, shown: Shown) -> tuple[Shown, dict]:
    """A visitor's own photo stays; an example gives way to one of the new crop."""
    return _show(crop, shown if shown.photo and not shown.label else _example(crop, 0))


def _upload(crop: str, file: str) -> tuple[Shown, dict]:
    return _show(crop, Shown(Path(file)))


def _pick(crop: str, picked: gr.SelectData) -> tuple[Shown, dict]:
    return _show(crop, _example(crop, picked.index))


def _show(crop: str, shown: Shown) -> tuple[Shown, dict]:
    from pages.ripen.preview import plain_preview, preview
    from ripeness.ripening.ripener import NoFruitError

    shown = replace(shown, curve=None)
    try:
        ripening = _ripening(crop, shown)
    except NoFruitError as error:
        message = f"{error} Check the crop, or try a closer or brighter photo."
        return shown, plain_preview(shown.photo or "") | {"message": message}
    except InputError as error:
        return Shown(), {"message": str(error)}
    scene = preview(ripening) | {"label": shown.label}
    curve = scene["keyDays"], scene["lab"], ripening.config.real_range, scene["ownDay"]
    return replace(shown, curve=curve), scene


def _ripening(crop: str, shown: Shown) -> "Ripening":
    from ripeness.ripening.ripener import Ripening

    folder = _folder(crop)
    if shown.photo is None:
        raise InputError("Upload a photo of this crop.")
    return Ripening(inputs.kept(shown.photo), folder)


def _chart(shown: Shown) -> Figure | None:
    return colour_chart(*shown.curve) if shown.curve else None


@look.plain_errors()
def save_frame(crop: str, shown: Shown, day: float) -> str:
    from ripeness.ripening.export import save_frames

    ripening = _ripening(crop, shown)
    return str(next(save_frames(ripening, [day], inputs.output_folder(), Path(str(shown.photo)).stem)))


@look.plain_errors()
def _save_timelapse(crop: str, shown: Shown) -> str:
    from ripeness.ripening.export import save_timelapse

    ripening, name = _ripening(crop, shown), f"{Path(str(shown.photo)).stem}_timelapse.gif"
    return str(save_timelapse(ripening, inputs.output_folder() / name))
