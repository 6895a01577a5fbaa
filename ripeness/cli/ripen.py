"""`ripeness ripen`, `age`, and `evaluate ripening`, `stages` and `seeing`."""

import json
import os
import sys
from dataclasses import asdict
from pathlib import Path

import typer

from ripeness.errors import InputError

PHOTOS = typer.Argument(metavar="PHOTO_OR_DIR...", help="Photos, or folders of them.")
WEIGHTS = "A shipped crop, a run or a checkpoint folder."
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
    timelapse: bool = typer.Option(False, "--timelapse", help="Also write <stem>_timelapse.gif."),
) -> None:
    """Show each photo's fruit on other growth days."""
    from ripeness.days import parse_days

    days = parse_days(day)

    from tqdm import tqdm

    from ripeness.files import unique_stems
    from ripeness.photos import list_photos, one_of_a_batch
    from ripeness.ripening.export import save_frames, save_timelapse
    from ripeness.ripening.methods.registry import check_request
    from ripeness.ripening.ripener import Ripening

    check_request(crop, method)
    files, failed = list_photos(photos), False
    stems, inputs = unique_stems(files), {Path(os.path.realpath(file)) for file in files}
    with tqdm(total=len(files) * len(days), unit="frame", disable=None) as bar:
        for file, stem in zip(files, stems, strict=True):
            try:
                with one_of_a_batch(file):
                    ripening = Ripening(file, crop, method, insist=insist)
                    if not crop:
                        bar.write(f"{file}: {ripening.config.crop}", sys.stderr)
                    for path in save_frames(ripening, days, out, stem, inputs):
                        bar.write(str(path))
                        bar.update()
                    if timelapse:
                        bar.write(str(save_timelapse(ripening, out / f"{stem}_timelapse.gif", spare=inputs)))
            except InputError as error:
                failed = True
                bar.write(f"Error: {error}", sys.stderr)
                bar.update(len(days))
    raise typer.Exit(int(failed))


def age(
    photos: list[Path] = PHOTOS,
    crop: str | None = CROP,
    insist: bool = INSIST,
    as_json: bool = typer.Option(False, "--json", help="Print a JSON list."),
) -> None:
    """Estimate the growth day of each photo's fruit."""
    from tqdm import tqdm

    from ripeness.photos import list_photos, one_of_a_batch
    from ripeness.ripening import ripener
    from ripeness.ripening.methods.registry import check_request

    check_request(crop)
    rows = []
    for file in tqdm(list_photos(photos), unit="photo", leave=False, disable=None):
        try:
            with one_of_a_batch(file):
                found = ripener.age(file, crop, insist=insist)
        except InputError as error:
            rows.append({"file": str(file), "error": str(error)})
            tqdm.write(f"Error: {error}", sys.stderr)
            continue
        rows.append({"file": str(file), **asdict(found)})
        if not as_json:
            tqdm.write(f"{file}: {found.crop}, day {found.growth_day:.1f}, {found.stage}")
    if as_json:
        print(json.dumps(rows, indent=1))
    raise typer.Exit(int(any("error" in row for row in rows)))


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
) -> None:
    """Score a crop's slider, day estimator and matte, and print the scores as JSON."""
    from ripeness.evaluation.ripening import evaluate_ripening

    print(json.dumps(evaluate_ripening(crop, data, split, backgrounds, networks, lamps), indent=1))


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
