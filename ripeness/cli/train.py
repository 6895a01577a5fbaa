"""`ripeness train`."""

import contextlib
import json
from pathlib import Path
from typing import Any

import typer


def train(
    task: str = typer.Argument(help="What to train."),
    data: Path = typer.Option(help="The data set's folder."),
    out: Path = typer.Option(help="The new run's folder."),
    preset: str = "default",
    steps: int | None = None,
    minutes: float | None = None,
    start: str | None = typer.Option(None, help="A checkpoint to start from."),
    changes: list[str] = typer.Option(
        [], "--set", metavar="NAME=VALUE", help="Change one of the task's options."
    ),
) -> None:
    """Train a model on your own photos."""
    from ripeness.training import loop

    options: dict[str, Any] = {}
    for change in changes:
        name, _, value = change.partition("=")
        options[name] = value
        with contextlib.suppress(ValueError):
            options[name] = json.loads(value)
    print(loop.train(task, data, out, preset, steps, minutes, start, **options))
