"""The photo picker: a crop, an upload and examples."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import gradio as gr
import numpy as np

from pages.server import access, gate, upkeep
from pages.server.errors import plain_errors
from pages.shared import look
from pages.shared.events import PRIVATE, QUIET
from ripeness.data.examples import Example, get_examples
from ripeness.errors import InputError
from ripeness.photos import open_photo


@dataclass(frozen=True)
class Picked:
    """The crop and the photo that one visitor is looking at."""

    crop: str = access.FIRST_CROP
    photo: Path | None = None
    label: str = ""  # an example's; an upload has none
    key: str = field(default_factory=secrets.token_hex)  # tells a late answer about an earlier photo

    def file(self) -> Path:
        if self.photo is None:
            raise InputError("Upload a photo of this crop.")
        return upkeep.kept(self.photo)


class PhotoPicker:
    """A crop list, an upload and the crop's examples. The `opening` events fill the lists."""

    def __init__(
        self, name: str, crops: Callable[[], dict], examples: Callable[[str], list[Example]], opening: list
    ) -> None:
        self.name, self.examples, self.picked = name, examples, gr.State(Picked())
        self.crop = crop_list(list(crops()), f"{name}-crop")
        self.upload = photo_input(elem_id=f"{name}-upload")
        self.gallery = example_gallery(examples, [self.crop], [*opening, self.crop.change])
        gr.on(opening, lambda: gr.Dropdown(list(crops())), None, self.crop, **QUIET)

    def show_in(self, viewer: gr.HTML, first: Any, show: Callable[[Picked], tuple], *more: Any) -> list:
        """At the event `first` and at each pick, `show` gives the pick to keep, a scene and `more`."""

        def example(crop: str, index: int) -> Picked:
            return next((Picked(crop, e.path, e.label) for e in self.examples(crop)[index:]), Picked(crop))

        def change_crop(crop: str, last: Picked) -> tuple:
            """A visitor's own photo stays; an example gives way to one of the new crop."""
            return show(Picked(crop, last.photo) if last.photo and not last.label else example(crop, 0))

        def upload(crop: str, file: str) -> tuple:
            return show(Picked(crop, Path(file)))

        def select(crop: str, event: gr.SelectData) -> tuple:
            return show(example(crop, event.index))

        scene = gr.JSON(visible=False)
        queued: dict[str, Any] = PRIVATE | {
            "outputs": [self.picked, scene, *more],
            "trigger_mode": "multiple",
            "concurrency_id": self.name,  # one queue for all, so that the last request is the last one drawn
            "show_progress": "minimal",
            "show_progress_on": viewer,
        }
        picks = [
            gr.on([first, self.crop.change], change_crop, [self.crop, self.picked], **queued),
            self.upload.upload(upload, [self.crop, self.upload], **queued),
            self.gallery.select(select, self.crop, **queued),
        ]
        draw = f"scene => window.{self.name}Viewer.show(scene)"
        return [pick.success(None, scene, js=draw) for pick in picks]


def crop_list(crops: list[str], elem_id: str) -> gr.Dropdown:
    """Any label is let through, as runs come and go; `access.crop_folder` checks it."""
    return gr.Dropdown(crops, value=access.FIRST_CROP, label="Crop", allow_custom_value=True, elem_id=elem_id)


def photo_input(label: str = "Upload a photo", many: bool = False, elem_id: str = "") -> gr.UploadButton:
    """Upload, drop, paste or webcam. Each fires the button's `.upload` with the file as it was saved."""
    with gr.Column(elem_id=elem_id, elem_classes="photo-input", min_width=0):
        # No file_types: the decoder judges a file by its content, and names what is wrong with it.
        button = gr.UploadButton(label, variant="primary", file_count="multiple" if many else "single")
        ways = look.static("shared/picker.html").replace("VISITOR_MB", str(gate.VISITOR_MB))
        gr.HTML(ways, js_on_load=look.static("shared/picker.js"), apply_default_css=False)
    return button


def example_gallery(examples: Callable[..., list[Example]], given: list, refill: list) -> gr.Gallery:
    """Shows `examples(*given)` at each of the `refill` events, and offers to download real ones."""

    def thumbnails(*values: str) -> list[tuple[np.ndarray, str]]:
        """Not the photos themselves, which lie outside the folders that the app serves."""
        return [(np.asarray(open_photo(example.path, 256)), example.label) for example in examples(*values)]

    gallery = gr.Gallery(
        label="Examples",
        columns=3,
        height="auto",
        allow_preview=False,
        object_fit="cover",
        interactive=False,
        buttons=[],
        elem_classes="examples",
    )
    fetch = gr.Button("Download real examples", size="sm")
    fetched = fetch.click(_download_examples, show_progress_on=gallery, **PRIVATE)
    fetched.success(thumbnails, given, gallery, **QUIET)
    gr.on(refill, thumbnails, given, gallery, **QUIET)
    return gallery


@plain_errors()
def _download_examples(progress: gr.Progress = gr.Progress()) -> None:  # noqa: B008
    get_examples(lambda done, total: progress((done, total), "Downloading") and None)  # type: ignore[arg-type]
