"""`ripeness ripen`, `age`, `calendar`, and `evaluate ripening`, `calendar`, `stages` and `seeing`."""

import json
import os
import sys
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from ripeness.cli.grade import LOT, REPORT
from ripeness.errors import InputError

if TYPE_CHECKING:
    from ripeness.ripening.ages import Age

PHOTOS = typer.Argument(metavar="PHOTO_OR_DIR...", help="Photos, or folders of them.")
WEIGHTS = "A shipped crop, a run, a checkpoint folder or user/model on the Hub."
CROP = typer.Option(None, help=WEIGHTS, show_default="the one that the photo mostly shows")
INSIST = typer.Option(False, "--insist", help="Use --crop even on fruit that looks like another kind.")


def ripen(
    photos: list[Path] = PHOTOS,
    crop: str | None = CROP,
    insist: bool = INSIST,
    day: list[str] = typer.Option(help="A growth day from 0 to 56, or a range such as 0:56. May repeat."),
    out: Path = typer.Option(help="The folder for <stem>_day<day>.png."),
    method: str | None = typer.Option(
        None,
        help="ripenessgan, cyclegan, ddpm, paper or tint. For cyclegan and ddpm a day means its stage.",
        show_default="that of the crop's weights",
    ),
    seed: int = typer.Option(0, min=0, help="Another outcome: other spots. Names gain _seed<seed>."),
    timelapse: bool = typer.Option(False, "--timelapse", help="Also write <stem>_timelapse.gif."),
) -> None:
    """Show each photo's fruit on other growth days."""
    from ripeness.days import parse_days

    days = parse_days(day)

    from tqdm import tqdm

    from ripeness.files import unique_stems
    from ripeness.photos import list_photos, one_of_a_batch
    from ripeness.ripening.export import save_frames, save_timelapse
    from ripeness.ripening.networks import check_request
    from ripeness.ripening.ripener import Ripening

    check_request(crop, method)
    files, failed = list_photos(photos), False
    stems, inputs = unique_stems(files), {Path(os.path.realpath(file)) for file in files}
    with tqdm(total=len(files) * len(days), unit="frame", disable=None) as bar:
        for file, stem in zip(files, stems, strict=True):
            try:
                with one_of_a_batch(file):
                    ripening = Ripening(file, crop, method, insist=insist, seed=seed)
                    if not crop:
                        bar.write(f"{file}: {ripening.config.crop}", sys.stderr)
                    for path in save_frames(ripening, days, out, stem, inputs):
                        bar.write(str(path))
                        bar.update()
                    if timelapse:
                        bar.write(str(save_timelapse(ripening, out, stem, inputs)))
            except InputError as error:
                failed = True
                bar.write(f"Error: {error}", sys.stderr)
                bar.update(len(days))
    raise typer.Exit(int(failed))


def age(
    photos: list[Path] = PHOTOS,
    crop: str | None = CROP,
    insist: bool = INSIST,
    celsius: float | None = typer.Option(
        None, help="The storage temperature, for the days until each fruit is ripe and overripe."
    ),
    as_json: bool = typer.Option(False, "--json", help="Print a JSON list, an entry for each photo."),
    as_csv: bool = typer.Option(False, "--csv", help="Print CSV, a row for each fruit."),
    out: Path | None = typer.Option(None, help="A folder for the drawn photos, <stem>_aged.jpg."),
    report: Path | None = REPORT,
    lot: str | None = LOT,
) -> None:
    """Estimate each fruit's growth day and stage, and when it will be ready."""
    if as_json and as_csv:
        raise InputError("Choose --json or --csv, not both.")
    if out and out.is_file():
        raise InputError(f"{out} is a file. --out needs a folder.")

    from tqdm import tqdm

    from ripeness.drawing import as_jpeg
    from ripeness.files import save_output, unique_stems
    from ripeness.lots.ages import age_report
    from ripeness.lots.report import check_report
    from ripeness.photos import list_photos, one_of_a_batch
    from ripeness.ripening.ages import Age, to_csv
    from ripeness.ripening.ripener import age_all

    check_report(report, lot)
    files, ages = list_photos(photos), []
    inputs = {Path(os.path.realpath(file)) for file in files}
    found = age_all(files, crop, celsius=celsius, insist=insist)
    bar = tqdm(found, total=len(files), unit="photo", leave=False, disable=None)
    for each, stem in zip(bar, unique_stems(files), strict=True):
        try:
            if out and not each.error:
                with one_of_a_batch(each.file):
                    save_output(out / f"{stem}_aged.jpg", as_jpeg(each.plot()), inputs)
        except InputError as error:
            each = Age(file=each.file, error=str(error))
        ages.append(replace(each, outlines=[]))  # thousands of masks would fill the memory
        if each.error:
            tqdm.write(f"Error: {each.error}", sys.stderr)
        elif not (as_json or as_csv):
            tqdm.write(_in_words(each))
    for note in dict.fromkeys(each.note for each in ages if each.note):
        print(note, file=sys.stderr)
    if as_json:
        print(json.dumps([each.as_json() for each in ages], indent=1))
    if as_csv:
        print(to_csv(ages), end="")
    if report:
        print(f"Report: {age_report(ages, date.today()).save(report, lot or '')}", file=sys.stderr)
    raise typer.Exit(int(any(each.error for each in ages)))


def _in_words(age: "Age") -> str:
    from ripeness.ripening.calendar import in_words

    lines = [f"{age.file}: {age.crop}, day {age.growth_day:.1f}, {age.stage}"]
    if len(age.fruits) > 1 or age.fruits[0].days_to_ripe:
        for number, fruit in enumerate(age.fruits, 1):
            lines.append(
                f"  {number}: day {fruit.growth_day:.1f}, {fruit.stage}. {in_words(fruit)}".rstrip(". ")
            )
    return "\n".join(lines)


def calendar(
    crop: str = typer.Option(help="A run or a checkpoint folder. Its config.json gets the calendar."),
    data: Path = typer.Option(help="A staged data set of dated series."),
) -> None:
    """Fit a calendar to weights that exist. Training on dated series does this by itself."""
    from ripeness.evaluation.calendar import add_calendar

    print(add_calendar(crop, data).summary())


def score_calendar(
    data: Path = typer.Option(help="A staged data set of dated series."),
    crop: str = typer.Option("avocado", help=WEIGHTS),
    split: str = typer.Option("test", help="val or test."),
) -> None:
    """Score the days until ripe and overripe, by storage and beside a constant guess, and print JSON."""
    from ripeness.evaluation.calendar import evaluate_calendar

    print(json.dumps(evaluate_calendar(crop, data, split), indent=1))


def evaluate(
    data: Path = typer.Option(help="A staged data set."),
    crop: str = typer.Option("avocado", help=WEIGHTS),
    split: str = typer.Option("test", help="val or test."),
    backgrounds: Path | None = typer.Option(None, help="Photos without this crop, to paste fruit on."),
    networks: bool = typer.Option(
        True, help="Include LPIPS and FID, which download VGG-16 and Inception-v3."
    ),
    lamps: bool = typer.Option(
        False, "--lamps", help="Also score the day under a warm, a cool and a dim lamp."
    ),
    graded: Path | None = typer.Option(None, help="Other photos, in a folder for each grade of ripeness."),
) -> None:
    """Score a crop's slider, day estimator and matte, and print the scores as JSON."""
    from ripeness.evaluation.ripening import evaluate_ripening

    print(json.dumps(evaluate_ripening(crop, data, split, backgrounds, networks, lamps, graded), indent=1))


def stages(
    crop: str = typer.Option(help=WEIGHTS),
    data: Path = typer.Option(help="A staged data set of real photos."),
    split: str = typer.Option("test", help="The split whose photos are ripened."),
) -> None:
    """How often a classifier trained on real photos puts ripened ones in the requested stage."""
    from ripeness.evaluation.stages import evaluate_stages

    print(json.dumps(evaluate_stages(crop, data, split), indent=1))


def seeing(
    data: Path = typer.Option(help="A folder with produce/, banana-outside/, phone/ and apples/."),
) -> None:
    """How often the crop is named rightly and other things are refused, and how good the outlines are."""
    from ripeness.evaluation.seeing import evaluate_seeing

    print(json.dumps(evaluate_seeing(data), indent=1))
