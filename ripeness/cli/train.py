"""`ripeness train`."""

import sys
from pathlib import Path

import typer

from ripeness.cli.datasets import DATE_ORDER, PATTERN, SHEET
from ripeness.errors import InputError
from ripeness.training.options import as_text, parse_changes, parse_stages
from ripeness.training.registry import TASKS, options_for


def train(
    task: str | None = typer.Argument(None, help=f"What to train: {', '.join(TASKS)}."),
    data: Path | None = typer.Option(None, help="The data set: a folder or a zip."),
    out: Path | None = typer.Option(None, help="The new run's folder.", show_default="in your data folder"),
    stages: str | None = typer.Option(
        None, metavar="A,B,...", help="The stages to use, least ripe first. U=unripe also names one."
    ),
    pattern: str | None = PATTERN,
    sheet: Path | None = SHEET,
    date_order: str | None = DATE_ORDER,
    preset: str | None = typer.Option(None, help="A named set of options.", show_default="default"),
    steps: int | None = typer.Option(None, help="The budget, in steps."),
    minutes: float | None = typer.Option(None, help="The budget, preparation included.", show_default="5"),
    device: str | None = typer.Option(None, help="cpu, mps, cuda or cuda:N.", show_default="the fastest"),
    start: str | None = typer.Option(None, help="A checkpoint to start from."),
    changes: list[str] = typer.Option([], "--set", metavar="NAME=VALUE", help="Change one option."),
    show_options: bool = typer.Option(False, "--options", help="List the task's presets and options."),
    resume: str | None = typer.Option(None, metavar="RUN", help="Go on from a run's last save."),
    detach: bool = typer.Option(False, "--detach", help="Train in the background."),
    queue: bool = typer.Option(True, help="Wait until other runs have left the device."),
) -> None:
    """Train a model on your own photos."""
    from ripeness.data.labelling import labelling_of
    from ripeness.training import background, catalog, loop
    from ripeness.training.failures import Stopped

    options, labelling = parse_changes(changes), labelling_of(pattern, sheet, date_order)
    if detach and not queue:
        raise InputError("A detached run always queues.")
    if show_options and task:
        return _list_options(task, preset or "default")
    try:
        if resume:
            given = (task, data, out, stages, labelling, preset, steps, minutes, start)
            if any(value is not None for value in given):
                raise InputError("--resume takes the task, data and budget from the run: leave them out.")
            run = catalog.find(resume)
            out = run.folder
            if not detach:
                return print(loop.resume(out, device=device, queue=queue, **options))
            loop.amend(run, device, options)
        else:
            if not task or not data:
                raise InputError(f"Give a task ({', '.join(TASKS)}) and --data, or --resume RUN.")
            order = parse_stages(stages)
            spec = catalog.plan(
                task,
                data,
                preset or "default",
                steps,
                minutes,
                start,
                device or "auto",
                order,
                options,
                labelling,
            )
            out = out or catalog.folder_for(catalog.suggest_name(spec))
            if not detach:
                return print(loop.begin(spec, out, queue))
            run = catalog.create(out, spec)
    except Stopped:
        command = background.shell_command("ripeness", "train", "--resume", str(out))
        print(f"Stopped. Go on with: {command}", file=sys.stderr)
        raise typer.Exit(130) from None
    background.launch(run)
    print(run.folder)


def _list_options(task: str, preset: str) -> None:
    options = options_for(task, preset, {})
    print(f"{TASKS[task].summary}.\nPresets: {', '.join(TASKS[task].load_presets())}\n")
    for name, value in options.model_dump(mode="json").items():
        setting = f"{name}={as_text(value)}"
        print(f"{setting:<32} {type(options).model_fields[name].description or ''}")
