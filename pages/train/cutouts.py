"""Before training: what a slider would learn from, cut out of the contact sheet's photos."""

from dataclasses import replace

from PIL import Image, ImageDraw

from ripeness.data.report import SIDE, DatasetReport
from ripeness.ripening.cutouts import Cutout, cut_out, cutting_problem, in_parallel

NOTE = "Shown is the fruit that is cut out of each photo to learn from. A crossed photo is left out."


def with_cutouts(report: DatasetReport) -> DatasetReport:
    cutouts = [list(in_parallel(cut_out, row.shown)) for row in report.rows]
    rows = [
        replace(row, thumbnails=list(map(_picture, own, row.thumbnails)))
        for row, own in zip(report.rows, cutouts, strict=True)
    ]
    problem = cutting_problem([cutout for own in cutouts for cutout in own])
    warnings = [problem, *report.warnings] if problem else report.warnings
    return replace(report, rows=rows, notes=[NOTE, *report.notes], warnings=warnings)


def _picture(cutout: Cutout | None, photo: Image.Image) -> Image.Image:
    if cutout is None:
        crossed = photo.copy()
        for line in ((0, 0, SIDE, SIDE), (0, SIDE, SIDE, 0)):
            ImageDraw.Draw(crossed).line(line, "#dc2626", 3)
        return crossed
    # On blue, which no fruit has, so that any backdrop left in the outline shows.
    ground = Image.new("RGBA", (SIDE, SIDE), "#b6cbe6")
    return Image.alpha_composite(ground, Image.fromarray(cutout.square(SIDE))).convert("RGB")
