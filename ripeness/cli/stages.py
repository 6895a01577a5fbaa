"""`ripeness evaluate stages`."""

import json
from pathlib import Path

import typer


def stages(
    crop: str = typer.Option(help="A shipped crop, a run or a checkpoint folder."),
    data: Path = typer.Option(help="A staged data set of real photos."),
    split: str = typer.Option("test", help="The split whose photos are ripened."),
) -> None:
    """How often a classifier trained on real photos puts ripened ones in the requested stage."""
    from ripeness.evaluation.stages import evaluate_stages

    print(json.dumps(evaluate_stages(crop, data, split), indent=1))
