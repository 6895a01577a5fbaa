"""The Grade tab."""

import shutil
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import gradio as gr
from PIL import ImageOps

from pages import access, grade_views, inputs, look
from ripeness.apples import saving
from ripeness.apples.drawing import draw
from ripeness.apples.inspector import Inspection, Inspector
from ripeness.apples.results import Report, Settings
from ripeness.apples.verdict import judge
from ripeness.data.examples import examples
from ripeness.errors import InputError
from ripeness.photos import open_photo

MODELS = ("finder", "grader", "defects")
PROGRESS = gr.Progress()
MAX_PHOTOS = 2000
MAX_THUMBNAILS = 120
LIMITS_NOTE = "A photo shows one side of the skin: not the far side, internal browning, firmness or sugar."


@dataclass(frozen=True)
class Lot:
    """One visitor's photos, with what the networks saw in them. Changing a setting only judges them again."""

    inspections: list[Inspection] = field(default_factory=list)
    chosen: int = 0


def build(demo: gr.Blocks, tab: gr.Tab) -> None:
    lot, made = gr.State(Lot()), gr.File(visible=False)
    with gr.Row(elem_id="grade-tab"):
        with gr.Column(scale=5, min_width=320):
            line = gr.HTML(elem_id="grade-headline", padding=False)
            picture = gr.Image(
                show_label=False, interactive=False, buttons=["fullscreen"], elem_id="grade-picture"
            )
            gr.Markdown(LIMITS_NOTE, elem_classes="note")
        with gr.Column(scale=2, min_width=280):
            upload = inputs.photo_input("Upload one photo or many", many=True)
            gallery, fetch = inputs.example_gallery()
            sensitivity = gr.Slider(
                0,
                1,
                Settings.sensitivity,
                step=0.05,
                label="Sensitivity",
                info="Higher counts fainter marks as defects.",
            )
            with gr.Accordion("Damage levels and models", open=False):
                levels = [
                    gr.Number(
                        100 * getattr(Settings, level), label=f"{level.title()} from (% of the visible skin)"
                    )
                    for level in ("moderate", "severe")
                ]
                # Any label is let through, as runs come and go; `_inspect` checks it.
                models = [
                    gr.Dropdown(
                        list(access.weights(task)),
                        value=f"apple-{task}",
                        label=task.title(),
                        allow_custom_value=True,
                    )
                    for task in MODELS
                ]
    with gr.Row(visible=False) as batch:
        with gr.Column(scale=5, min_width=320):
            photos = gr.Gallery(
                show_label=False,
                columns=4,
                height=330,
                object_fit="contain",
                allow_preview=False,
                interactive=False,
                buttons=[],
                elem_id="grade-lot",
                elem_classes="examples",
            )
        with gr.Column(scale=2, min_width=280):
            chart = gr.Plot(show_label=False, container=False, elem_id="grade-chart")
    table = gr.Dataframe(
        headers=grade_views.HEADERS, interactive=False, buttons=[], max_height=420, elem_id="grade-table"
    )
    with gr.Row():
        savers = {
            gr.Button("Download CSV", size="md"): _save_csv,
            gr.Button("Download annotated photos", size="md"): _save_drawn,
            gr.Button("Download COCO data set", size="md"): _save_coco,
        }

    settings = [sensitivity, *levels]
    private: dict[str, Any] = {"api_visibility": "private"}
    quiet = private | {"show_progress": "hidden"}
    # One queue for all, so that the last request is the last one drawn.
    queued = private | {"concurrency_id": "grade", "trigger_mode": "multiple", "show_progress_on": picture}
    redraw = quiet | {"concurrency_id": "grade", "trigger_mode": "always_last"}
    views = [line, picture, table, batch, photos, chart]
    for trigger, handler, given in [
        (tab.select, _open, [lot, *models]),
        (upload.upload, _upload, [upload, *models]),
        (gallery.select, _pick_example, models),
        *((model.change, _inspect_again, [lot, *models]) for model in models),
    ]:
        trigger(handler, given, lot, **queued).success(_show_lot, [lot, *settings], views, **redraw)
    gr.on(
        [sensitivity.change, *(e for level in levels for e in (level.blur, level.submit))],
        _show_lot,
        [lot, *settings],
        views,
        **redraw,
    )
    photos.select(_pick_photo, [lot, *settings], [lot, line, picture], **redraw)
    table.select(_pick_row, [lot, *settings], [lot, line, picture], **redraw)
    tab.select(lambda: [gr.Dropdown(list(access.weights(task))) for task in MODELS], None, models, **quiet)
    tab.select(_thumbnails, None, gallery, **quiet)
    fetch.click(inputs.download_examples, show_progress_on=gallery, **private).success(
        _thumbnails, None, gallery, **quiet
    )
    for button, save in savers.items():
        button.click(save, [lot, *settings], made, show_progress_on=table, **private).success(
            None, made, js=inputs.SAVE_FILE
        )


def _thumbnails() -> list:
    return inputs.shown(examples("apple"))


def _open(lot: Lot, *models: str) -> Lot:
    return lot if lot.inspections else _inspect([example.path for example in examples("apple")[:1]], models)


def _upload(
    files: list[str], finder: str, grader: str, defects: str, progress: gr.Progress = PROGRESS
) -> Lot:
    lot = _inspect([Path(file) for file in files], (finder, grader, defects), progress)
    if len(files) > 1 and (unread := sum(bool(photo.error) for photo in lot.inspections)):
        gr.Warning(f"{unread} of {len(files)} files could not be read. The table says why.")
    return lot


def _pick_example(finder: str, grader: str, defects: str, picked: gr.SelectData) -> Lot:
    return _inspect(
        [example.path for example in examples("apple")[picked.index :][:1]], (finder, grader, defects)
    )


def _inspect_again(lot: Lot, finder: str, grader: str, defects: str, progress: gr.Progress = PROGRESS) -> Lot:
    files = [Path(inspection.file) for inspection in lot.inspections]
    return replace(_inspect(files, (finder, grader, defects), progress), chosen=lot.chosen)


@look.plain_errors()
def _inspect(files: list[Path], models: tuple[str, ...], progress: gr.Progress | None = None) -> Lot:
    if len(files) > MAX_PHOTOS:
        raise InputError(
            f"The page takes {MAX_PHOTOS:,} photos at a time. `ripeness grade FOLDER` takes any number."
        )
    folders = [access.weights(task).get(label) for task, label in zip(MODELS, models, strict=True)]
    if None in folders:
        raise InputError("Choose each model from its list.")
    inspections = []
    for inspection in Inspector(*filter(None, folders)).inspect_all(files):
        inspections.append(inspection)
        if progress is not None and len(files) > 1:
            progress((len(inspections), len(files)), "Grading", unit="photos")
    return Lot(inspections, next((n for n, inspection in enumerate(inspections) if not inspection.error), 0))


@look.plain_errors()
def _reports(
    inspections: list[Inspection], sensitivity: float, moderate: float | None, severe: float | None
) -> list[Report]:
    settings = Settings(sensitivity, (moderate or 0) / 100, (severe or 0) / 100)
    return [judge(inspection, settings) for inspection in inspections]


def _show_lot(lot: Lot, *settings: float) -> tuple:
    if not (reports := _reports(lot.inspections, *settings)):
        return (gr.skip(),) * 6
    rows = [row for report in reports for row in grade_views.rows(report)]
    if len(reports) == 1:
        return *_show_photo(reports[0]), rows, gr.Row(visible=False), [], None
    folder = inputs.output_folder()
    tiles = [
        (_drawn(report, 360, folder / f"{n}.jpg"), grade_views.caption(report))
        for n, report in _in_gallery(reports)
    ]
    return (
        *_show_photo(reports[lot.chosen]),
        rows,
        gr.Row(visible=True),
        tiles,
        grade_views.lot_chart(reports),
    )


def _in_gallery(photos: list[Any]) -> list[tuple[int, Any]]:
    return [(number, photo) for number, photo in enumerate(photos) if not photo.error][:MAX_THUMBNAILS]


def _show_photo(report: Report) -> tuple[str, str | None]:
    drawn = None if report.error else _drawn(report, 1000, inputs.output_folder() / "graded.jpg")
    return grade_views.headline(report), drawn


@look.plain_errors()
def _drawn(report: Report, side: int, target: Path) -> str:
    # A small photo is enlarged first, so that its labels are sharp.
    draw(ImageOps.contain(open_photo(report.file, side), (side, side)), report).save(target, quality=90)
    return str(target)


def _pick_photo(lot: Lot, sensitivity: float, moderate: float, severe: float, picked: gr.SelectData) -> tuple:
    numbers = [number for number, _ in _in_gallery(lot.inspections)]
    return _choose(lot, numbers[picked.index :], sensitivity, moderate, severe)


def _pick_row(lot: Lot, sensitivity: float, moderate: float, severe: float, picked: gr.SelectData) -> tuple:
    # By name, since the table can be sorted.
    name = (picked.row_value or [None])[-1]
    numbers = [number for number, photo in enumerate(lot.inspections) if Path(photo.file).name == name]
    return _choose(lot, numbers, sensitivity, moderate, severe)


def _choose(lot: Lot, numbers: list[int], *settings: float) -> tuple:
    if not numbers:
        return (gr.skip(),) * 3
    return replace(lot, chosen=numbers[0]), *_show_photo(
        _reports([lot.inspections[numbers[0]]], *settings)[0]
    )


def _save_csv(lot: Lot, *settings: float) -> str:
    reports = [
        replace(report, file=Path(report.file).name) for report in _reports(lot.inspections, *settings)
    ]
    target = inputs.output_folder() / "grades.csv"
    target.write_text(saving.to_csv(reports), encoding="utf-8-sig")  # Excel needs the mark to read accents
    return str(target)


@look.plain_errors()
def _save_drawn(lot: Lot, *settings: float) -> str:
    reports = _readable(lot, *settings)
    with tempfile.TemporaryDirectory() as temporary:
        targets = saving.drawn_paths([Path(report.file) for report in reports], Path(temporary))
        for report, target in zip(reports, targets, strict=True):
            saving.save_drawn(report, target)
        if len(targets) == 1:
            return str(shutil.move(targets[0], inputs.output_folder()))
        return shutil.make_archive(str(inputs.output_folder() / "graded-photos"), "zip", temporary)


@look.plain_errors()
def _save_coco(lot: Lot, *settings: float) -> str:
    with tempfile.TemporaryDirectory() as temporary:
        saving.save_coco(_readable(lot, *settings), Path(temporary))
        return shutil.make_archive(str(inputs.output_folder() / "graded-coco"), "zip", temporary)


def _readable(lot: Lot, *settings: float) -> list[Report]:
    if not (reports := [report for report in _reports(lot.inspections, *settings) if not report.error]):
        raise InputError("Grade a photo first.")
    return reports
