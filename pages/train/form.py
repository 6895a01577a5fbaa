"""The Train tab's form for a new run."""

import html
from typing import Any

import gradio as gr

from pages.server import access
from pages.server.access import owner_only
from pages.shared import look
from pages.shared.choices import folder_of, refreshed
from pages.train import views
from pages.train.data import Data
from pages.train.runs import Runs
from pages.train.series import labelling_for
from pages.train.views import QUIET
from ripeness.data import archives
from ripeness.data.staged import read_staged
from ripeness.errors import InputError
from ripeness.training import background, catalog, space
from ripeness.training.options import parse_changes, parse_stages
from ripeness.training.registry import TASKS
from ripeness.training.run import Spec

SCRATCH = "(none)"
_SHOW_RUNS = "() => { setTimeout(() => window.scrollTo({top: 0, behavior: 'smooth'}), 300); }"


class Form:
    """A new run's task, data, budget and options, and the button that starts it."""

    def __init__(self, runs: Runs) -> None:
        first = next(iter(TASKS))
        gr.Markdown("## New run")
        with gr.Row():
            with gr.Column(scale=6, min_width=320):
                tasks = [(views.task_label(task), task) for task in TASKS]
                self.task = gr.Dropdown(tasks, value=first, label="Task", info=TASKS[first].summary)
                self.data = Data()
            with gr.Column(scale=5, min_width=320):
                with gr.Row():
                    amount = gr.Number(catalog.DEFAULT_MINUTES, label="Budget", min_width=100)
                    unit = gr.Dropdown(
                        ["minutes", "steps"], value="minutes", label="Counted in", min_width=100
                    )
                # An event may still carry the last task's preset or checkpoint. `_plan` checks both.
                with gr.Row():
                    presets = list(TASKS[first].load_presets())
                    preset = gr.Dropdown(
                        presets, value=presets[0], label="Preset", allow_custom_value=True, min_width=100
                    )
                    self.device = gr.Dropdown(["auto", "cpu"], value="auto", label="Device", min_width=100)
                self.start_from = gr.Dropdown(
                    [SCRATCH], value=SCRATCH, label="Checkpoint to start from", allow_custom_value=True
                )
                name = gr.Textbox(label="Run name", placeholder="Named after the data set", max_lines=1)
                with gr.Accordion("Advanced options", open=False):
                    fields = gr.HTML(
                        views.option_fields(first, presets[0]),
                        elem_id="train-options",
                        js_on_load="element.addEventListener('change', () => trigger('input'))",
                    )
                changes = gr.Textbox(visible=False)
                command = gr.Textbox(
                    label="The same run as a command",
                    placeholder="Choose a data set first.",
                    interactive=False,
                    lines=4,
                    buttons=["copy"],
                    elem_id="train-command",
                )
                go = gr.Button("Start training", variant="primary", interactive=not space.is_zero_gpu())
        self.data.wire(self.task)
        runs.deleted.success(
            list_starts, [self.task, self.start_from], self.start_from, api_name="train_starts", **QUIET
        )

        settings: list[Any] = [self.task, self.data.choice, self.data.stages, preset, amount, unit]
        settings += [self.device, self.start_from, name, *self.data.series.fields]
        request = [*settings, changes]
        with_options = look.static("train/options.js").replace("SETTINGS", str(len(settings)))
        self.task.change(
            pick_task, self.task, [self.task, preset, self.start_from, fields], api_name="train_task", **QUIET
        )
        preset.input(pick_preset, [self.task, preset], fields, api_name="train_preset", **QUIET)
        gr.on(
            [fields.input, fields.change, runs.selected.change, *(setting.change for setting in settings)],
            show_command,
            request,
            command,
            js=with_options,
            trigger_mode="always_last",
            api_name="train_command",
            **QUIET,
        )
        started = go.click(
            start, request, [runs.selected, name], js=with_options, api_name="train_start", **QUIET
        )
        started.success(None, js=_SHOW_RUNS)

    def choices(self, task: str) -> dict[Any, Any]:
        """What the owner can choose from now. It is not in the page as built, which anyone may read."""
        from ripeness.training import devices

        return {
            self.device: gr.update(choices=["auto", *devices.available()]),
            self.data.choice: gr.update(choices=list(archives.list_datasets())),
            self.start_from: gr.update(choices=[SCRATCH, *access.weights(task)]),
        }


@owner_only
def pick_task(task: str) -> tuple[Any, Any, Any, str]:
    presets = list(TASKS[task].load_presets())
    return (
        gr.update(info=TASKS[task].summary),
        gr.update(choices=presets, value=presets[0]),
        gr.update(choices=[SCRATCH, *access.weights(task)], value=SCRATCH),
        views.option_fields(task, presets[0]),
    )


@owner_only
def list_starts(task: str, chosen: str) -> Any:
    return refreshed([SCRATCH, *access.weights(task)], chosen, SCRATCH)


@owner_only
def pick_preset(task: str, preset: str) -> str:
    return views.option_fields(task, preset)


@owner_only
def show_command(*settings: Any) -> str:
    try:
        spec, name = _plan(*settings)
        return background.command_for(spec, catalog.folder_for(name or catalog.suggest_name(spec)))
    except InputError as error:
        return f"# {error.on_page}"


@owner_only
def start(*settings: Any) -> tuple[str, str]:
    from ripeness.ripening.cutouts import cut_sample

    spec, name = _plan(*settings)
    # A wrong order or bad cut-outs are refused now, not at the run's turn.
    if TASKS[spec.task].data == "stages":
        cut_sample(read_staged(spec.data, spec.stages, spec.labelling).train, 32)
    run = background.start(spec, name)
    gr.Info(f"{html.escape(run.name)} has started. It goes on if you close this page.")
    return run.name, ""


def _plan(
    task: str,
    data: str | None,
    stages: str | None,
    preset: str,
    amount: float | None,
    unit: str,
    device: str,
    start_from: str,
    name: str | None,
    pattern: str | None,
    sheet: str | None,
    date_order: str | None,
    changes: str | None,
) -> tuple[Spec, str]:
    weights = access.weights(task)
    if start_from != SCRATCH and start_from not in weights:
        raise InputError(f"The weights '{start_from}' are gone. Choose others to start from.")
    budget: dict[str, Any] = {unit: amount or 0}
    spec = catalog.plan(
        task,
        folder_of(data),
        preset,
        start=weights.get(start_from),
        device=device,
        stages=parse_stages(stages),
        options=parse_changes((changes or "").splitlines()),
        labelling=labelling_for(task, pattern, sheet, date_order),
        **budget,
    )
    return spec, (name or "").strip()
