"""`ripeness data`."""

import json
from pathlib import Path

import typer

from ripeness.data.splits import SPLITS
from ripeness.errors import InputError
from ripeness.training.registry import TASKS

PATTERN = typer.Option(None, help="The parts of the photos' names, such as '{fruit}_*_{date}_{stage}'.")
SHEET = typer.Option(None, help="A CSV or .xlsx sheet, anywhere, to read in place of metadata.csv.")
DATE_ORDER = typer.Option(None, help="dmy, mdy or ymd, for dates such as 05/06/2026.")


def get(name: str = typer.Argument(help="examples, practice, jujube or avocado.")) -> None:
    """Download the example photos or a public data set, or make the practice set. Prints its folder."""
    from ripeness.data.examples import get_examples
    from ripeness.data.progress import progress_bar
    from ripeness.data.public import CREDITS, get_dataset

    if name not in ("examples", *CREDITS):
        raise InputError(f"There is nothing called '{name}'. Choose from: examples, {', '.join(CREDITS)}.")
    if name in CREDITS:
        typer.echo(CREDITS[name], err=True)
    with progress_bar(name, " photos" if name == "examples" else "B") as progress:
        folder = get_examples(progress) if name == "examples" else get_dataset(name, progress)
    print(folder)


def check(
    data: Path = typer.Argument(metavar="FOLDER_OR_ZIP", help="The data set."),
    task: str | None = typer.Option(
        None, help="The task that it is meant for.", show_default="boxes if it has any, or else stages"
    ),
    pattern: str | None = PATTERN,
    sheet: Path | None = SHEET,
    date_order: str | None = DATE_ORDER,
    as_json: bool = typer.Option(False, "--json", help="Print its splits, classes and notes as JSON."),
) -> None:
    """Show a data set's counts, stage order, unreadable files and duplicates."""
    from ripeness.data.archives import unpacked
    from ripeness.data.labelling import labelling_of
    from ripeness.data.progress import progress_bar
    from ripeness.data.report import describe

    if task and task not in TASKS:
        raise InputError(f"There is no task '{task}'. Choose from: {', '.join(TASKS)}.")
    labelling = labelling_of(pattern, sheet, date_order)
    if labelling and task and TASKS[task].data != "stages":
        raise InputError(f"--pattern, --sheet and --date-order are for sliders, not for {task}.")
    with unpacked(data) as folder, progress_bar("Reading", " photos") as progress:
        report = describe(folder, TASKS[task].data if task else None, progress, labelling)
    if as_json:
        return print(json.dumps(report.as_json(), indent=1))
    width = max((len(row.name) for row in report.rows), default=0)
    print(" " * width + "".join(f"{split:>8}" for split in SPLITS))
    for row in report.rows:
        print(f"{row.name:<{width}}" + "".join(f"{count:>8}" for count in row.counts.values()))
    for line in report.remarks():
        print(line)
