"""The apple models' scores, overall and by source. A file's source is its name up to the first underscore."""

from collections import Counter, defaultdict
from pathlib import Path
from statistics import harmonic_mean

import numpy as np

from ripeness.apples import names
from ripeness.apples.cropping import WHOLE, cut, ovals, overlaps
from ripeness.apples.datasets import GradeSet
from ripeness.apples.detections import NOTHING, Detections, merged
from ripeness.apples.inspector import Inspector
from ripeness.apples.reports import UNSURE_BELOW, GradeReport, GradeSettings
from ripeness.apples.scores import box_scores, calibration_error, class_scores, mean_ap
from ripeness.apples.verdict import judge, judge_apple
from ripeness.data.boxes import Boxed, read_boxes
from ripeness.data.splits import check_split
from ripeness.errors import InputError
from ripeness.evaluation.scores import Scores, by_source, mean, rounded
from ripeness.photos import open_photo, photos_in


def evaluate_apples(inspector: Inspector, data: Path, split: str = "test") -> Scores:
    check_split(split)
    scores = {}
    if photos := photos_in(data / "grades" / split):
        scores["grades"] = score_grades(inspector, photos)
    for name, score in (("find", score_finder), ("defects", score_defects)):
        if (data / name).is_dir() and (items := getattr(read_boxes(data / name), split)):
            scores[name] = score(inspector, items)
    if split == "test" and (photos := photos_in(data / "outside")):
        scores["outside"] = score_whole_photos(inspector, photos)
    if split == "test" and (data / "defects-outside").is_dir():
        outside = read_boxes(data / "defects-outside")
        scores["defects_outside"] = score_defects(inspector, [*outside.train, *outside.val, *outside.test])
    if split == "test" and (photos := photos_in(data / "shop")):
        scores["shop"] = score_bins(inspector, photos, photos_in(data / "grades/train"))
    if not scores and any((data / name).is_dir() for name in ("grades", "find", "defects", "outside")):
        raise InputError(f"{data} has no {split} photos in grades/, find/, defects/ or outside/.")
    return rounded(scores or {"labelled": score_labelled(inspector, GradeSet(data), split)})


def score_labelled(inspector: Inspector, labelled: GradeSet, split: str) -> Scores:
    """Any set that a grader trains on, such as an export. With no test split, all its photos are scored."""
    data, answers, unlabelled = labelled.data, defaultdict[str, Counter[str]](Counter), 0
    items = getattr(data, split) or list({item.path: item for item in (*data.train, *data.val)}.values())
    grades = np.array([names.grade_name(grade) for grade in labelled.grades])
    for item in items:
        boxes, truths = (column[grades[item.labels] != ""] for column in (item.boxes, grades[item.labels]))
        seen = (
            inspector.inspect(item.path).sightings
            if labelled.boxed
            else inspector.inspect_boxes(item.path, boxes)
        )
        given = [judge_apple(sighting, (100, 100), GradeSettings()).grade for sighting in seen]
        fits = overlaps(boxes, np.reshape([sighting.box for sighting in seen], (-1, 4)))
        unlabelled += int((fits.max(0, initial=0) < 0.5).sum())
        for truth, fit in zip(truths.tolist(), fits, strict=True):
            if labelled.boxed or truth != names.OTHER:
                found = fit.max(initial=0) >= 0.5
                answers[truth][names.grade_name(given[fit.argmax()]) if found else names.OTHER] += 1
    count, right = sum(own.total() for own in answers.values()), sum(own[t] for t, own in answers.items())
    return {
        "photos": len(items),
        "boxes": count,
        "wrong": count - right,
        "accuracy": right / count if count else None,
        "apples_not_labelled": unlabelled,
        "answers": {truth: dict(own) for truth, own in answers.items()},
    }


def score_grades(inspector: Inspector, photos: list[Path]) -> Scores:
    """Crops in class folders, by the grader alone and by the verdict, which also weighs the boxes."""
    truth = np.array([names.grade_name(photo.parent.name) for photo in photos])
    alone, verdicts, rejected = [], [], []
    for photo in photos:
        pixels = np.asarray(open_photo(photo, 1024))
        chances = inspector.chances([pixels])
        sighting = inspector.examine(pixels, WHOLE, chances[0])
        alone.append(names.grade_name(max(sighting.chances, key=sighting.chances.__getitem__)))
        verdicts.append(judge_apple(sighting, (100, 100), GradeSettings()))
        rejected.append(inspector.appleness(chances)[0] < 0.5)
    apple, graded = truth != names.OTHER, np.array([names.grade_name(v.grade) for v in verdicts])
    confidence = np.array([verdict.confidence for verdict in verdicts])[apple]
    right = (graded == truth)[apple]
    sure, sound = confidence >= UNSURE_BELOW, apple & (truth != names.DEFECTIVE)
    apples = [photo for photo, kept in zip(photos, apple, strict=True) if kept]
    return {
        "apples": len(apples),
        "grader_alone": class_scores(truth[apple], np.array(alone)[apple]),
        "pipeline": class_scores(truth[apple], graded[apple]),
        "accuracy_by_source": by_source(apples, lambda chosen: mean(right[chosen])),
        "calibration_error": calibration_error(confidence, right),
        "unsure_share": mean(~sure),
        "accuracy_when_sure": mean(right[sure]),
        "accuracy_when_unsure": mean(right[~sure]),
        "sound_apples_boxed": mean(np.array([bool(v.defects) for v in verdicts])[sound]),
        "apples_rejected": mean(np.array(rejected)[apple]),
        "others_rejected": mean(np.array(rejected)[~apple]),
    }


def score_finder(inspector: Inspector, items: list[Boxed]) -> Scores:
    """mAP@0.5 over `apple` and `damaged_apple`: the finder alone, and with the grader's say in the class."""
    alone, together = [], []
    damaged = np.array(inspector.grader.shape.classes) == names.DEFECTIVE
    for item in items:
        pixels = np.asarray(open_photo(item.path, 2048))
        found = inspector.finder(pixels)[:100]
        chances = inspector.chances([cut(pixels, box) for box in found.boxes])
        graded = np.column_stack([inspector.appleness(chances) - chances @ damaged, chances @ damaged])
        alone.append(found)
        together.append(Detections(found.boxes, (found.scores + graded * found.strength[:, None]) / 2))

    def score(chosen: list[int]) -> Scores:
        truths = [(items[n].boxes, items[n].labels) for n in chosen]
        if not any(len(boxes) for boxes, _ in truths):
            reported = [bool(inspector.inspect(items[n].path).sightings) for n in chosen]
            return {"photos": len(chosen), "with_an_apple_reported": mean(reported)}
        any_class = [Detections(alone[n].boxes, alone[n].strength[:, None]) for n in chosen]
        return {
            "photos": len(chosen),
            "mAP": mean_ap(truths, [alone[n] for n in chosen]),
            "mAP_with_grader": mean_ap(truths, [together[n] for n in chosen]),
            "AP_as_one_class": mean_ap([(boxes, 0 * labels) for boxes, labels in truths], any_class),
        }

    return by_source([item.path for item in items], score)


def score_defects(inspector: Inspector, items: list[Boxed]) -> Scores:
    """Whole photos. mAP ranks every box on the apples found; precision and recall count the boxes shown."""
    inspections = [inspector.inspect(item.path) for item in items]
    reports = [judge(inspection, GradeSettings()) for inspection in inspections]
    ranked = [merged([NOTHING, *(s.defects for s in inspection.sightings)]) for inspection in inspections]

    def score(chosen: list[int]) -> Scores:
        truths = [(items[n].boxes, items[n].labels) for n in chosen]
        if not any(len(boxes) for boxes, _ in truths):
            boxed = [bool(apple.defects) for n in chosen for apple in reports[n].apples]
            return {"photos": len(chosen), "apples": len(boxed), "apples_boxed": mean(boxed)}
        scores: Scores = {"photos": len(chosen), "mAP": mean_ap(truths, [ranked[n] for n in chosen])}
        masked = [n for n in chosen if items[n].mask and len(reports[n].apples) == 1]
        scores["damage_share_error"] = mean([_share_error(items[n], reports[n]) for n in masked])
        damaged = [apple for n in chosen for apple in reports[n].apples if apple.defects]
        scores["called_decay"] = mean([bool(apple.decayed) for apple in damaged])
        shown = box_scores(truths, [_shown(reports[n]) for n in chosen])
        return scores | shown | {"F1": float(harmonic_mean(shown.values()))}

    return by_source([item.path for item in items], score)


def score_whole_photos(inspector: Inspector, photos: list[Path]) -> Scores:
    """Folders unripe, ripe, sound (either), defective and other (no apple), judged by the largest apple."""
    answers: dict[str, list[str]] = {}
    for photo in photos:
        apples = judge(inspector.inspect(photo), GradeSettings()).apples
        answers.setdefault(photo.parent.name, []).append(apples[0].grade if apples else names.OTHER)
    accuracy = {
        folder: mean(np.isin(given, [names.RIPE, names.UNRIPE] if folder == "sound" else [folder]))
        for folder, given in answers.items()
    }
    counts = {folder: dict(Counter(sorted(given))) for folder, given in answers.items()}
    return {"mean": mean(list(accuracy.values())), "accuracy": accuracy, "answers": counts}


def score_bins(inspector: Inspector, photos: list[Path], trained_on: list[Path]) -> Scores:
    """Photos of sound, ripe apples. Those that gave no training crop are also scored apart."""
    grades = [[a.grade for a in judge(inspector.inspect(photo), GradeSettings()).apples] for photo in photos]
    seen = {crop.stem.rsplit("_", 1)[0] for crop in trained_on}
    unseen = [own for photo, own in zip(photos, grades, strict=True) if f"shop_{photo.stem}" not in seen]
    return {
        name: {
            "bins": len(bins),
            "empty": sum(not own for own in bins),
            "with_a_wrong_grade": sum(bool({*own} - {names.RIPE}) for own in bins),
            "apples": sum(map(len, bins)),
            "wrong_grades": sum(len(own) - own.count(names.RIPE) for own in bins),
        }
        for name, bins in (("all", grades), ("unseen", unseen))
    }


def _share_error(item: Boxed, report: GradeReport) -> float:
    """How far a lone apple's damaged share is from its mask's, inside the same oval."""
    damaged = np.asarray(open_photo(str(item.mask)).convert("L").resize((256, 256))) > 127
    apple = ovals(np.array([report.apples[0].box]) / np.tile(report.size, 2), 256)[0]
    return abs(report.apples[0].damage_share - float(damaged[apple].mean()))


def _shown(report: GradeReport) -> Detections:
    rows = np.reshape([[*d.box, d.score] for apple in report.apples for d in apple.defects], (-1, 5))
    return Detections(rows[:, :4] / np.tile(report.size, 2), rows[:, 4:])
