"""Writes the manual's figures from the measured files: `python -m docs.results`.

A block lies between `<!--NAME-->` and `<!--end-->`. It is left empty while its file is absent.
"""

import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Any

from ripeness.studies import results
from ripeness.studies.apples import tables as apple_tables
from ripeness.studies.apples.findings import Findings
from ripeness.studies.classifier import scores as classifier_scores
from ripeness.studies.classifier import tables as classifier_tables
from ripeness.studies.compare import tables as compare_tables
from ripeness.studies.table import Table

DOCS = Path(__file__).parent
MEASURED = DOCS / "measured"
PAGES = [DOCS.parent / "README.md", *sorted(DOCS.glob("results*.md"))]
CROPS = ("avocado", "banana", "coffee", "strawberry", "tomato")
APPLE_STUDIES = ("graders", "detectors", "pruning", "attention", "gan-grader", "gan-defects")
Row = list[str | None]


def measured(name: str) -> dict[str, Any]:
    file = MEASURED / f"{name}.json"
    return json.loads(file.read_text("utf-8")) if file.exists() else {}


def printed(name: str) -> str:
    """A benchmark's output, as it was printed."""
    file = MEASURED / f"{name}.md"
    text = file.read_text("utf-8").strip() if file.exists() else ""
    return text and (f"{text}\n" if text.startswith("|") else f"```\n{text}\n```\n")


def findings(name: str) -> dict[str, Any]:
    return results.read(results.MEASURED / f"{name}.json").findings


def table(header: list[str], rows: list[Row]) -> str:
    return Table(header, rows).markdown() if rows else ""


def only(whole: Table, *titles: str) -> Table:
    """The first column and these, without the rows that have no score. The tabs show the rest."""
    kept = [0, *(x for x, title in enumerate(whole.header) if title.startswith(titles))]
    rows = [[row[x] for x in kept] for row in whole.rows if row[kept[1]] != "not run"]
    best = {(y, kept.index(x)) for y, x in whole.best if x in kept}
    return Table([whole.header[x] for x in kept], rows, best)


def score(name: str, value: float | None, form: str, least: float = 0, most: float = 0) -> Row:
    """A figure beside its aim, which is at least one value, at most another, or between the two."""
    if value is None:
        return [name, None, None]
    limits = [f"{sign}{limit:{form}}" for sign, limit in (("≥", least), ("≤", most)) if limit]
    missed = value < least or 0 < most < value
    return [name, format(value, form), ", ".join([*limits, *["**missed**"] * missed])]


def aims(rows: Callable[[], Iterator[Row]]) -> str:
    return table(["Score", "Measured", "Aim"], [row for row in rows() if row[1]])


def seeing() -> Iterator[Row]:
    if found := measured("seeing"):
        for key, name, aim in [
            ("named_rightly", "Shipped crops named rightly", {"least": 0.95}),
            ("others_refused", "Other things refused", {"least": 0.95}),
            ("given_an_apple", "Non-apples given an apple on Grade", {"most": 0.05}),
        ]:
            yield score(f"{name} ({found[key]['photos']} photos)", found[key]["share"], ".1%", **aim)
        yield score("Outline IoU", found["outline_iou"]["mean"], ".3f", least=0.92)
        yield score("… median", found["outline_iou"]["median"], ".3f")
        for ground in ("cartons", "produce"):
            own = found[f"pasted_on_{ground}"]
            yield score(f"Pasted on {ground}: ripened", own["ripened_share"], ".0%")
            yield score("… change outside, of 255", own["mean_change_outside_of_255"], ".2f", most=1)
        yield from bananas("Bananas", found["bananas"])
    if found := measured("new-crop"):
        yield from bananas("Bananas as a new crop", found, aim=1)


def bananas(name: str, found: dict[str, Any], aim: float = 0) -> Iterator[Row]:
    photos = found["photos"]
    yield score(f"{name}: mean share ripened", found["mean_share_ripened"], ".1%")
    yield score(f"… of {photos} photos, 90% ripened", found["photos_over_90_percent"] / photos, ".1%", aim)
    unchanged = found["photos_with_backdrop_under_1_of_255"] / photos
    yield score("… backdrop changed under 1/255", unchanged, ".1%", aim)


def crops() -> str:
    columns = {
        "photos": ("Photos", ",d"),
        "no_fruit_found": ("Not found", "d"),
        "stage_accuracy": ("Stage right", ".1%"),
        "rising_share": ("Rising", ".1%"),
        "biggest_step": ("Biggest step", ".3f"),
    }
    rows: list[Row] = [
        [crop, *(format(found[key], form) for key, (_, form) in columns.items())]
        for crop in CROPS
        if (found := measured(f"ripening-{crop}"))
    ]
    return table(["Crop", *(title for title, _ in columns.values())], rows)


def spreads() -> str:
    rows: list[Row] = []
    for crop in CROPS:
        cells = []
        for own in measured(f"ripening-{crop}").get("spread", {}).values():
            missed = crop in ("banana", "strawberry") and abs(own["ours"] / own["real"] - 1) > 0.2
            cells.append(f"{own['ours']:.1f} / {own['real']:.1f}{' **missed**' * missed}")
        rows.append([crop, ", ".join(cells)])
    return table(["Crop", "Spread by stage, ours / real"], rows)


def graded() -> Iterator[Row]:
    found = measured("ripening-banana").get("graded", {})
    yield score(
        "`banana-outside`: rank correlation of day and grade", found.get("rank_correlation"), ".2f", 0.9
    )


def avocado() -> Iterator[Row]:
    found = measured("ripening-avocado")
    yield score("Day error", found.get("day_error"), ".2f", most=3.6)
    for lamp, own in found.get("lamps", {}).items():
        yield score(f"… {lamp} lamp", own["day_error"], ".2f", most=4.5)
    yield score("Colour error", found.get("colour_error"), ".2f", most=6)
    yield score("LPIPS", found.get("lpips"), ".3f", most=0.245)
    yield score("FID", found.get("fid"), ".1f", most=76)
    yield score("… of real photos", found.get("fid_of_real_photos"), ".1f")
    yield score("… of one real photo a fruit", found.get("fid_of_one_real_photo_a_fruit"), ".1f")
    yield score("Biggest step", found.get("biggest_step"), ".3f", most=0.05)
    yield score("PSNR at the labelled day", found.get("own_day_psnr_labelled"), ".1f")
    back = measured("calendar").get("less_ripe_than_the_day_before")
    yield score("Reads less ripe than the day before", back, ".1%", most=0.1)


def calendar() -> str:
    rows: list[Row] = []
    for event, most in (("ripe", 0.75), ("overripe", 1.2)):
        for storage, own in measured("calendar").get(f"until_{event}", {}).items():
            whole = storage == "all"
            cells = [
                score("", own["mean_error"], ".2f", most=most * whole),
                score("", own["constant_guess_error"], ".2f"),
                score("", own["coverage"], ".0%", 0.75 * whole, 0.88 * whole),
            ]
            shown = [f"{value} (aim {aim})" if aim else value for _, value, aim in cells]
            rows.append([f"{event}, {storage}", *shown])
    return table(["Until", "Error, days", "Constant guess", "In range"], rows)


def apples() -> Iterator[Row]:
    if not (found := measured("apples")):
        return
    grades, outside = found["grades"], found["outside"]
    yield score(f"Grade right, {grades['apples']} crops", grades["pipeline"]["accuracy"], ".1%", 0.96)
    yield score("… by the grader alone", grades["grader_alone"]["accuracy"], ".1%")
    yield score("… when flagged unsure", grades["accuracy_when_unsure"], ".1%")
    yield score("Sound crops given a defect", grades["sound_apples_boxed"], ".1%", most=0.05)
    yield score("Photos from elsewhere, mean", outside["mean"], ".1%", least=0.94)
    for folder, accuracy in outside["accuracy"].items():
        yield score(f"… {folder} ({sum(outside['answers'][folder].values())})", accuracy, ".1%", least=0.85)
    yield score("Finding, mAP@0.5", found["find"]["all"]["mAP_with_grader"], ".3f")
    yield score("Defects, mAP@0.5", found["defects"]["all"]["mAP"], ".3f", 0.85)
    for source, least in (("rot", 0.85), ("ssda", 0.7), ("web", 0.6)):
        yield score(f"… {source}", found["defects"][source]["mAP"], ".3f", least)
    yield score("Error of the damaged share", found["defects"]["all"]["damage_share_error"], ".1%", most=0.03)
    for source, least in (("orchard", 0.8), ("sorter", 0.45)):
        yield score(f"Boxes' F1 elsewhere: {source}", found["defects_outside"][source]["F1"], ".2f", least)
    for source, scores in (("rot", found["defects"]), ("orchard", found["defects_outside"])):
        yield score(f"Damage called decay: {source}", scores[source]["called_decay"], ".0%")
    yield score("Shop bins left empty (40)", found["shop"]["all"]["empty"], ".0f")
    yield score("… with a wrong grade", found["shop"]["all"]["with_a_wrong_grade"], ".0f", most=2)
    if taught := measured("apple-corrections"):
        yield score(f"Mistakes fixed by {taught['corrections']} corrections", taught["fixed"], ".0f", 16)
        yield score("… then photos from elsewhere", taught["outside"]["after"], ".1%")


def timing(benchmark: str, row: str, column: int = 1) -> float | None:
    """The number in a cell of a benchmark's table."""
    line = re.search(rf"^\| {re.escape(row)} \|(.*)", printed(benchmark), re.M)
    return float(line[1].split("|")[column - 1].split()[0]) if line else None


def speed() -> Iterator[Row]:
    for name, photo, most in (("One fruit", "12 MP", 10), ("36 fruits", "12 MP with 36 fruits", 15)):
        passes = timing("speed-ripen", f"Page: {photo}, upload to 57 days", 4)
        yield score(f"{name}, 12 MP, in `paper` passes", passes, ".1f", most=most)
    start = partial(timing, "speed-start")
    if (ours := start("`ripeness ripen`, one photo")) and (peer := start("`import torch, timm`")):
        yield score("`ripen` over `import torch, timm`", ours / peer, ".2f", most=0.5)
    if peer := start("`import gradio`"):
        yield score(
            "Seconds to the slider", start("The example is on the slider"), ".1f", most=1.5 * peer + 1
        )
    yield score("Idle MB", start("Resident memory, once idle"), ".0f", most=600)


def comparison(crop: str) -> str:
    """The scores at each size, then the main costs."""
    found = findings(f"compare-{crop}")
    largest, *smaller = found["sizes"]
    scores, costs = compare_tables.summary(found, largest), compare_tables.costs(found)
    beside = [(f"FID at {size} px", only(compare_tables.summary(found, size), "FID")) for size in smaller]
    beside += [(title, only(costs, title)) for title in ("Training MB", "ms an image")]
    rows = [
        [*row, *(other.rows[y][1] if y < len(other.rows) else None for _, other in beside)]
        for y, row in enumerate(scores.rows)
    ]
    return Table([*scores.header, *(title for title, _ in beside)], rows, scores.best).markdown()


def rivals() -> str:
    """For each crop and method, the FID and the share in the right stage."""
    columns = []
    for crop in CROPS[2:]:
        found = findings(f"compare-{crop}")
        rows = only(compare_tables.summary(found, found["sizes"][0]), "FID", "Right stage").rows
        columns.append({row[0]: f"{row[1]}, {row[2]}" for row in rows})
    return table(["Method", *CROPS[2:]], [[name, *(each[name] for each in columns)] for name in columns[0]])


def classifiers() -> str:
    names = {"Scarce avocado": "scarce-avocado", "All avocado": "avocado", "Tomato": "tomato"}
    studies = {title: findings(f"classifier-{name}") for title, name in names.items()}
    columns = [{row[0]: row[1] for row in classifier_tables.summary(own).rows} for own in studies.values()]
    rows: list[Row] = [[name, *(column.get(name) for column in columns)] for name in columns[0]]
    verdicts = [
        f"- {title}: {line}\n"
        for title, own in studies.items()
        for line in classifier_scores.verdicts(own)
        if line.startswith("RipenessGAN")
    ]
    return table(["Trained on", *studies], rows) + "\n" + "".join(verdicts)


def apple_findings(name: str) -> Findings:
    return Findings.model_validate(findings(f"study-{name}"))


def apple_study(name: str) -> str:
    found = apple_findings(name)
    others = ["On validation"] if name.startswith("gan") else ["Parameters", "FPS"]
    whole = only(apple_tables.summary(found), apple_tables.title(found.score), *others)
    return whole.markdown() + (f"\n{found.verdict()}\n" if found.noise(found.score) else "")


def fid(method: str) -> str:
    found = findings("compare-avocado")
    return f"{mean(found['rows'][method]['by_size'][str(found['sizes'][0])]['fid']):.0f}"


def balanced(study: str, row: str, key: str = "balanced_accuracy") -> str:
    return f"{findings(f'classifier-{study}')['rows'][row][key]['mean']:.1%}"


def papers() -> str:
    """The papers' own figures are quoted from their tables."""

    def apple(study: str, *names: str) -> str:
        found = apple_findings(study)
        scores = {row.name: row.mean(found.score) for row in found.rows}
        return f"[{', '.join(f'{100 * (scores[name] or 0):.1f}' for name in names)}](#apple-studies)"

    fids = ", ".join(map(fid, ("ripenessgan", "cyclegan", "ddpm")))
    gain = ", ".join(balanced("avocado", row, "accuracy") for row in ("original", "ripenessgan"))
    pruned, shipped = ("No pruning", "Distillation pruning"), "Ours, as shipped"
    rows: list[Row] = [
        [
            "RipenessGAN Table 1: FID of it, CycleGAN, DDPM",
            "`train compare`",
            "55, 119, 73",
            f"[{fids}](#comparison)",
        ],
        [
            "Table 2: accuracy without, with its images",
            "`train study-classifier`",
            "97.75%, 98.75%",
            f"[{gain}](#balancing)",
        ],
        ["Figure 1: stages", "`data check`", None, "The Train tab's contact sheet"],
        [
            "Figures 2, 4: workflow, networks",
            "`augment`, `train ripenessgan`",
            None,
            "[Architecture](architecture.md)",
        ],
        ["Figure 3: days", "`ripen --day 0:56`", None, "The Ripen tab's filmstrip"],
        ["Figure 5: epochs", "`train`", None, "A run's `samples/`"],
        ["Figures 6, 7: accuracy, confusion", "`train study-classifier`", None, "The Balance tab's charts"],
        ["Figure 8: methods", "`ripen --method`", None, "The Compare tab"],
        ["Apple Table 1: accuracy", "`train study-graders`", "95.0", apple("graders", shipped)],
        ["Table 2: mAP", "`train study-detectors`", "94.5", apple("detectors", shipped)],
        ["Table 3: unpruned, distilled", "`train study-pruning`", "91.3, 94.5", apple("pruning", *pruned)],
        [
            "Table 4: CBAM, SAM, BAM",
            "`train study-attention`",
            "94.5, 92.8, 93.9",
            apple("attention", "CBAM", "SAM", "BAM"),
        ],
        [
            "Figure 1: attention",
            "`train grader --set attention=cbam`",
            None,
            "[Options](grade.md#the-papers-methods)",
        ],
        ["Figure 2: detections", "`grade --out`", None, "The Grade tab; our detector only"],
    ]
    return table(["In the paper", "`ripeness …`", "Theirs", "Ours"], rows)


def headlines() -> str:
    lines = []
    if found := measured("seeing"):
        named, refused = (found[key]["share"] for key in ("named_rightly", "others_refused"))
        lines.append(
            f"**Seeing:** {named:.0%} of crops are named rightly, and {refused:.0%} of other things refused."
        )
    if found := measured("ripening-avocado"):
        lines.append(
            f"**Ripen:** avocado growth day errs by {found['day_error']:.1f}. Ripened photos have FID "
            f"{found['fid']:.0f} (real ones: {found['fid_of_real_photos']:.0f})."
        )
    if found := measured("calendar"):
        lines.append(f"**Calendar:** days until ripe err by {found['until_ripe']['all']['mean_error']:.2f}.")
    lines.append(
        f"**Compare:** at equal budgets, FID is {fid('ripenessgan')} for RipenessGAN, {fid('cyclegan')} for "
        f"CycleGAN and {fid('ddpm')} for DDPM."
    )
    scarce, whole = (
        " to ".join(balanced(study, row) for row in ("original", "ripenessgan"))
        for study in ("scarce-avocado", "avocado")
    )
    lines.append(f"**Balance:** balanced accuracy goes from {scarce} with scarce photos; with all, {whole}.")
    if found := measured("apples"):
        lines.append(
            f"**Grade:** right on {found['grades']['pipeline']['accuracy']:.0%} of test crops and "
            f"{found['outside']['mean']:.0%} of photos from elsewhere."
        )
    if taken := timing("speed-ripen", "Page: 12 MP, upload to 57 days"):
        lines.append(f"**Speed:** a 12 MP photo is ready to scrub in {taken / 1000:.1f} s on two CPU cores.")
    return "".join(f"- {line}\n" for line in lines)


BLOCKS: dict[str, Callable[[], str]] = {
    **{block.__name__: block for block in (headlines, crops, spreads, rivals, calendar, papers, classifiers)},
    **{rows.__name__: partial(aims, rows) for rows in (seeing, graded, avocado, apples, speed)},
    **{f"speed-{name}": partial(printed, f"speed-{name}") for name in ("ripen", "start", "grade")},
    **{f"compare-{crop}": partial(comparison, crop) for crop in ("avocado", "banana")},
    **{f"study-{name}": partial(apple_study, name) for name in APPLE_STUDIES},
}


def filled(text: str) -> str:
    """A page with each of its blocks written anew."""
    return re.sub(
        r"<!--([\w-]+)-->\n.*?<!--end-->",
        lambda block: f"<!--{block[1]}-->\n\n{BLOCKS[block[1]]()}\n<!--end-->",
        text,
        flags=re.S,
    )


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(filled(page.read_text("utf-8")), "utf-8", newline="\n")
