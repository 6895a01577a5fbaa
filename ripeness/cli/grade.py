"""`ripeness grade`, `export`, `generate-apples`, `evaluate apples` and `evaluate boxes`."""

import json
import os
import sys
from dataclasses import replace
from pathlib import Path

import typer

from ripeness import checkpoints
from ripeness.apples.config import SHIPPED_WEIGHTS, read_network_config
from ripeness.apples.reports import GradeReport, GradeSettings
from ripeness.errors import InputError
from ripeness.files import check_empty, save_output, unique_stems
from ripeness.lots.acceptance import Tolerance, lot_verdict

FINDER = typer.Option("apple-finder", help="A checkpoint or run that finds apples.")
GRADER = typer.Option("apple-grader", help="A checkpoint or run that grades them.")
DEFECTS = typer.Option("apple-defects", help="A checkpoint or run that boxes their defects.")
REPORT = typer.Option(None, "--report", metavar="FILE.html", help="Write the lot's report, to print or send.")
LOT = typer.Option(None, help="The lot's name, for the report.")


def grade(
    photos: list[Path] = typer.Argument(metavar="PHOTO_OR_DIR...", help="Photos, or folders of them."),
    as_json: bool = typer.Option(False, "--json", help="Print a JSON list, an entry for each photo."),
    as_csv: bool = typer.Option(False, "--csv", help="Print CSV, a row for each apple."),
    out: Path | None = typer.Option(None, help="A folder for the drawn photos, <stem>_graded.jpg."),
    coco: Path | None = typer.Option(None, help="A new folder for the results as a COCO data set."),
    report_file: Path | None = REPORT,
    lot: str | None = LOT,
    sensitivity: float = typer.Option(GradeSettings.sensitivity, help="0 to 1. Higher counts fainter marks."),
    moderate: float = typer.Option(
        GradeSettings.moderate, help="The damaged share from which damage is moderate."
    ),
    severe: float = typer.Option(GradeSettings.severe, help="The damaged share from which it is severe."),
    max_defective: float = typer.Option(
        Tolerance.defective, help="The lot's tolerated share of defective fruit."
    ),
    max_decayed: float = typer.Option(Tolerance.decayed, help="Its tolerated share of decayed fruit."),
    problems_only: bool = typer.Option(
        False, "--problems-only", help="Draw and list only defective and unsure apples. Data files keep all."
    ),
    finder: str = FINDER,
    grader: str = GRADER,
    defects: str = DEFECTS,
) -> None:
    """Find each apple in photos, grade it and mark its defects, and give a verdict on the lot."""
    settings, tolerance = GradeSettings(sensitivity, moderate, severe), Tolerance(max_defective, max_decayed)
    if as_json and as_csv:
        raise InputError("Choose --json or --csv, not both.")
    if coco:
        check_empty(coco)
    if out and coco and out.resolve().is_relative_to(coco.resolve()):
        raise InputError("--coco needs a folder of its own. Choose another one for --out.")
    if out and out.is_file():
        raise InputError(f"{out} is a file. --out needs a folder.")

    from tqdm import tqdm

    from ripeness.apples import saving
    from ripeness.apples.inspector import Inspector
    from ripeness.apples.verdict import judge
    from ripeness.lots.grades import grade_report
    from ripeness.lots.report import check_report
    from ripeness.photos import list_photos, one_of_a_batch

    check_report(report_file, lot)
    files, reports = list_photos(photos), []
    targets = saving.drawn_paths(files, out) if out else None
    inputs = {Path(os.path.realpath(file)) for file in files}  # resolve() would fail on a looping link
    inspections = Inspector(finder, grader, defects).inspect_all(files)
    bar = tqdm(inspections, total=len(files), unit="photo", leave=False, disable=None)
    for number, inspection in enumerate(bar):
        report = judge(inspection, settings)
        try:
            if targets and not report.error:
                with one_of_a_batch(files[number]):
                    saving.save_drawn(report, targets[number], inputs, problems_only)
        except InputError as error:
            report = replace(report, apples=[], error=str(error))
        reports.append(report)
        if report.error:
            tqdm.write(f"Error: {report.error}", sys.stderr)
            continue
        if not (as_json or as_csv):
            tqdm.write(_in_words(report, problems_only))
    verdict = lot_verdict(saving.named_apart(reports), tolerance)
    print(
        str(verdict).encode(errors="replace").decode(), file=sys.stderr if as_json or as_csv else sys.stdout
    )
    if as_json:
        print(json.dumps([report.as_json() for report in reports], indent=1))
    if as_csv:
        print(saving.to_csv(reports), end="")
    if coco:
        saving.save_coco(reports, coco)
    if report_file:
        saved = grade_report(reports, settings, tolerance, problems_only).save(report_file, lot or "")
        print(f"Report: {saved}", file=sys.stderr)
    raise typer.Exit(int(any(report.error for report in reports)))


def export(
    weights: list[str] = typer.Argument(
        None, help="Apple checkpoints or runs.", show_default="the three shipped"
    ),
    out: Path = typer.Option(Path(), help="The folder for <name>.onnx."),
) -> None:
    """Write apple models as ONNX."""
    from ripeness.apples.export import to_onnx

    folders = [checkpoints.find(name).resolve() for name in weights or SHIPPED_WEIGHTS.values()]
    wishes = [Path(f"{checkpoints.name_of(folder)}.onnx") for folder in folders]
    written: list[Path] = []
    for folder, stem in zip(folders, unique_stems(wishes), strict=True):
        written.append(save_output(out / f"{stem}.onnx", to_onnx(folder), written).resolve())
        print(out / written[-1].name)
        if read_network_config(folder).examples:
            print(f"{written[-1].name} holds the network alone, without its corrections.", file=sys.stderr)


def evaluate(
    data: Path = typer.Option(
        help="Graded apples, such as an export, or grades/, find/, defects/ and outside/."
    ),
    split: str = typer.Option("test", help="val or test. outside/ is scored only with test."),
    finder: str = FINDER,
    grader: str = GRADER,
    defects: str = DEFECTS,
) -> None:
    """Score the apple models, overall and by source, and print the scores as JSON."""
    from ripeness.apples.inspector import Inspector
    from ripeness.evaluation.apples import evaluate_apples

    print(json.dumps(evaluate_apples(Inspector(finder, grader, defects), data, split), indent=1))


def boxes(
    predictions: Path = typer.Argument(
        help="Another tool's defect boxes, as COCO results or a COCO data set."
    ),
    data: Path = typer.Option(help="The defect data set: YOLO, COCO or VOC."),
    split: str = typer.Option("test", help="val or test. val also gives the threshold with the best F1."),
    threshold: float = typer.Option(0.25, help="The least score that counts for precision and recall."),
    ids: Path | None = typer.Option(None, help="The COCO annotation file that its image ids refer to."),
) -> None:
    """Score any detector's COCO predictions as the defect studies are scored, and print JSON."""
    from ripeness.evaluation.apple_boxes import score_predictions

    print(json.dumps(score_predictions(predictions, data, split, threshold, ids), indent=1))


def generate_apples(
    task: str = typer.Argument(help="What they are for: grader or defects."),
    data: Path = typer.Option(help="That task's data set. Only its training split is used."),
    out: Path = typer.Option(help="A new folder, to train on with --set extra=OUT."),
    count: int = typer.Option(600, help="How many apples."),
    damage: str = typer.Option("apple-damage", help="A checkpoint or run that draws damage."),
    ripener: str = typer.Option("", help="A ripenessgan run on unripe and ripe apples, for half of them."),
    finder: str = FINDER,
    seed: int = typer.Option(0, min=0, help="The same seed gives the same apples."),
) -> None:
    """Generate damaged apples with their boxes, and apples of other ripeness."""
    from ripeness.apples.gan import generate

    counts = generate.generate_apples(data, out, task, count, damage, ripener, finder, seed)
    print(f"{out}: " + ", ".join(f"{number} {grade}" for grade, number in counts.items() if number))


def _in_words(report: GradeReport, problems_only: bool) -> str:
    from ripeness.apples.drawing import percent

    count = len(report.apples)
    lines = [f"{report.file}: " + {0: "no apple found", 1: "1 apple"}.get(count, f"{count} apples")]
    for number, apple in report.numbered(problems_only):
        damage = f", {apple.damage_level} damage ({apple.damage_share:.1%})" if apple.defects else ""
        damage += f", {apple.damage_kind}" if apple.damage_kind else ""
        doubt = ", unsure: take a look" if apple.unsure else ""
        lines.append(f"  {number}. {apple.grade} ({percent(apple.confidence)} sure){damage}{doubt}")
    lines += [f"  {report.note}"] if report.note else []
    return "\n".join(lines).encode(errors="replace").decode()
