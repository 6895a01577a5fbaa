"""The `ripeness` command. Each command imports what it needs when it runs, so --help is instant."""

import atexit
import gc
import io
import sys

import typer

from ripeness.cli import augment, datasets, grade, ripen, runs, serve, train
from ripeness.errors import InputError

app = typer.Typer(
    help="Ripen photographed fruit, grade apples and train on your own photos.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
data = typer.Typer(help="Get example photos and data sets.", no_args_is_help=True)
evaluate = typer.Typer(help="Measure weights on a data set.", no_args_is_help=True)

app.command()(serve.app)
app.command()(serve.setup)
app.command()(serve.deploy)
app.command()(ripen.ripen)
app.command()(ripen.age)
app.command()(ripen.calendar)
app.command()(augment.augment)
evaluate.command("ripening")(ripen.evaluate)
evaluate.command("calendar")(ripen.score_calendar)
evaluate.command()(ripen.stages)
evaluate.command()(ripen.seeing)
app.command()(grade.grade)
app.command()(grade.export)
app.command()(grade.generate_apples)
evaluate.command("apples")(grade.evaluate)
evaluate.command()(grade.boxes)
app.command()(train.train)
app.add_typer(runs.runs, name="runs")
data.command()(datasets.get)
data.command()(datasets.check)
app.add_typer(data, name="data")
app.add_typer(evaluate, name="evaluate")


def main() -> None:
    atexit.register(gc.freeze)  # spares half a second of collecting what torch and timm hold
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name that the terminal cannot show must not end a batch
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="ripeness")
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")
