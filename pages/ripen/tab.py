"""The Ripen tab. What needs torch is imported on first use, so that the page opens without it."""

from contextlib import suppress
from typing import TYPE_CHECKING

import gradio as gr
from plotly.graph_objects import Figure

from pages.ripen import lot as lot_panel
from pages.ripen.chart import colour_chart
from pages.ripen.forecast import forecast
from pages.server import access, upkeep
from pages.server.errors import plain_errors
from pages.shared import look
from pages.shared.events import PRIVATE, QUIET, SAVE_FILE
from pages.shared.picker import PhotoPicker, Picked
from ripeness.data.examples import Example, examples
from ripeness.days import KEY_DAYS
from ripeness.errors import InputError
from ripeness.ripening.methods.registry import crop_of

if TYPE_CHECKING:
    from ripeness.ripening.ripener import Ripening

SCALE_NOTE = "Growth day is a ripeness scale that a crop's stages share evenly, not a calendar."
CHART_NOTE = (
    "**Colour by day.** Lines: the chosen fruit, or all. Bands: the middle 80% of the real training fruits."
)


def build(demo: gr.Blocks, tab: gr.Tab) -> gr.State:
    """Gives what the visitor has picked, on which the Compare tab opens."""
    day, file, curve = gr.Number(visible=False), gr.File(visible=False), gr.JSON(visible=False)
    with gr.Row():
        with gr.Column(scale=5, min_width=320):
            viewer = look.viewer("ripen")
            with gr.Row(equal_height=True):
                # Text, since Gradio reads an empty number field as 0.
                celsius = gr.Textbox(label="Storage temperature (°C)", max_lines=1, scale=0, min_width=210)
                calendar_note = gr.HTML(elem_id="ripen-calendar")
            gr.HTML(
                '<ol class="fruit-list" aria-label="Fruits"></ol>', apply_default_css=False, padding=False
            )
            gr.Markdown(SCALE_NOTE, elem_classes="note")
        with gr.Column(scale=2, min_width=280, elem_id="ripen-side"):
            picker = PhotoPicker("ripen", access.crops, _examples, [demo.load, tab.select], many=True)
            frame = gr.Button("Download this day (PNG, full size)", size="md", interactive=False)
            timelapse = gr.Button("Download time-lapse (GIF)", size="md", interactive=False)
    tiles = lot_panel.build(picker.picked, viewer, celsius, file)
    gr.Markdown(CHART_NOTE)
    chart = gr.Plot(show_label=False, container=False)

    picker.show_in(viewer, demo.load, _show, tiles)
    shown, with_curve = [chart, frame, timelapse], "() => window.ripenViewer.curve()"
    viewer.input(_chart, curve, shown, js=with_curve, trigger_mode="always_last", **QUIET)
    dates, with_days = gr.JSON(visible=False), "(_, celsius) => [window.ripenViewer.days(), celsius]"
    dated = gr.on(
        [viewer.input, celsius.change],
        forecast,
        [curve, celsius],
        [dates, calendar_note],
        js=with_days,
        trigger_mode="always_last",
        **QUIET,
    )
    dated.success(None, dates, js="dates => window.ripenViewer.date(dates)")
    with_day = "picked => [picked, window.ripenViewer.day()]"
    for saving in (
        frame.click(_save_frame, [picker.picked, day], file, js=with_day, show_progress_on=viewer, **PRIVATE),
        timelapse.click(_save_timelapse, picker.picked, file, show_progress_on=viewer, **PRIVATE),
    ):
        saving.success(None, file, js=SAVE_FILE)
    return picker.picked


def warm_up() -> None:
    from ripeness.ripening.ripener import Ripening

    with suppress(InputError):  # the tab itself says what is wrong
        Ripening(Picked(photo=examples(access.FIRST_CROP)[0].path).sight(), access.FIRST_CROP)


def _examples(crop: str) -> list[Example]:
    with suppress(InputError):  # which `_show` reports
        return examples(crop_of(access.crop_folder(crop, access.crops())).crop)
    return []


def _show(picked: Picked) -> dict:
    from pages.ripen.preview import preview

    return preview(_ripening(picked)) | {"label": picked.label, "crop": picked.crop, "seed": picked.seed}


def _ripening(picked: Picked) -> "Ripening":
    from ripeness.ripening.ripener import Ripening

    folder = access.crop_folder(picked.crop, access.crops())
    return Ripening(picked.sight(), folder, insist=picked.insist, seed=picked.seed)


@plain_errors()
def _chart(curve: dict | None) -> tuple[Figure | None, dict, dict]:
    """The chart of what the viewer shows, and whether there is anything to download."""
    figure = None
    if curve:
        real_range = crop_of(access.crop_folder(curve["crop"], access.crops())).real_range
        figure = colour_chart(list(KEY_DAYS), curve["lab"], real_range, curve["ownDay"])
    return figure, gr.update(interactive=bool(curve)), gr.update(interactive=bool(curve))


@plain_errors()
def _save_frame(picked: Picked, day: float) -> str:
    from ripeness.ripening.export import save_frames

    return str(next(save_frames(_ripening(picked), [day], upkeep.output_folder(), picked.file().stem)))


@plain_errors()
def _save_timelapse(picked: Picked) -> str:
    from ripeness.ripening.export import save_timelapse

    return str(save_timelapse(_ripening(picked), upkeep.output_folder(), picked.file().stem))
