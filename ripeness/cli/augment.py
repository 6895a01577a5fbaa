"""`ripeness augment`."""

import sys
from pathlib import Path

import typer

from ripeness.cli.ripen import CROP, INSIST
from ripeness.ripening.methods.registry import METHODS
from ripeness.training.options import parse_stages
from ripeness.words import counted


def augment(
    data: Path = typer.Option(help="The data set: a folder or a zip. It is never changed."),
    crop: str | None = CROP,
    insist: bool = INSIST,
    out: Path = typer.Option(help="A new or empty folder for the balanced set."),
    method: str | None = typer.Option(None, help=f"{', '.join(METHODS)}.", show_default="the crop's own"),
    per_class: int | None = typer.Option(
        None, min=1, help="Fill up to this.", show_default="the largest class"
    ),
    stages: str | None = typer.Option(None, metavar="A,B,...", help="The classes to fill, least ripe first."),
    seed: int = typer.Option(0, min=0, help="Seed of the draws of sources and days."),
) -> None:
    """Copy a data set, filling its short training classes with synthetic fruit."""
    from ripeness.balance import balancing
    from ripeness.data.progress import progress_bar

    with progress_bar("Ripening", "image") as progress:
        balanced = balancing.augment(
            data,
            crop,
            out,
            method,
            per_class,
            stages=parse_stages(stages),
            seed=seed,
            insist=insist,
            progress=progress,
        )
    for note in balanced.notes:
        print(note, file=sys.stderr)
    width = max(map(len, balanced.classes))
    for name, counts in balanced.classes.items():
        days = "days {:.1f} to {:.1f}".format(*counts.days) if counts.days else "not a stage"
        print(f"{name:<{width}}  {counts.before:>6} -> {counts.after:<6}  {days}")
    print(f"Added {counted(balanced.added, 'synthetic image')} of {balanced.crop} in {balanced.folder}")
