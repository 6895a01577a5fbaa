"""The Train tab's runs: the table, one run's live view, and what can be done to it."""

from copy import copy
from typing import Any

import gradio as gr

from pages.server import access, upkeep
from pages.server.access import owner_only
from pages.shared import events, look
from pages.train import views
from pages.train.question import Question
from pages.train.views import QUIET
from ripeness.errors import InputError
from ripeness.training import background, catalog, loop
from ripeness.training.run import Run

NO_OVERLAY = "(none)"  # which no run can be named


class Runs:
    """The table of runs, and the selected run's progress and buttons."""

    def __init__(self, timer: gr.Timer) -> None:
        self.selected = gr.Textbox(visible=False)
        self.sent = gr.State({})
        self.unreadable = gr.HTML(elem_id="train-unreadable", padding=False)
        with gr.Column(visible=False) as self.panel:
            gr.Markdown("## Runs")
            self.table = gr.HTML(js_on_load=look.static("train/table.js"), elem_id="train-runs")
            self.summary = gr.HTML(elem_id="train-summary")
            with gr.Row(elem_classes="train-actions"):
                self.stop = gr.Button("Stop", size="md", min_width=90)
                self.resume = gr.Button("Resume", size="md", min_width=90)
                self.download = gr.Button("Download weights", size="md", min_width=150)
                self.delete = gr.Button("Delete", size="md", min_width=90)
            self.batch = gr.Number(
                None,
                label="Batch size on resuming",
                info="Empty keeps the run's own.",
                precision=0,
                visible=False,
            )
            self.question = Question("train-run-question")
            self.file = gr.File(visible=False)
            with gr.Row():
                self.losses = gr.Plot(show_label=False, min_width=320, elem_id="train-losses")
                self.scores = gr.Plot(show_label=False, min_width=320)
            self.overlay = gr.Dropdown(
                [NO_OVERLAY], value=NO_OVERLAY, label="Overlay another run", allow_custom_value=True
            )
            self.samples = gr.HTML(elem_id="train-samples")
            self.log = gr.HTML(elem_id="train-log")
        self._wire(timer)

    def _wire(self, timer: gr.Timer) -> None:
        self._watch = {
            "fn": self.watch,
            "inputs": [self.selected, self.overlay, self.sent],
            "outputs": [
                *(self.sent, self.selected, self.panel, self.table, self.summary, self.overlay),
                *(self.stop, self.resume, self.download, self.delete, self.batch),
                *(self.losses, self.scores, self.samples, self.log, self.unreadable),
            ],
            "concurrency_id": "train_watch",
            **QUIET,
        }
        triggers = [timer.tick, self.selected.change, self.overlay.input]
        gr.on(triggers, trigger_mode="always_last", api_name="train_watch", **self._watch)
        self.table.select(pick, None, [self.selected, self.question.panel], api_name="train_pick", **QUIET)
        self.delete.click(ask, self.selected, self.question.parts, api_name="train_ask", **QUIET)
        zipped = self.download.click(download, self.selected, self.file, api_name="train_download", **QUIET)
        zipped.success(None, self.file, js=events.SAVE_FILE)
        resuming = [self.selected, self.batch]
        self.refresh_after(self.stop.click(stop, self.selected, api_name="train_stop", **QUIET))
        self.refresh_after(self.resume.click(resume, resuming, self.batch, api_name="train_resume", **QUIET))
        self.deleted = self.question.on_yes(delete, [], "train_delete")
        self.refresh_after(self.deleted)

    def refresh_after(self, event: Any) -> None:
        event.then(**self._watch)

    def watch(self, name: str | None, overlay: str | None, sent: dict[str, Any]) -> dict[Any, Any]:
        """Update only what has changed: this runs every two seconds, beside the training."""
        if not access.is_owner():
            return {self.panel: gr.update(visible=False), self.unreadable: "", self.sent: {}}
        runs = {run.name: run for run in catalog.list_runs()}
        causes = (catalog.summary(run)["message"] for run in catalog.unreadable_runs(list(runs.values())))
        unreadable = "".join(map(views.notice, causes))
        if not runs:
            return {self.panel: gr.update(visible=False), self.unreadable: unreadable, self.sent: {}}
        statuses = {run: run.status for run in runs.values()}
        run = runs.get(name or "") or next(iter(runs.values()))
        status, other = statuses[run], runs.get(overlay or "")
        plotted = [run, other] if other and other != run else [run]
        resumable = status.state in views.RESUMABLE and run.spec.data.is_dir()
        now: dict[str, Any] = {
            "panel": gr.update(visible=True),
            "table": views.table(statuses, run),
            "summary": views.summary(run, status),
            "overlay": gr.update(choices=[NO_OVERLAY, *runs]),
            "stop": gr.update(interactive=status.active and status.state != "stopping"),
            "resume": gr.update(interactive=resumable),
            "download": gr.update(interactive=run.has_weights),
            "delete": gr.update(interactive=not status.active),
            "batch": gr.update(visible=resumable and status.state == "failed"),
            "log": views.log(run),
            "unreadable": unreadable,
        }
        updates = {getattr(self, key): copy(value) for key, value in now.items() if sent.get(key) != value}
        now |= {"metrics": [(each.name, each.metrics()) for each in plotted], "sample": run.samples()[-1:]}
        if sent.get("metrics") != now["metrics"]:
            updates[self.losses] = views.curves(now["metrics"], "losses")
            updates[self.scores] = views.curves(now["metrics"], "validation")
        if sent.get("sample") != now["sample"]:
            updates[self.samples] = views.samples(now["sample"])
        if run.name != name:
            updates[self.selected] = run.name
        if not other and overlay != NO_OVERLAY:
            updates[self.overlay] = now["overlay"] | {"value": NO_OVERLAY}
        return updates | {self.sent: now}


def named(name: str | None) -> Run:
    """Only listed runs: a name from the browser is never taken as a path."""
    for run in catalog.list_runs():
        if run.name == name:
            return run
    raise InputError("Choose a run in the table first.")


@owner_only
def pick(event: gr.EventData) -> tuple[str, Any]:
    return named(event.value).name, gr.update(visible=False)


@owner_only
def stop(name: str) -> None:
    named(name).stop()


@owner_only
def resume(name: str, batch_size: int | None) -> Any:
    run = named(name)
    if not run.spec.data.is_dir():
        raise InputError(views.data_gone(run))
    loop.amend(run, None, {"batch_size": batch_size} if batch_size else {})
    background.launch(run)
    return gr.update(value=None)


@owner_only
def ask(name: str) -> tuple[str, str, Any]:
    folder = named(name).folder.resolve()
    return Question.about(name, f"Delete {name}, with its weights, from {folder}?")


@owner_only
def delete(name: str) -> None:
    catalog.delete(named(name))


@owner_only
def download(name: str) -> str:
    run = named(name)
    return str(catalog.zip_weights(run, upkeep.output_folder() / f"{run.name}.zip"))
