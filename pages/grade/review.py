"""Cards on which a visitor changes a grade or dismisses a box, the least sure apples first."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gradio as gr
import numpy as np
from PIL import Image, ImageDraw, ImageOps

from pages.grade import recent
from pages.grade.lot import Choices, Lot, judged
from pages.server import upkeep
from pages.server.errors import plain_errors
from ripeness.apples import names
from ripeness.apples.drawing import MOST_BOXED, colour, mark_defects, percent
from ripeness.apples.reports import Apple, GradeReport
from ripeness.drawing import outline, tag
from ripeness.errors import InputError
from ripeness.photos import open_photo
from ripeness.results import Box
from ripeness.urls import data_url
from ripeness.words import counted

if TYPE_CHECKING:
    from ripeness.apples.corrections import Correction

PER_PAGE = 10
SIDE = 260
WHOLE_LOT, THIS_PHOTO = "The whole lot", "The photo shown"


def cards(start: int | None, scope: str, lot: Lot, *typed: Any) -> Any:
    """`start` is the first card's place, or None while the section is closed."""
    if start is None:
        return gr.skip()
    try:
        choices = Choices(*typed)
        reports, uncorrected = judged(lot, choices), judged(replace(lot, corrections={}), choices)
        # In the models' order, so that a card stays where it is once corrected.
        queue = sorted(
            (
                not apple.unsure,
                not apple.unsure_of_decay,
                not apple.defects,
                apple.confidence,
                photo,
                apple.box,
            )
            for photo, report in enumerate(uncorrected)
            for _, apple in report.numbered(choices.problems_only)
            if scope == WHOLE_LOT or photo == lot.chosen
        )
        start = start if start < len(queue) else 0
        shown = [_card(lot, photo, reports[photo], box) for *_, photo, box in queue[start : start + PER_PAGE]]
    except InputError as error:
        return f"<p>{escape(error.on_page)}</p>"
    end, made = start + len(shown), sum(map(len, lot.corrections.values()))
    place = f"Apples {start + 1} to {end} of {len(queue):,}" if queue else "No apples to check"
    pager = "".join(
        f'<button class="quiet" data-start="{to}" {"" if possible else "disabled"}>{text}</button>'
        for text, to, possible in (("Back", start - PER_PAGE, start), ("Next", end, end < len(queue)))
    )
    pager += f'<span role="status">{place}. {counted(made, "correction")}.</span>'
    return f'<div class="review-cards">{"".join(shown)}</div><div class="review-pager">{pager}</div>'


def turn_page(event: gr.EventData) -> int:
    return max(0, int(event.start))


@plain_errors()
def correct(event: gr.EventData, lot: Lot, *typed: Any) -> Lot:
    from ripeness.apples.corrections import Correction, correction_of

    photo, box, choices = event.photo, tuple(event.box), Choices(*typed)
    report = dict(enumerate(judged(lot, choices))).get(photo) if event.lot == lot.key else None
    apple = _apple_at(report, box) if report else None
    if report is None or not (apple or box in report.dismissed):
        raise InputError("That apple is no longer shown.")
    own = lot.corrections.get(photo, ())
    earlier = correction_of(box, own)
    now = _changed(earlier or Correction(box), event.action, event.value, report, apple)
    kept = (*(each for each in own if each != earlier), *([now] if now else []))
    return recent.update(replace(lot, chosen=photo, corrections=lot.corrections | {photo: kept}))


def _changed(
    correction: Correction, action: str, place: int, report: GradeReport, apple: Apple | None
) -> Correction | None:
    if action == "grade" and (grade := dict(enumerate((*report.grades, names.OTHER))).get(place)):
        return replace(correction, grade=grade)
    if action == "dismiss" and apple and (defect := dict(enumerate(apple.defects)).get(place)):
        sound = len(apple.defects) == 1 and correction.grade == names.DEFECTIVE
        grade = "" if sound else correction.grade
        return replace(correction, grade=grade, dismissed=(*correction.dismissed, defect.box))
    if action == "decay":
        return replace(correction, decayed=bool(place))
    return None if action == "undo" else correction


def _apple_at(report: GradeReport, box: tuple) -> Apple | None:
    return next((apple for apple in report.apples if apple.box == box), None)


def _card(lot: Lot, photo: int, report: GradeReport, box: Box) -> str:
    apple = _apple_at(report, box)
    name = f"{report.file}, apple {report.apples.index(apple) + 1}" if apple else report.file
    state = "corrected" if not apple or apple.corrected else f"{percent(apple.confidence)} sure"
    given, defects = (apple.grade, apple.defects) if apple else (names.OTHER, [])
    buttons = [
        _button(
            "grade",
            place,
            grade if grade != names.OTHER else "no apple",
            grade == given,
            colour(grade, report.grades),
        )
        for place, grade in enumerate((*report.grades, names.OTHER))
    ]
    if apple and defects:
        kinds = enumerate(("blemish", "decay"))
        buttons += [_button("decay", n, kind, apple.decayed == bool(n), "#F2B27F") for n, kind in kinds]
    buttons += [_button("dismiss", n, f"Dismiss box {n + 1}") for n in range(len(defects[:MOST_BOXED]))]
    buttons += [_button("undo", 0, "Undo")] * (state == "corrected")
    doubt = (
        "unsure, " if apple and apple.unsure else "decay unsure, " if apple and apple.unsure_of_decay else ""
    )
    return (
        f'<article data-lot="{lot.key}" data-photo="{photo}" data-box="{list(box)}">'
        f'<img alt="" src="{_picture(report, box, apple)}">'
        f"<p>{escape(name)}: <b>{doubt}{state}</b></p>"
        f"<div>{''.join(buttons)}</div></article>"
    )


def _button(action: str, place: int, text: str, pressed: bool | None = None, fill: str = "") -> str:
    state = "" if pressed is None else f' aria-pressed="{str(pressed).lower()}" style="--grade:{fill}"'
    return f'<button data-action="{action}" data-value="{place}"{state}>{escape(text)}</button>'


def _picture(report: GradeReport, box: Box, apple: Apple | None) -> str:
    crop, corner, scale = _cropped(upkeep.kept(str(report.source)), report.size, box)
    pen = ImageDraw.Draw(crop := crop.copy())
    if apple:
        outline(pen, (np.subtract(box, corner * 2) * scale).tolist(), colour(apple.grade, report.grades), 1)
        mark_defects(pen, apple, lambda points: (points - corner) * scale, 1)
        for number, defect in enumerate(apple.defects[:MOST_BOXED], 1):
            tag(
                pen,
                (np.subtract(defect.box, corner * 2) * scale).tolist(),
                [f"{number}"],
                "white",
                14,
                crop.size,
            )
    return data_url(np.asarray(crop))


@lru_cache(4 * PER_PAGE)
def _cropped(file: Path, size: tuple[int, int], box: Box) -> tuple[Image.Image, tuple[float, float], float]:
    """A square around the apple, where its corner is in the photo, and its scale."""
    side = 1.2 * max(box[2] - box[0], box[3] - box[1])
    x, y = (box[0] + box[2] - side) / 2, (box[1] + box[3] - side) / 2
    photo = open_photo(file, round(max(size) * SIDE / side))
    corners = np.array([x, y, x + side, y + side]) * photo.width / size[0]
    return ImageOps.fit(photo.crop(tuple(corners)), (SIDE, SIDE)), (x, y), SIDE / side
