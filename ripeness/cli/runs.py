"""`ripeness runs`."""

import json
import time

import typer

runs = typer.Typer(help="List, stop, delete and share training runs.")
RUN = typer.Argument(help="A run's name or folder.")


@runs.callback(invoke_without_command=True)
def list_runs(
    context: typer.Context, as_json: bool = typer.Option(False, "--json", help="Print JSON.")
) -> None:
    from ripeness.training import catalog

    if context.invoked_subcommand:
        return
    rows = catalog.summaries()
    if as_json:
        return print(json.dumps(rows, indent=1))
    if not rows:
        return print("No runs yet. `ripeness train --help` shows how to start one.")
    width = max(3, *(len(row["name"]) for row in rows)) + 2
    print(f"{'RUN':<{width}}{'TASK':<13}{'STATE':<11}{'DONE':>4}{'STEP':>9}")
    for row in rows:
        start = f"{row['name']:<{width}}{row['task'] or '?':<13}{row['state']:<11}"
        print(f"{start}{row['progress']:>4.0%}{row['step']:>9}  {row['message']}".rstrip())


@runs.command()
def stop(run: str = RUN) -> None:
    """Save a run and stop it."""
    from ripeness.training import catalog

    found = catalog.find(run)
    found.stop()
    while (status := found.status).active:
        time.sleep(0.2)
    print(f"{found.name} {status.state} at step {status.step}. {status.message}".rstrip())


@runs.command()
def delete(run: str = RUN, yes: bool = typer.Option(False, "--yes", help="Do not ask.")) -> None:
    """Delete a run, weights included. Files that you put in its folder stay."""
    from ripeness.training import catalog

    found = catalog.find(run)
    folder = found.folder.resolve()
    if not yes:
        typer.confirm(f"Delete the run in {folder} for good?", abort=True)
    catalog.delete(found)
    if folder.exists():
        print(f"The run is deleted. Other files are kept in {folder}.")


@runs.command()
def push(
    run: str = RUN,
    repo: str = typer.Argument(help="The model on the Hub, as OWNER/NAME."),
    public: bool = typer.Option(False, "--public", help="Make a new model public."),
) -> None:
    """Upload a run's weights to the Hugging Face Hub."""
    from ripeness.training import catalog, hub

    print(hub.push(catalog.find(run), repo, public))


@runs.command()
def pull(repo: str = typer.Argument(help="The model on the Hub, as OWNER/NAME.")) -> None:
    """Download weights from the Hugging Face Hub, as a finished run."""
    from ripeness.training import hub

    print(hub.pull(repo).folder)
