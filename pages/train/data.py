"""The Train tab's data set: choosing, adding or deleting one, and looking at it."""

from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr

from pages.server.access import owner_only
from pages.shared.choices import folder_of, offer_datasets
from pages.train import views
from pages.train.question import Question
from pages.train.series import SeriesFields, labelling_for
from pages.train.views import QUIET
from ripeness.data import archives, public
from ripeness.data.report import DatasetReport, describe
from ripeness.errors import InputError
from ripeness.training import catalog
from ripeness.training.registry import TASKS
from ripeness.training.run import Run


class Data:
    """The data set's controls and its contact sheet."""

    def __init__(self) -> None:
        self.upload = gr.File(
            label="A zip of your photos", file_types=[".zip"], height=130, elem_id="train-zip"
        )
        self.choice = gr.Dropdown(
            [],
            label="Data set",
            info="Pick one, or type the path of a folder on the computer that runs this app and press Enter.",
            allow_custom_value=True,
            elem_id="train-data",
        )
        with gr.Row():
            verbs = {name: "Make" if name == "practice" else "Download" for name in public.CREDITS}
            self.buttons = {name: gr.Button(f"{do} the {name} set", size="sm") for name, do in verbs.items()}
            self.delete = gr.Button("Delete this data set", size="sm", visible=False)
        self.question = Question("train-data-question")
        self.series = SeriesFields()
        self.stages = gr.Textbox(
            label="Stage order",
            info="Least ripe first, with commas between. U=unripe names a stage. One left out is not used.",
            visible=False,
        )
        self.sheet = gr.HTML(views.LAYOUT_HINT, elem_id="train-sheet", min_height=90)
        self.report = gr.State()

    def wire(self, task: gr.Dropdown) -> None:
        slow: dict[str, Any] = {"api_visibility": "undocumented", "show_progress_on": self.sheet}
        self.upload.upload(add_zip, self.upload, [self.choice, self.upload], api_name="train_upload", **slow)
        for name, button in self.buttons.items():
            button.click(partial(fetch, name), None, self.choice, api_name=f"train_get_{name}", **slow)
        gr.on(
            [self.choice.change, task.change, *self.series.wire(self.choice, task)],
            inspect,
            [self.choice, task, self.report, *self.series.fields],
            [self.report, self.stages, self.sheet],
            api_name="train_inspect",
            trigger_mode="always_last",
            **slow,
        )
        self.choice.change(
            offer_delete, self.choice, [self.delete, self.question.panel], api_name="train_offer", **QUIET
        )
        self.delete.click(ask, self.choice, self.question.parts, api_name="train_ask_data", **QUIET)
        self.question.on_yes(delete, [self.choice], "train_delete_data")
        typed = [self.report, self.stages]
        self.stages.change(
            reorder, typed, self.sheet, trigger_mode="always_last", api_name="train_order", **QUIET
        )


@owner_only
def add_zip(file: str) -> tuple[Any, None]:
    try:
        return offer_datasets(archives.import_zip(Path(file))), None
    finally:
        Path(file).unlink(missing_ok=True)


@owner_only
def offer_delete(choice: str | None) -> tuple[Any, Any]:
    return gr.update(visible=choice in archives.list_datasets()), gr.update(visible=False)


@owner_only
def ask(name: str) -> tuple[str, str, Any]:
    stranded = "".join(f" {run.name} could not be resumed." for run in _unfinished_runs(name))
    return Question.about(name, f"Delete the data set {name}, with all its photos?{stranded}")


@owner_only
def delete(name: str) -> Any:
    for run in _unfinished_runs(name):
        if run.status.active:
            raise InputError(f"{run.name} is training on {name}. Stop it first.")
    archives.delete_dataset(name)
    return offer_datasets()


def _unfinished_runs(name: str) -> list[Run]:
    folder = folder_of(name)
    runs = (run for run in catalog.list_runs() if run.spec.data.is_relative_to(folder))
    return [run for run in runs if run.status.state != "finished"]


@owner_only
def fetch(name: str, progress: gr.Progress = gr.Progress()) -> Any:  # noqa: B008
    progress(None, public.CREDITS[name])

    def show(done: int, total: int | None) -> None:
        progress((done // 10**6, total and total // 10**6), public.CREDITS[name], unit="MB")

    return offer_datasets(public.get_dataset(name, show))


@owner_only
def inspect(
    choice: str | None,
    task: str,
    earlier: DatasetReport | None,
    pattern: str | None = None,
    sheet: str | None = None,
    date_order: str | None = None,
    progress: gr.Progress = gr.Progress(),  # noqa: B008
) -> tuple[Any, Any, Any]:
    from pages.train.cutouts import with_cutouts  # loads OpenCV, which the page opens without

    kind = TASKS[task].data
    if not choice:
        return None, gr.update(value="", visible=False), views.LAYOUT_HINT
    try:
        folder, labelling = folder_of(choice), labelling_for(task, pattern, sheet, date_order)
        same = earlier and (earlier.folder, earlier.kind, earlier.labelling) == (folder, kind, labelling)
        if same and kind == "stages":
            return gr.skip(), gr.skip(), gr.skip()  # and keep the order that the user typed
        report = describe(folder, kind, lambda *counts: progress(counts, "Reading", unit="photos"), labelling)
        report = with_cutouts(report) if kind == "stages" else report
    except InputError as error:
        return None, gr.update(value="", visible=False), views.notice(error.on_page) + views.LAYOUT_HINT
    names = ", ".join(row.name.replace(",", " ") for row in report.rows) if kind == "stages" else ""
    return report, gr.update(value=names, visible=kind == "stages"), views.sheet(report, names)


@owner_only
def reorder(report: DatasetReport | None, stages: str) -> Any:
    return views.sheet(report, stages) if report else gr.skip()
