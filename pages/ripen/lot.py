"""The Ripen tab's lot: many photos' counts and coming days, and the report of one photo or many."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gradio as gr
import numpy as np

from pages.ripen.forecast import calendar_at
from pages.server import access, upkeep
from pages.server.errors import plain_errors
from pages.shared import lots
from pages.shared.events import PRIVATE, QUIET
from pages.shared.picker import Picked
from ripeness.errors import InputError
from ripeness.lots import charts
from ripeness.photos import one_of_a_batch, open_photo
from ripeness.ripening.methods.registry import crop_of
from ripeness.words import counted

if TYPE_CHECKING:
    from ripeness.ripening.ages import Age

MOST_TILES, TILE = 60, 256
PROGRESS = gr.Progress()


@dataclass(frozen=True)
class Lot:
    """Photos that were read as one crop. They are read once, and dated at each change of temperature."""

    photos: tuple[Path, ...] = ()
    crop: str | None = None
    ages: list[Age] = field(default_factory=list)


def build(picked: gr.State, viewer: gr.HTML, celsius: gr.Textbox, file: gr.File) -> gr.Gallery:
    """Returns the gallery of the lot's photos."""
    lot, today = gr.State(Lot()), gr.Textbox(visible=False)
    gr.HTML(f"<style>{charts.STYLE}</style>", elem_classes="unseen")
    with gr.Column(visible=False, elem_id="ripen-lot") as panel:
        figures = gr.HTML(apply_default_css=False, min_height=80)
        tiles = gr.Gallery(
            show_label=False,
            columns=6,
            height="auto",
            object_fit="contain",
            allow_preview=False,
            interactive=False,
            buttons=[],
            elem_classes="examples",
        )
    lots.report_button(_save_report, [picked, lot, celsius], file, viewer)

    def offer(picked: Picked) -> Any:
        return gr.update(visible=bool(picked.lot and picked.crop))

    latest: dict[str, Any] = {"trigger_mode": "always_last"}
    opened = viewer.submit(offer, picked, panel, **latest, **QUIET)  # the viewer has shown another photo
    read = opened.success(
        _read_lot, [picked, lot], [lot, tiles], show_progress_on=figures, **latest, **PRIVATE
    )
    for event in (read.success, celsius.change):
        event(_figures, [today, lot, celsius], figures, js=lots.WITH_TODAY, **latest, **QUIET)
    return tiles


@plain_errors()
def _read_lot(picked: Picked, last: Lot, progress: gr.Progress = PROGRESS) -> tuple:
    if (picked.lot, picked.crop) == (last.photos, last.crop):
        return gr.skip(), gr.skip()
    if not (picked.lot and picked.crop):
        return Lot(), []
    ages = [
        _age(replace(picked, photo=p, insist=False))
        for p in progress.tqdm(picked.lot, "Reading", unit="photos")
    ]
    return Lot(picked.lot, picked.crop, ages), [_tile(age) for age in ages[:MOST_TILES]]


def _age(picked: Picked) -> Age:
    from ripeness.ripening.ages import Age
    from ripeness.ripening.ripener import Ripening

    folder = access.crop_folder(picked.crop, access.crops())
    try:
        with one_of_a_batch(picked.file()):
            return replace(Ripening(picked.sight(), folder, insist=picked.insist).age, outlines=[])
    except InputError as error:
        return Age(file=str(picked.photo), error=error.on_page)


def _tile(age: Age) -> tuple[np.ndarray, str]:
    if age.error:
        return np.full((TILE, TILE, 3), 200, np.uint8), f"Not counted: {Path(age.file).name}"
    return np.asarray(open_photo(age.file, TILE)), counted(len(age.fruits), "fruit")


def _dated(lot: Lot, typed: str | None) -> list[Age]:
    try:
        calendar, celsius = calendar_at(crop_of(access.crop_folder(lot.crop, access.crops())), typed)
    except InputError as error:
        return [replace(age, note=error.on_page) for age in lot.ages]
    dated = []
    for age in lot.ages:
        forecasts = ((fruit, *calendar.forecast(fruit.growth_day, celsius)) for fruit in age.fruits)
        fruits = [replace(fruit, days_to_ripe=ripe, days_to_overripe=over) for fruit, ripe, over in forecasts]
        dated.append(replace(age, fruits=fruits, celsius=celsius))
    return dated


def _figures(today: str, lot: Lot, celsius: str | None) -> str:
    from ripeness.lots.ages import summary

    return summary(_dated(lot, celsius), date.fromisoformat(today)) if lot.ages else ""


@plain_errors()
def _save_report(today: str, name: str, picked: Picked, lot: Lot, celsius: str | None) -> str:
    from ripeness.lots.ages import age_report

    if not (picked.photo and picked.crop):
        raise InputError("Upload a photo of a crop first.")
    if not picked.lot:
        lot = Lot((picked.photo,), picked.crop, [_age(picked)])
    elif (picked.lot, picked.crop) != (lot.photos, lot.crop):
        raise InputError("The lot is still being read.")
    for photo in lot.photos:
        upkeep.kept(photo)
    ages = _dated(lot, celsius)
    if not (celsius or "").strip():  # a buyer is not asked for a temperature
        ages = [replace(age, note=None) for age in ages]
    return lots.save(age_report(ages, date.fromisoformat(today)), name, today)
