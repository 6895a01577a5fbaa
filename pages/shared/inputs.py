"""Ways to give a tab a photo, and to take a file away from it."""

import os
import secrets
import tempfile
from pathlib import Path

import gradio as gr
import numpy as np
from gradio.utils import get_upload_folder

from pages.server import gate
from pages.shared import look
from ripeness.data.examples import Example, get_examples
from ripeness.errors import InputError
from ripeness.photos import open_photo

# For `.success(None, hidden_file, js=SAVE_FILE)`: hand the browser a file that a click has just made.
SAVE_FILE = """file => {
    const link = document.createElement("a");
    if (file) Object.assign(link, { href: file.url, download: file.orig_name }).click();
}"""


def photo_input(label: str = "Upload a photo", many: bool = False) -> gr.UploadButton:
    """Upload, drop, paste or webcam. Each fires the button's `.upload` with the file as it was saved."""
    with gr.Column(elem_classes="photo-input", min_width=0):
        # No file_types: the decoder judges a file by its content, and names what is wrong with it.
        button = gr.UploadButton(label, variant="primary", file_count="multiple" if many else "single")
        ways = look.static("shared/input.html").replace("VISITOR_MB", str(gate.VISITOR_MB))
        gr.HTML(ways, js_on_load=look.static("shared/input.js"), apply_default_css=False)
    return button


def example_gallery() -> tuple[gr.Gallery, gr.Button]:
    """An empty gallery, to fill with `shown`, and the button for `download_examples`."""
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
    return gallery, gr.Button("Download real examples", size="sm")


def shown(examples: list[Example]) -> list[tuple[np.ndarray, str]]:
    """Thumbnails, since the photos themselves lie outside the folders that the app serves."""
    return [(np.asarray(open_photo(example.path, 256)), example.label) for example in examples]


@look.plain_errors()
def download_examples(progress: gr.Progress = gr.Progress()) -> None:  # noqa: B008
    get_examples(lambda done, total: progress((done, total), "Downloading") and None)  # type: ignore[arg-type]


def kept(upload: str | Path) -> Path:
    """An upload that is used again, and so gets another hour. An example is left alone."""
    try:
        if Path(upload).is_relative_to(get_upload_folder()):
            os.utime(upload)
    except FileNotFoundError:
        raise InputError("Uploads are deleted after an hour. Upload the photo again.") from None
    return Path(upload)


def output_folder() -> Path:
    """A new folder, with a name nobody can guess, in the cache that Gradio serves and `upkeep` clears."""
    Path(get_upload_folder()).mkdir(parents=True, exist_ok=True)
    return Path(tempfile.mkdtemp(secrets.token_hex(12), dir=get_upload_folder()))
