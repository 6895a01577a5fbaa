"""`ripeness ripen`, `age`, `evaluate ripening` and `evaluate stages`."""

import json
import sys
from dataclasses import asdict
from pathlib import Path

import typer

from ripeness.errors import InputError

PHOTOS = typer.Argument(metavar="PHOTO_OR_DIR...", help="Photos, or folders of them.")
CROP = typer.Option("avocado", help="avocado, coffee, tomato, or a checkpoint or run folder.")


def ripen(
    photos: list[Path] = PHOTOS,
    crop: str = CROP,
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
    from ripeness.photos import list_photos
    from ripeness.ripening.export import save_frames, save_timelapse
    from ripeness.ripening.ripener import Ripening, load_networks

    load_networks(crop, method)
    files, failed = list_photos(photos), False
    stems, inputs = unique_stems(files), {file.resolve() for file in files}
    with tqdm(total=len(files) * len(days), unit="frame", disable=None) as bar:
        for file, stem in zip(files, stems, strict=True):
            try:
                ripening = Ripening(file, crop, method)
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
    crop: str = CROP,
    as_json: bool = typer.Option(False, "--json", help="Print a JSON list."),
) -> None:
    """Estimate the growth day of each photo's fruit."""
    from tqdm import tqdm

    from ripeness.photos import list_photos
    from ripeness.ripening import ripener

    ripener.load_networks(crop)
    rows = []
    for file in tqdm(list_photos(photos), unit="photo", leave=False, disable=None):
        try:
            found = ripener.age(file, crop)
        except InputError as error:
            rows.append({"file": str(file), "error": str(error)})
            tqdm.write(f"Error: {error}", sys.stderr)
            continue
        rows.append({"file": str(file), **asdict(found)})
        if not as_json:
            tqdm.write(f"{file}: day {found.growth_day:.1f}, {found.stage}")
    if as_json:
        print(json.dumps(rows, indent=1))
    raise typer.Exit(int(any("error" in row for row in rows)))


def evaluate(
    data: Path = typer.Option(help="A staged data set."),
    crop: str = CROP,
    split: str = typer.Option("test", help="val or test."),
    backgrounds: Path | None = typer.Option(None, help="Photos without this crop, to paste fruit on."),
    networks: bool = typer.Option(
        True, help="Include LPIPS and FID, which download VGG-16 and Inception-v3."
    ),
) -> None:
    """Score a crop's slider, day estimator and matte, and print the scores as JSON."""
    from ripeness.evaluation.ripening import evaluate_ripening

    print(json.dumps(evaluate_ripening(crop, data, split, backgrounds, networks), indent=1))


def stages(
    crop: str = typer.Option(help="A shipped crop, a run or a checkpoint folder."),
    data: Path = typer.Option(help="A staged data set of real photos."),
    split: str = typer.Option("test", help="The split whose photos are ripened."),
) -> None:
    """How often a classifier trained on real photos puts ripened ones in the requested stage."""
    from ripeness.evaluation.stages import evaluate_stages

    print(json.dumps(evaluate_stages(crop, data, split), indent=1))
