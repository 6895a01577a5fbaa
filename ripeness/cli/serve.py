"""`ripeness app`, `setup` and `ripeness deploy`."""

import gc
import runpy
import sys

import typer

from ripeness.paths import CHECKPOINTS, ROOT
from ripeness.training import space


def app(
    host: str | None = typer.Option(None, help="The address to listen on.", show_default="127.0.0.1"),
    port: int | None = typer.Option(None, help="The port.", show_default="the first free one from 7860"),
    share: bool = typer.Option(False, help="Also make a public Gradio link."),
    browser: bool = typer.Option(True, "--open/--no-open", help="Open the page in a browser, signed in."),
) -> None:
    """Open the app."""
    gc.disable()  # which only slows the imports; `launch` turns it on again
    # app.py is run, not imported: this package never depends on the pages.
    sys.path.insert(0, str(ROOT))
    runpy.run_path(str(ROOT / "app.py"))["launch"](host, port, share, browser)


def setup() -> None:
    """Fetch the models that find fruit and judge training, so that the app then works offline."""
    from ripeness.apples.inspector import Inspector
    from ripeness.nn.pretrained import RESNET, pretrained
    from ripeness.ripening.crops import crop_folders
    from ripeness.ripening.networks import load_networks
    from ripeness.seeing import features, matte

    features.session()
    matte.session()
    Inspector()
    for folder in crop_folders().values():
        if folder.parent == CHECKPOINTS:
            load_networks(folder)
    pretrained(RESNET)


def deploy(
    repo: str = typer.Argument(metavar="USER/NAME", help="The Space to make or update."),
    private: bool = typer.Option(False, "--private", help="Hide the Space from everyone else."),
    hardware: str | None = typer.Option(
        None,
        help="Such as cpu-basic, t4-small or zero-a10g (ZeroGPU).",
        show_default="cpu-basic, or as it is",
    ),
    dry_run: bool = typer.Option(False, "--dry-run", help="List the files, without contacting the Hub."),
) -> None:
    """Publish the app, with its shipped weights and results, as a Hugging Face Space."""
    from ripeness.cli import deploy

    wanted = deploy.check_request(repo, hardware)
    sizes = {name: file.stat().st_size for name, file in deploy.space_files().items()}
    total = f"{len(sizes)} files, {sum(sizes.values()) / 1e6:.1f} MB"
    if dry_run:
        print(*sizes, sep="\n")
        kind = "private Space" if private else "Space"
        print(f"Would upload {total}, to the {kind} {repo}.", file=sys.stderr)
    else:
        print(f"Uploading {total}. The Space then takes some minutes to build.", file=sys.stderr)
        print(deploy.deploy(repo, private, hardware))
    print(space.NO_TRAINING if wanted == deploy.ZERO_GPU else space.NOT_KEPT, file=sys.stderr)
    print("The shipped weights are for research and other non-commercial use.", file=sys.stderr)
