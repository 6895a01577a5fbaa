"""`python -m ripeness.studies.apples.corrections DATA`: what twenty corrections fix, and what they cost."""

import json
import tempfile
from pathlib import Path

import numpy as np
import typer

from ripeness import checkpoints
from ripeness.apples import names
from ripeness.apples.corrections import Correction, correction_of
from ripeness.apples.cropping import overlaps
from ripeness.apples.inspector import Inspection, Inspector
from ripeness.apples.reports import GradeSettings
from ripeness.apples.saving import save_coco
from ripeness.apples.verdict import judge
from ripeness.data.boxes import Boxed, read_boxes
from ripeness.evaluation.apples import score_whole_photos
from ripeness.evaluation.scores import rounded
from ripeness.photos import photos_in
from ripeness.training import catalog, loop


def main(data: Path, count: int = 20) -> None:
    """DATA holds find/ and outside/. The labels of find/test stand in for a user, who exports and trains."""
    before, settings, reports = Inspector(), GradeSettings(), []
    made: dict[Path, list[Correction]] = {}
    for item in read_boxes(data / "find").test:
        if (left := count - sum(map(len, made.values()))) and item.path.name.startswith("rf100"):
            made[item.path] = _mistakes(seen := before.inspect(item.path), item)[:left]
            reports.append(judge(seen, settings, made[item.path]))
    with tempfile.TemporaryDirectory() as scratch:
        save_coco(reports, export := Path(scratch, "export"))
        taught = loop.train("grader", export, run := Path(scratch, "run"), steps=200, queue=False)
        after, scores = Inspector(grader=taught), checkpoints.read_config(taught).training[-1]["validation"]
        catalog.delete(catalog.find(run))
    fixed = 0
    for photo in (photo for photo, corrections in made.items() if corrections):
        for apple in judge(after.inspect(photo), settings).apples:
            fixed += bool((said := correction_of(apple.box, made[photo])) and said.grade == apple.grade)
    outside = [score_whole_photos(each, photos_in(data / "outside"))["mean"] for each in (before, after)]
    found = {
        "photos": len(made),
        "corrections": sum(map(len, made.values())),
        "fixed": fixed,
        "held_out": {"before": scores["accuracy_before"], "after": scores["accuracy"]},
        "outside": {"before": outside[0], "after": outside[1]},
    }
    print(json.dumps(rounded(found), indent=1))


def _mistakes(inspection: Inspection, item: Boxed) -> list[Correction]:
    """The set says only whether an apple is damaged, and a sound one is taken for ripe."""
    found = []
    for apple in judge(inspection, GradeSettings()).apples:
        fit = overlaps(np.array([apple.box]) / np.tile(inspection.size, 2), item.boxes)[0]
        if fit.max(initial=0) > 0.5 and (damaged := bool(item.labels[fit.argmax()])) != bool(apple.defects):
            found.append(Correction(apple.box, names.DEFECTIVE if damaged else names.RIPE))
    return found


if __name__ == "__main__":
    typer.run(main)
