"""The documented gradio_client endpoints. Unlike the tabs' events, they keep no state between calls."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import gradio as gr

from pages.server import access, internals, upkeep
from pages.server.errors import api_errors
from ripeness import checkpoints
from ripeness.apples.reports import GradeSettings
from ripeness.errors import InputError


def build() -> None:
    with gr.Column(visible=False):
        photo, frame, report = gr.File(label="photo"), gr.File(label="PNG"), gr.JSON(label="report")
        internals.set_api_example(photo, "photo.jpg")
        crop, day = gr.Textbox("", label="crop"), gr.Number(42, label="day")
        insist = gr.Checkbox(False, label="insist")
        sensitivity = gr.Number(GradeSettings.sensitivity, label="sensitivity")
        seed = gr.Number(0, label="seed", precision=0)
        gr.Button().click(ripen_photo, [photo, crop, day, insist, seed], frame, api_name="ripen")
        celsius = gr.Number(None, label="celsius")
        gr.Button().click(age_photo, [photo, crop, celsius, insist], report, api_name="age")
        gr.Button().click(grade_photo, [photo, sensitivity], report, api_name="grade")


@api_errors()
def ripen_photo(photo: str, crop: str, day: float, insist: bool = False, seed: int = 0) -> str:
    """The photo as a full-size PNG, with its fruit at a growth day from 0 to 56.

    An empty crop is the one that the photo mostly shows, and the file's name then says which.
    """
    from ripeness.ripening.crops import Sight
    from ripeness.ripening.export import save_frames
    from ripeness.ripening.ripener import Ripening

    _require(photo=photo, day=day, seed=seed)
    sight, crops = Sight(upkeep.kept(photo)), access.crops()
    folder = access.crop_folder(crop, crops) if crop else sight.crop(crops.values())
    stem = Path(photo).stem if crop else f"{Path(photo).stem}_{checkpoints.name_of(folder)}"
    ripening = Ripening(sight, folder, insist=insist, seed=seed)
    return str(next(save_frames(ripening, [day], upkeep.output_folder(), stem)))


@api_errors()
def age_photo(photo: str, crop: str, celsius: float | None = None, insist: bool = False) -> dict[str, Any]:
    """Each fruit's box, growth day and stage, as `ripeness age --json` gives them.

    With a storage temperature, also its days until ripe and until overripe.
    """
    from ripeness.ripening.crops import Sight
    from ripeness.ripening.ripener import Ripening

    _require(photo=photo)
    sight, crops = Sight(upkeep.kept(photo)), access.crops()
    folder = access.crop_folder(crop, crops) if crop else sight.crop(crops.values())
    age = Ripening(sight, folder, insist=insist).age_at(celsius)
    return replace(age, file=Path(photo).name).as_json()


@api_errors()
def grade_photo(photo: str, sensitivity: float) -> dict[str, Any]:
    """Each apple's box, grade and defects, as `ripeness grade --json` gives them."""
    from ripeness.apples.inspector import Inspector
    from ripeness.apples.verdict import judge

    _require(photo=photo, sensitivity=sensitivity)
    (inspection,) = Inspector().inspect_all([Path(photo)])
    report = judge(inspection, GradeSettings(sensitivity))
    if report.error:
        raise InputError(report.error)
    return replace(report, file=Path(photo).name).as_json()


def _require(**given: object) -> None:
    for name, value in given.items():
        if value is None:
            raise InputError(f"Give a {name}.")
