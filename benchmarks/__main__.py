"""Every feature's speed: `python -m benchmarks [NAME...]`, on an idle machine."""

import os
import tempfile
from pathlib import Path

import typer

from benchmarks import start
from benchmarks.browser import chromium, running_app
from benchmarks.features import STEPS, Features

PHOTO = "MP", (0.3, 12, 119)
# A title, a unit, and three sizes: small, usual and ten times that. Each name is a method of `Features`.
FEATURES = {
    "slider": ("A photo to all 57 days", *PHOTO),
    "age": ("Its growth day", *PHOTO),
    "frame": ("One day as a full-size PNG", *PHOTO),
    "timelapse": ("The time-lapse", *PHOTO),
    "compare": ("Compare, less the DDPM", *PHOTO),
    "grade": ("Grade a photo", *PHOTO),
    "lot": ("Grade 12 MP photos", "photos", (2, 10, 100)),
    "generate": ("Generate apples", "apples", (2, 20, 200)),
    "check": ("Check a data set", "photos", (28, 140, 1400)),
    "balance": ("Balance one, adding a fifth", "photos", (15, 50, 500)),
    "train": (f"Prepare one and train {STEPS} steps", "photos", (14, 28, 280)),
}
NAMES = typer.Argument(None, help=f"Any of: start, {', '.join(FEATURES)}.", show_default="all")
SIZES = typer.Option(3, min=1, max=3, help="How many of the three sizes, from the smallest.")


def main(names: list[str] = NAMES, sizes: int = SIZES) -> None:
    names = names or ["start", *FEATURES]
    if unknown := set(names) - {"start", *FEATURES}:
        raise typer.BadParameter(f"There is no feature {min(unknown)}.")
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        os.environ |= {"RIPENESS_HOME": scratch, "RIPENESS_DATA": ""}
        if "start" in names:
            start.report(browser)
        if not (chosen := [name for name in FEATURES if name in names]):
            return
        with running_app() as address:
            page = browser.new_page(viewport={"width": 1280, "height": 1000})
            page.set_default_timeout(300_000)
            page.goto(address)
            features = Features(page, Path(scratch))
            features.warm_up(chosen)
            print("| Feature | Input | API | Command | Page |\n|---|---|---|---|---|")
            for name in chosen:
                title, unit, amounts = FEATURES[name]
                for amount in amounts[:sizes]:
                    cells = (f"{taken:.2f} s" if taken else "" for taken in getattr(features, name)(amount))
                    print(f"| {title} | {amount:,} {unit} | {' | '.join(cells)} |", flush=True)
                    title = ""


typer.run(main)
