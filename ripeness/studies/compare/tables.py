"""A comparison's findings as tables, for the Compare tab and for the run's table.md."""

from collections import defaultdict
from statistics import mean
from typing import Any

from ripeness.ripening.methods.registry import METHODS
from ripeness.studies.table import Table
from ripeness.words import listed

REAL = "Real photos (the floor)"
IMAGENET = " A GAN's critic here reads ImageNet features, which flatters its FID, KID and stage."
# A column's title, its format, and whether the lowest or the highest value is the best.
SCORES = {
    "fid": ("FID ↓", ".1f", min),
    "kid": ("KID ↓", ".4f", min),
    "lpips": ("LPIPS ↓", ".3f", min),
    "psnr": ("PSNR ↑", ".2f", max),
    "ssim": ("SSIM ↑", ".3f", max),
    "stage_accuracy": ("Right stage ↑", ".1%", max),
}
WHOLE = {"colour_error": ("Colour error ↓", ".2f", min), "biggest_step": ("Biggest step ↓", ".3f", min)}
# What a score is about in a few words, and then in full, with its unit.
MEANINGS = {
    "fid": ("realism", "How unlike real photos of the stage a set is. No unit; real photos give the floor"),
    "kid": ("", "As FID, but fair to small sets. No unit; 0 is alike"),
    "lpips": ("likeness", "How unlike a real photo a picture seems. No unit; from 0, the same, to about 1"),
    "psnr": ("", "How near each pixel is to a real photo's, in decibels. Blur scores well"),
    "ssim": ("", "How alike the fine structure is, from 0 to 1. Blur scores well"),
    "stage_accuracy": ("the right stage", "The share of pictures that a classifier puts in the wanted stage"),
    "colour_error": ("colour", "From the real fruit's colour, in CIELAB units. About 2 can just be seen"),
    "biggest_step": ("smoothness", "The largest share of the whole change of colour that one day takes"),
}


def by_method(findings: dict[str, Any], size: int) -> dict[str, dict[str, Any]]:
    """Each row's scores at this size by its title, the real photos last."""
    rows = {METHODS[method].label: row for method, row in findings["rows"].items()} | {REAL: findings["real"]}
    return {name: row | row["by_size"][str(size)] for name, row in rows.items()}


def summary(findings: dict[str, Any], size: int) -> Table:
    rows = by_method(findings, size)
    for row in rows.values():
        row |= {key: mean(row[key]) for key in SCORES if key in row}
    return _ranked(rows, SCORES | WHOLE)


def winners(findings: dict[str, Any], size: int) -> str:
    """One sentence on who wins at what."""
    table, wins = summary(findings, size), defaultdict(list)
    for y, x in sorted(table.best, key=lambda cell: cell[::-1]):
        key = list(SCORES | WHOLE)[x - 1]
        # Likeness to another fruit than the photo's says nothing.
        if (about := MEANINGS[key][0]) and (findings["paired"] or key not in ("lpips", "colour_error")):
            wins[table.rows[y][0]].append(about)
    ranked = sorted(wins.items(), key=lambda each: -len(each[1]))
    return "; ".join(f"{name} is best at {listed(about)}" for name, about in ranked) + "."


def meanings() -> dict[str, str]:
    """Each measure's plain explanation, by its name."""
    return {title[:-2]: f"{MEANINGS[key][1]}." for key, (title, *_) in (SCORES | WHOLE).items()}


def by_stage(findings: dict[str, Any], size: int) -> Table:
    scores, cells, best = by_method(findings, size).items(), [], set()
    for index, stage in enumerate(findings["stages"][1:]):
        own = _ranked({n: {k: row[k][index] for k in SCORES if k in row} for n, row in scores}, SCORES)
        best |= {(y + index * len(scores), x + 1) for y, x in own.best}
        cells += [[stage, *row] for row in own.rows]
    return Table(["Stage", *own.header], cells, best)


def costs(findings: dict[str, Any]) -> Table:
    lowest = findings["sizes"][-1]
    rows = {
        METHODS[method].label: row
        | row.get("curve", [{}])[-1]
        | ({"widths": ", ".join(map(str, row["widths"]))} if "widths" in row else {})
        for method, row in findings["rows"].items()
    }
    columns = {
        "size": ("Pixels", "d", None),
        "widths": ("Widths", "s", None),
        "parameters": ("Parameters", ",d", None),
        "minutes": ("Training minutes", "g", None),
        "steps": ("Steps", ",d", None),
        "batch_size": ("Batch", "d", None),
        "training_mb": ("Training MB ↓", ",.0f", min),
        "training_mb_lowest": (f"At {lowest} px, equal batch ↓", ",.0f", min),
        "image_ms": ("ms an image ↓", ",.1f", min),
        "image_ms_lowest": (f"At {lowest} px ↓", ",.1f", min),
    }
    return _ranked(
        rows, {key: each for key, each in columns.items() if any(key in row for row in rows.values())}
    )


def protocol(findings: dict[str, Any]) -> str:
    networks = findings["networks"]
    other = "the same fruit's real photo" if findings["paired"] else "a real photo of another fruit"
    return (
        f"Unripe {findings['split']} photos are ripened to each later stage, {findings['samples']} a stage. "
        f"FID and KID compare as many training photos (timm/{networks['fid']}, bilinear to 299 px); "
        f"at this count FID is high even for real photos. PSNR, SSIM, colour error and LPIPS "
        f"(timm/{networks['lpips']}, {findings['lpips_samples']} a stage) hold each against {other}. "
        f"The stage is judged by a classifier on timm/{networks['stage_accuracy']}, trained on real photos."
        + IMAGENET
    )


def markdown(findings: dict[str, Any]) -> str:
    parts = [protocol(findings) + "\n"]
    for size in findings["sizes"]:
        tables = summary(findings, size), by_stage(findings, size)
        parts += [f"## Scored at {size} px\n", *map(Table.markdown, tables)]
    return "\n".join([*parts, "## Costs\n", costs(findings).markdown()])


def _ranked(rows: dict[str, dict[str, Any]], columns: dict[str, Any]) -> Table:
    cells = [
        [name, *(format(row[key], form) if key in row else None for key, (_, form, _) in columns.items())]
        for name, row in rows.items()
    ]
    best = set()
    for x, (key, (_, form, pick)) in enumerate(columns.items(), 1):
        rivals = {y: row[key] for y, (name, row) in enumerate(rows.items()) if key in row and name != REAL}
        if pick and rivals:
            best |= {(y, x) for y in rivals if cells[y][x] == format(pick(rivals.values()), form)}
    return Table(["Method", *(title for title, *_ in columns.values())], cells, best)
