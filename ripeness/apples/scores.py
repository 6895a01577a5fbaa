"""Scores for grades and boxes. mAP comes from pycocotools."""

import contextlib
import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from ripeness.apples.detections import Detections

Truth = tuple[np.ndarray, np.ndarray]  # one photo's boxes and labels


def class_scores(truth: np.ndarray, guesses: np.ndarray) -> dict[str, float]:
    """Accuracy, and precision and recall averaged over the classes in `truth`."""
    right, classes = truth == guesses, np.unique(truth)
    precision = np.mean([right[guesses == c].sum() / max(1, (guesses == c).sum()) for c in classes])
    recall = np.mean([right[truth == c].mean() for c in classes])
    return {"accuracy": float(right.mean()), "precision": float(precision), "recall": float(recall)}


def calibration_error(confidence: np.ndarray, right: np.ndarray) -> float:
    """The mean gap between confidence and accuracy, over ten bands of confidence."""
    bands = (confidence * 10).astype(int).clip(0, 9)
    return float(np.abs(np.bincount(bands, confidence - right)).sum() / len(bands))


def mean_ap(truths: Sequence[Truth], found: Sequence[Detections]) -> float:
    """mAP at IoU 0.5."""
    precision = _evaluate(truths, found).eval["precision"]
    return float(precision[precision >= 0].mean()) if (precision >= 0).any() else 0.0


def box_scores(truths: Sequence[Truth], found: Sequence[Detections]) -> dict[str, float]:
    """Precision and recall at IoU 0.5, for boxes of one class."""
    hits = sum(int((image["dtMatches"] > 0).sum()) for image in _evaluate(truths, found).evalImgs if image)
    shown, wanted = sum(map(len, found)), sum(len(boxes) for boxes, _ in truths)
    return {"precision": hits / max(1, shown), "recall": hits / max(1, wanted)}


def best_threshold(truths: Sequence[Truth], found: Sequence[Detections]) -> float:
    """The least score at which boxes of one class have their highest F1."""
    images = [image for image in _evaluate(truths, found).evalImgs if image]
    scores = np.array([score for image in images for score in image["dtScores"]])
    if not len(scores):
        return 1.0
    order = np.argsort(-scores)
    hits = np.concatenate([image["dtMatches"][0] > 0 for image in images])[order].cumsum()
    wanted = sum(len(boxes) for boxes, _ in truths)
    return float(scores[order][(hits / (np.arange(1, len(hits) + 1) + wanted)).argmax()])


def _evaluate(truths: Sequence[Truth], found: Sequence[Detections]) -> COCOeval:
    real = [(image, *row, 1) for image, truth in enumerate(truths) for row in zip(*truth, strict=True)]
    guessed = [
        (image, box, label, score)
        for image, detections in enumerate(found)
        for box, scores in zip(detections.boxes, detections.scores, strict=True)
        for label, score in enumerate(scores)
    ]
    with contextlib.redirect_stdout(io.StringIO()):
        classes = {int(row[2]) for row in real} or {0}
        evaluation = COCOeval(_coco(real, len(truths), classes), _coco(guessed, len(truths), classes), "bbox")
        settings = evaluation.params
        settings.iouThrs, settings.maxDets, settings.areaRng = np.array([0.5]), [100], [[0, 1e10]]
        evaluation.evaluate()
        evaluation.accumulate()
    return evaluation


def _coco(rows: list[Any], images: int, classes: set[int]) -> COCO:
    notes = []
    for number, (image, box, label, score) in enumerate(rows, 1):
        place = {"bbox": [*map(float, box[:2]), *map(float, box[2:] - box[:2])], "area": 1, "iscrowd": 0}
        note = {"id": number, "image_id": image, "category_id": int(label), "score": float(score)}
        notes.append(note | place)
    coco = COCO()
    coco.dataset = {
        "images": [{"id": image} for image in range(images)],
        "categories": [{"id": label} for label in sorted(classes)],
        "annotations": notes,
    }
    coco.createIndex()
    return coco
