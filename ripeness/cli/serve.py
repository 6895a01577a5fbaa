"""`ripeness app`."""

import runpy
import sys

import typer

from ripeness.paths import ROOT


def app(
    host: str | None = typer.Option(None, help="The address to listen on.", show_default="127.0.0.1"),
    port: int | None = typer.Option(None, help="The port.", show_default="the first free one from 7860"),
    share: bool = typer.Option(False, help="Also make a public Gradio link."),
    browser: bool = typer.Option(True, "--open/--no-open", help="Open the page in a browser."),
) -> None:
    """Open the app."""
    # app.py is run, not imported: this package never depends on the pages.
    sys.path.insert(0, str(ROOT))
    runpy.run_path(str(ROOT / "app.py"))["launch"](host, port, share, browser)
