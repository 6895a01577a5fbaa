"""The Grade tab."""

from dataclasses import replace
from html import escape
from pathlib import Path
from typing import Any

import gradio as gr

from pages.grade import downloads, recent, studies, views
from pages.grade.lot import MODELS, Lot, inspect_lot, judged
from pages.server import access
from pages.server.errors import plain_errors
from pages.shared import lots, picker
from pages.shared.choices import refreshed
from pages.shared.events import PRIVATE, QUIET, SAVE_FILE
from ripeness.apples.reports import GradeReport, GradeSettings
from ripeness.data.examples import examples
from ripeness.errors import InputError
from ripeness.lots.grades import LIMITS

PROGRESS = gr.Progress()


def build(demo: gr.Blocks, tab: gr.Tab) -> None:
    lot, key, file = gr.State(Lot()), gr.Textbox(visible=False), gr.File(visible=False)
    with gr.Row(elem_id="grade-tab"):
        with gr.Column(scale=5, min_width=320):
            line = gr.HTML(elem_id="grade-headline", padding=False)
            picture = gr.Image(
                show_label=False, interactive=False, buttons=["fullscreen"], elem_id="grade-picture"
            )
            gr.Markdown(LIMITS, elem_classes="note")
        with gr.Column(scale=2, min_width=280):
            upload = picker.photo_input("Upload one photo or many", many=True)
            gallery = picker.example_gallery(lambda: examples("apple"), [], [tab.select])
            sensitivity = gr.Slider(
                0,
                1,
                GradeSettings.sensitivity,
                step=0.05,
                label="Sensitivity",
                info="Higher counts fainter marks as defects.",
            )
            with gr.Accordion("Damage levels and models", open=False):
                levels = [
                    gr.Number(
                        100 * getattr(GradeSettings, level),
                        label=f"{level.title()} from (% of the visible skin)",
                    )
                    for level in ("moderate", "severe")
                ]
                models = [_model_list(task, name) for task, name in MODELS.items()]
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
        headers=views.HEADERS,
        column_widths=views.WIDTHS,
        wrap=True,
        interactive=False,
        buttons=[],
        max_height=420,
        elem_id="grade-table",
    )
    with gr.Row():
        savers = {
            gr.Button("Download CSV", size="md"): downloads.save_csv,
            gr.Button("Download annotated photos", size="md"): downloads.save_drawn,
            gr.Button("Download COCO data set", size="md"): downloads.save_coco,
        }
    lots.report_button(downloads.save_report, [lot, sensitivity, *levels], file, table)
    studies.build()

    settings = [sensitivity, *levels]
    # One queue for all, so that the last request is the last one drawn.
    queued: dict[str, Any] = PRIVATE | {
        "concurrency_id": "grade",
        "trigger_mode": "multiple",
        "show_progress_on": picture,
    }
    redraw: dict[str, Any] = QUIET | {"concurrency_id": "grade", "trigger_mode": "always_last"}
    shown = [line, picture, table, batch, photos, chart]
    listed = tab.select(_list_models, models, models, **QUIET)
    keyed = queued | {"js": recent.WITH_KEY}
    for inspected in [
        listed.success(_open, [lot, key, *models], lot, **keyed),
        upload.upload(_upload, [lot, upload, *models], lot, **queued),
        gallery.select(_pick_example, models, lot, **queued),
        gr.on([model.change for model in models], _inspect_again, [lot, *models], lot, **queued),
    ]:
        inspected.success(_show_lot, [lot, *settings], shown, **redraw)
        inspected.success(lambda lot: lot.key, lot, key, **QUIET).success(None, key, js=recent.KEEP_KEY)
    changes = [sensitivity.change, *(event for level in levels for event in (level.blur, level.submit))]
    gr.on(changes, _show_lot, [lot, *settings], shown, **redraw)
    photos.select(_pick_photo, [lot, *settings], [lot, line, picture], **redraw)
    table.select(_pick_row, [lot, *settings], [lot, line, picture], **redraw)
    for button, save in savers.items():
        saved = button.click(save, [lot, *settings], file, show_progress_on=table, **PRIVATE)
        saved.success(None, file, js=SAVE_FILE)


def _model_list(task: str, name: str) -> gr.Dropdown:
    """Any label is let through, as runs come and go; `inspect_lot` checks it."""
    return gr.Dropdown(list(access.weights(task)), value=name, label=task.title(), allow_custom_value=True)


def _open(
    lot: Lot, key: str | None, finder: str, grader: str, defects: str, progress: gr.Progress = PROGRESS
) -> Lot:
    if not lot.files:
        lot = recent.find(key) or Lot([example.path for example in examples("apple")[:1]])
    return _inspect_again(lot, finder, grader, defects, progress)


def _upload(
    earlier: Lot, files: list[str], finder: str, grader: str, defects: str, progress: gr.Progress = PROGRESS
) -> Lot:
    if len(files) > (most := lots.most_photos()):
        gr.Warning(f"The page takes {most:,} photos at a time, so these {len(files):,} were not graded.")
        return earlier
    lot = inspect_lot([Path(file) for file in files], (finder, grader, defects), progress)
    if len(files) > 1 and (unread := sum(bool(photo.error) for photo in lot.inspections)):
        gr.Warning(f"{unread} of {len(files)} files could not be read. The table says why.")
    return recent.keep(lot, earlier)


def _pick_example(finder: str, grader: str, defects: str, picked: gr.SelectData) -> Lot:
    return inspect_lot(
        [example.path for example in examples("apple")[picked.index :][:1]], (finder, grader, defects)
    )


def _inspect_again(lot: Lot, finder: str, grader: str, defects: str, progress: gr.Progress = PROGRESS) -> Lot:
    if lot.models == (finder, grader, defects):
        return lot
    again = replace(inspect_lot(lot.files, (finder, grader, defects), progress), chosen=lot.chosen)
    return recent.keep(again, lot) if lot.key else again


def _list_models(*chosen: str) -> list[Any]:
    pairs = zip(MODELS.items(), chosen, strict=True)
    return [refreshed(access.weights(task), label, shipped) for (task, shipped), label in pairs]


def _show_lot(lot: Lot, *settings: float) -> tuple:
    try:
        reports = judged(lot.inspections, *settings)
    except InputError as error:
        return _show_problem(error.on_page)
    if not reports:
        return _show_problem(lot.problem) if lot.problem else (gr.skip(),) * 6
    rows = [row for report in reports for row in views.rows(report)]
    if len(reports) == 1:
        return *_show_photo(reports[0]), rows, gr.Row(visible=False), [], None
    tiles = views.tiles([report for _, report in _in_gallery(reports)])
    return *_show_photo(reports[lot.chosen]), rows, gr.Row(visible=True), tiles, views.lot_chart(reports)


def _show_problem(message: str) -> tuple:
    """In place of the last result, which other settings gave. The lot is kept."""
    gr.Warning(escape(message))  # on a phone, the headline is far above the settings
    return views.alert(message), None, [], gr.Row(visible=False), [], None


def _in_gallery(photos: list[Any]) -> list[tuple[int, Any]]:
    return [(number, photo) for number, photo in enumerate(photos) if not photo.error][: views.MAX_TILES]


def _show_photo(report: GradeReport) -> tuple[str, str | None]:
    return views.headline(report), None if report.error else views.picture(report)


def _pick_photo(lot: Lot, sensitivity: float, moderate: float, severe: float, picked: gr.SelectData) -> tuple:
    numbers = [number for number, _ in _in_gallery(lot.inspections)]
    return _choose(lot, numbers[picked.index :], sensitivity, moderate, severe)


def _pick_row(lot: Lot, sensitivity: float, moderate: float, severe: float, picked: gr.SelectData) -> tuple:
    # By name, since the table can be sorted.
    name = (picked.row_value or [None])[-1]
    numbers = [number for number, photo in enumerate(lot.inspections) if Path(photo.file).name == name]
    return _choose(lot, numbers, sensitivity, moderate, severe)


@plain_errors()
def _choose(lot: Lot, numbers: list[int], *settings: float) -> tuple:
    if not numbers:
        return (gr.skip(),) * 3
    return replace(lot, chosen=numbers[0]), *_show_photo(judged([lot.inspections[numbers[0]]], *settings)[0])
