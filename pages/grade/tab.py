"""The Grade tab."""

from dataclasses import replace
from html import escape
from pathlib import Path
from typing import Any

import gradio as gr

from pages.grade import downloads, live, recent, review, studies, teach, views
from pages.grade.lot import MODELS, Choices, Lot, inspect_lot, judged
from pages.server import access
from pages.server.errors import plain_errors
from pages.shared import look, lots, picker
from pages.shared.choices import refreshed
from pages.shared.events import PRIVATE, QUIET, SAVE_FILE
from ripeness.apples.reports import GradeReport, GradeSettings
from ripeness.data.examples import examples
from ripeness.errors import InputError
from ripeness.lots.acceptance import BASIS, Tolerance, lot_verdict
from ripeness.lots.grades import LIMITS, verdict_html

PROGRESS = gr.Progress()
IN_TURN: dict[str, Any] = {"concurrency_id": "grade"}  # one queue, so that the last request is the last drawn
SHOWN = 8  # the outputs of `_show_lot`


def build(demo: gr.Blocks, tab: gr.Tab) -> None:
    lot, key, file = gr.State(Lot()), gr.Textbox(visible=False), gr.File(visible=False)
    drawn = gr.State(())  # the settings that the page shows
    verdict = gr.HTML(elem_id="grade-verdict", padding=False, js_on_load=look.static("grade/uploading.js"))
    with gr.Row(elem_id="grade-tab"):
        with gr.Column(scale=5, min_width=320):
            line = gr.HTML(elem_id="grade-headline", padding=False)
            picture = gr.Image(
                show_label=False, interactive=False, buttons=["fullscreen"], elem_id="grade-picture"
            )
            gr.Markdown(f"{LIMITS} {BASIS}", elem_classes="note")
        with gr.Column(scale=2, min_width=280):
            upload = picker.photo_input("Upload one photo or many", many=True)
            camera = live.viewer()
            gallery = picker.example_gallery(lambda: examples("apple"), [], [tab.select])
            problems_only = gr.Checkbox(label="Problems only: defective and unsure apples")
            with gr.Row():
                tolerances = [
                    gr.Number(100 * share, label=f"Tolerated {fault}, %", min_width=110)
                    for fault, share in vars(Tolerance()).items()
                ]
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
        datatype=views.TYPES,
        column_widths=views.WIDTHS,
        wrap=True,
        interactive=False,
        buttons=[],
        max_height=420,
        elem_id="grade-table",
    )
    with gr.Accordion("Check and correct", open=False, elem_id="grade-review") as checking:
        scope = gr.Radio([review.WHOLE_LOT, review.THIS_PHOTO], value=review.WHOLE_LOT, container=False)
        cards = gr.HTML(js_on_load=look.static("grade/review.js"), apply_default_css=False, padding=False)
        learn = gr.Button("Learn from my corrections", size="md")
        learnt = gr.HTML(elem_id="grade-learnt", padding=False)
    with gr.Row():
        savers = {
            gr.Button("Download CSV", size="md"): downloads.save_csv,
            gr.Button("Download annotated photos", size="md"): downloads.save_drawn,
            gr.Button("Download COCO data set", size="md"): downloads.save_coco,
        }
    settings = [sensitivity, *levels, *tolerances, problems_only]
    lots.report_button(downloads.save_report, [lot, *settings], file, table, _in_turn)
    studies.build()
    camera.play(None, [sensitivity, problems_only, *models], js=live.START)

    queued: dict[str, Any] = PRIVATE | IN_TURN | {"trigger_mode": "multiple", "show_progress_on": picture}
    redraw: dict[str, Any] = QUIET | IN_TURN | {"trigger_mode": "always_last"}
    shown = [drawn, verdict, line, picture, table, batch, photos, chart]
    listed = tab.select(_list_models, models, models, **QUIET)
    keyed = queued | {"js": recent.WITH_KEY}
    uploaded = upload.upload(_upload, [lot, upload, *models], lot, **queued)
    for ended in (uploaded.success, uploaded.failure):
        ended(None, js="() => document.body.classList.remove('grade-uploading')")
    first_card, run = gr.State(None), gr.State("")
    deal: dict[str, Any] = redraw | {
        "fn": review.cards,
        "inputs": [first_card, scope, lot, *settings],
        "outputs": cards,
    }
    for inspected in [
        cards.submit(review.correct, [lot, *settings], lot, **queued | QUIET),
        listed.success(_open, [lot, key, *models], lot, **keyed),
        uploaded,
        gallery.select(_pick_example, models, lot, **queued),
        gr.on([model.change for model in models], _inspect_again, [lot, *models], lot, **queued),
    ]:
        inspected.success(_show_lot, [lot, *settings], shown, **redraw)
        inspected.success(**deal)
        inspected.success(lambda lot: lot.key, lot, key, **QUIET).success(None, key, js=recent.KEEP_KEY)
    typed = [event for number in (*levels, *tolerances) for event in (number.blur, number.submit)]
    changes = [sensitivity.change, problems_only.change, *typed]
    for changed in [
        gr.on(changes, _show_changed, [drawn, lot, *settings], shown, **redraw),
        photos.select(_pick_photo, [lot, *settings], [lot, line, picture], **redraw),
        table.select(_pick_row, [lot, *settings], [lot, line, picture], **redraw),
        gr.on([checking.expand, scope.change], lambda: 0, None, first_card, **redraw),
        cards.select(review.turn_page, None, first_card, **redraw),
    ]:
        changed.success(**deal)
    checking.collapse(lambda: None, None, first_card, **redraw)
    started = _in_turn(learn).success(teach.start, [lot, *settings], run, show_progress_on=learnt, **PRIVATE)
    started.success(teach.follow, run, [learnt, models[1]], **QUIET)
    for button, save in savers.items():
        saved = _in_turn(button).success(save, [lot, *settings], file, show_progress_on=table, **PRIVATE)
        saved.success(None, file, js=SAVE_FILE)


def _in_turn(button: gr.Button) -> Any:
    """A click that waits for all that was asked before it, so that a download is of the latest lot."""
    button.elem_classes = ["grade-download"]
    return button.click(lambda: None, **QUIET, **IN_TURN)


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
    again = inspect_lot(lot.files, (finder, grader, defects), progress)
    again = replace(again, chosen=lot.chosen, corrections=lot.corrections)
    return recent.keep(again, lot) if lot.key else again


def _list_models(*chosen: str) -> list[Any]:
    pairs = zip(MODELS.items(), chosen, strict=True)
    return [refreshed(access.weights(task), label, shipped) for (task, shipped), label in pairs]


def _show_changed(drawn: tuple, lot: Lot, *typed: Any) -> tuple:
    """Leaving a field is no change. Drawn again then, the lot could undo the click that left it."""
    return (gr.skip(),) * SHOWN if typed == drawn else _show_lot(lot, *typed)


def _show_lot(lot: Lot, *typed: Any) -> tuple:
    choices = Choices(*typed)
    try:
        reports = judged(lot, choices)
        verdict = verdict_html(lot_verdict(reports, choices.tolerance))
    except InputError as error:
        return typed, *_show_problem(error.on_page)
    if not reports:
        return (typed, *_show_problem(lot.problem)) if lot.problem else (gr.skip(),) * SHOWN
    rows = [row for report in reports for row in views.rows(report, choices.problems_only)]
    first = typed, verdict, *_show_photo(reports[lot.chosen], choices), rows
    if len(reports) == 1:
        return *first, gr.Row(visible=False), [], None
    tiles = views.tiles([reports[number] for number in _in_gallery(reports, choices)], choices.problems_only)
    return *first, gr.Row(visible=True), tiles, views.lot_chart(reports)


def _show_problem(message: str) -> tuple:
    """In place of the last result, which other settings gave. The lot is kept."""
    gr.Warning(escape(message))  # on a phone, the headline is far above the settings
    return "", views.alert(message), None, [], gr.Row(visible=False), [], None


def _in_gallery(reports: list[GradeReport], choices: Choices) -> list[int]:
    """A photo with no apple counts as a problem: they may have been missed."""
    return [
        number
        for number, report in enumerate(reports)
        if not report.error and (report.numbered(choices.problems_only) or not report.apples)
    ][: views.MAX_TILES]


def _show_photo(report: GradeReport, choices: Choices) -> tuple[str, str | None]:
    return views.headline(report), None if report.error else views.picture(report, choices.problems_only)


@plain_errors()
def _pick_photo(picked: gr.SelectData, lot: Lot, *typed: Any) -> tuple:
    reports = judged(lot, choices := Choices(*typed))
    return _choose(lot, reports, _in_gallery(reports, choices)[picked.index :], choices)


@plain_errors()
def _pick_row(picked: gr.SelectData, lot: Lot, *typed: Any) -> tuple:
    reports = judged(lot, choices := Choices(*typed))
    name = (picked.row_value or [None])[-1]  # by name, since the table can be sorted
    return _choose(lot, reports, [n for n, report in enumerate(reports) if report.file == name], choices)


def _choose(lot: Lot, reports: list[GradeReport], numbers: list[int], choices: Choices) -> tuple:
    if not numbers:
        return (gr.skip(),) * 3
    return replace(lot, chosen=numbers[0]), *_show_photo(reports[numbers[0]], choices)
