"""Dated series in one folder: a name pattern with its preview, a sheet, and the dates' order."""

from typing import Any

import gradio as gr

from pages.server.access import owner_only
from pages.shared.choices import folder_of
from pages.shared.tables import note, table
from pages.train.views import QUIET, notice
from ripeness.data.dates import ORDERS, parse_dates
from ripeness.data.labelling import Labelling, labelling_of
from ripeness.data.layouts import list_folder
from ripeness.data.patterns import EXAMPLE, NamePattern
from ripeness.errors import InputError
from ripeness.training.catalog import takes_labelling
from ripeness.words import counted

SHOWN = 5


class SeriesFields:
    """The fields that make a `Labelling`."""

    def __init__(self) -> None:
        with gr.Accordion("Dated series in one folder", open=False) as self.panel:
            self.pattern = gr.Textbox(
                label="Name pattern",
                placeholder=EXAMPLE,
                info="Use {fruit}, {date} or {day}, {stage} and {celsius}, and * for a part to skip. "
                "Without a date, each photo's own is read. Press Enter to apply it.",
                max_lines=1,
            )
            self.preview = gr.HTML(elem_id="train-names")
            self.sheet = gr.Textbox(
                label="Sheet",
                info="A CSV or .xlsx file's path. Its columns: file, fruit, date, stage, celsius.",
                max_lines=1,
            )
            self.upload = gr.UploadButton("Upload a sheet", size="sm")
            orders = [("From the dates", ""), *((name.capitalize(), key) for key, name in ORDERS.items())]
            self.order = gr.Dropdown(orders, value="", label="Date order")
        self.fields: list[Any] = [self.pattern, self.sheet, self.order]

    def wire(self, choice: gr.Dropdown, task: gr.Dropdown) -> list[Any]:
        """Returns the events after which the data set is to be read again."""
        typing, given = (
            [self.pattern.change, choice.change, self.order.change],
            [choice, self.pattern, self.order],
        )
        gr.on(
            typing, preview, given, self.preview, trigger_mode="always_last", api_name="train_names", **QUIET
        )
        task.change(offer, task, self.panel, api_name="train_offer_series", **QUIET)
        uploaded = gr.Textbox(visible=False)  # changes with an upload, and not at each letter typed
        self.upload.upload(name_sheet, self.upload, [self.sheet, uploaded], api_name="train_sheet", **QUIET)
        typed = [event for field in (self.pattern, self.sheet) for event in (field.submit, field.blur)]
        return [*typed, self.order.change, uploaded.change]


def labelling_for(task: str, pattern: str | None, sheet: str | None, order: str | None) -> Labelling | None:
    """Windows copies a path with quotes around it. The fields are hidden for other tasks."""
    return labelling_of(pattern, (sheet or "").strip().strip('"'), order) if takes_labelling(task) else None


@owner_only
def offer(task: str) -> Any:
    return gr.update(visible=takes_labelling(task))


@owner_only
def name_sheet(file: str) -> tuple[str, str]:
    return str(file), str(file)


@owner_only
def preview(choice: str | None, pattern: str | None, order: str | None) -> str:
    """How some of the names are read. No photo is opened, so it keeps up with typing."""
    if not choice:
        return ""
    try:
        photos = list_folder(folder_of(choice))
        if not (pattern or "").strip():
            return note(f"One photo is named {photos[0].name}")
        reader = NamePattern(str(pattern).strip())
    except InputError as error:
        return notice(error.on_page)
    read = {photo: reader.read(photo) or {} for photo in photos}
    try:
        dates, problem = parse_dates((each["date"] for each in read.values() if "date" in each), order), ""
    except InputError as error:
        dates, problem = {}, notice(error.on_page)
    for each in read.values():
        if day := dates.get(each.get("date", "")):
            each["date"] = f"{day.day} {day:%b %Y}"
    unfit, parts = (
        [photo for photo in photos if not read[photo]],
        [*filter(None, dict.fromkeys(reader.parts))],
    )
    shown = dict.fromkeys([*photos[:: len(photos) // SHOWN + 1], *unfit[:1]])
    rows = [[photo.name, *map(read[photo].get, parts)] for photo in shown]
    found = [
        counted(len({each[part].casefold() for each in read.values() if each}), part)
        for part in ("fruit", "stage")
        if part in parts
    ]
    fit = ", ".join([f"{len(photos) - len(unfit):,} of {counted(len(photos), 'name')} fit", *found])
    return table(["Photo", *map(str.capitalize, parts)], rows) + note(f"{fit}.") + problem
