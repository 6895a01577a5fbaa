"""Corrections, what they teach, and a user's own grades."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import ripeness
from ripeness import checkpoints
from ripeness.apples.corrections import Correction
from ripeness.apples.datasets import DefectSet, GradeSet, finder_data
from ripeness.apples.detections import Detections
from ripeness.apples.drawing import colour
from ripeness.apples.memory import Lesson, Memory
from ripeness.apples.reports import GradeSettings
from ripeness.apples.saving import save_coco
from ripeness.apples.sighting import Sighting
from ripeness.apples.verdict import judge, judge_apple
from ripeness.data.boxes import save_yolo
from ripeness.errors import InputError
from ripeness.evaluation.apples import evaluate_apples

WHOLE = np.array([0.0, 0, 1, 1])
LEFT, RIGHT, SPOT = [0, 0.2, 0.45, 0.8], [0.5, 0.2, 0.95, 0.8], [0.1, 0.4, 0.2, 0.5]
MARKS = Detections(np.array([SPOT, [0.6, 0.6, 0.7, 0.7]]), np.array([[0.9], [0.8]]))
OURS = {"unripe": 0.05, "ripe": 0.15, "defective": 0.8}


def judged(chances, correction=None, marks=MARKS):
    seen = Sighting(WHOLE, chances, marks, WHOLE, np.zeros((36, 36), np.uint8))
    return judge_apple(seen, (100, 100), GradeSettings(), correction)


def box_set(folder, **boxes):
    for number in range(3):
        pixels = np.full((64, 64, 3), 60 * number, np.uint8)
        save_yolo(folder, f"{number}", pixels, np.array([*boxes.values()]), range(len(boxes)))
    (folder / "classes.txt").write_text("\n".join(boxes))
    return folder


def test_a_correction_overrules_and_damage_follows_it():
    apple = judged(OURS)
    first, second = (defect.box for defect in apple.defects)
    ripe = judged(OURS, Correction(apple.box, "ripe"))
    assert (ripe.grade, ripe.defects, ripe.damage_share, ripe.unsure) == ("ripe", [], 0, False)
    one_left = judged(OURS, Correction(apple.box, dismissed=(first,)))
    assert [defect.box for defect in one_left.defects] == [second]
    assert 0 < one_left.damage_share < apple.damage_share
    assert judged(OURS, Correction(apple.box, dismissed=(first, second))).grade == "ripe"
    sound = OURS | {"defective": 0.001}
    assert judged(sound, Correction(apple.box, "defective"), MARKS[:0]).defects


def test_own_grades_keep_their_names_confidence_and_colours():
    grades = {"Juice": 0.7, "Premium": 0.2, "Too green": 0.1}
    apple = judged(grades)
    assert (apple.grade, apple.confidence, len(apple.defects)) == ("Juice", 0.7, 2)
    many = ["ripe", *grades, *"abcdef"]
    assert len({colour(name, many) for name in many}) == len(many)


def test_box_classes_are_told_apart_by_where_they_lie(tmp_path):
    own = box_set(tmp_path / "own", Premium=LEFT, Good=RIGHT, scab=SPOT)
    assert GradeSet(own).classes == ["Premium", "Good"]
    assert len(finder_data(own, 64, tmp_path)[0][0].boxes) == 2
    assert GradeSet(box_set(tmp_path / "sun", ripe=LEFT, sunburn=RIGHT)).classes == ["ripe", "sunburn"]
    mixed = DefectSet(box_set(tmp_path / "mixed", apple=LEFT, pear=RIGHT, scab=SPOT))
    assert mixed.defects(mixed.data.train[0]).tolist() == [pytest.approx(SPOT, abs=1e-3)]
    with pytest.raises(InputError, match="needs boxes around defects"):
        DefectSet(box_set(tmp_path / "pears", apple=LEFT, pear=RIGHT))


@given(st.integers(0, 1000))
def test_a_memory_learns_its_mistakes_and_leaves_unlike_apples_alone(seed):
    rng = np.random.default_rng(seed)
    features, scores = rng.normal(size=(30, 16)) + 1, 3 * rng.normal(size=(30, 4))
    labels = np.where(np.arange(30) < 5, scores.argmin(1), scores.argmax(1))
    memory = Memory(features, Lesson(features, scores, labels).solved())
    assert ((scores + memory.shifts(features)).argmax(1) == labels).all()
    assert np.abs(memory.shifts(-np.ones((1, 16)))).max() < 0.01


def test_training_on_a_corrected_export_learns_it_and_forgets_nothing(three_apples, tmp_path):
    inspector, photos = ripeness.Inspector(), sorted(three_apples.parent.glob("*.jpg"))
    seen = [inspector.inspect(photo) for photo in photos]
    rotten, red, _ = judge(seen[0], GradeSettings()).apples
    corrections = [Correction(rotten.box, "ripe"), Correction(red.box, "other")]
    reports = [judge(seen[0], GradeSettings(), corrections), judge(seen[1], GradeSettings())]
    save_coco(reports, export := tmp_path / "export")
    assert evaluate_apples(inspector, export)["labelled"]["wrong"] == 2

    taught = ripeness.train("grader", export, tmp_path / "run", steps=40, queue=False)
    scores = checkpoints.read_config(taught).training[-1]["validation"]
    assert (scores["corrections_learnt"], scores["accuracy_before"]) == (1, 0.6) and "accuracy" in scores
    assert ripeness.evaluate(taught, export)["labelled"]["wrong"] == 0
    now = list(ripeness.grade_all(photos, ripeness.Inspector(grader=taught)))
    assert [[a.grade for a in report.apples] for report in now] == [
        [a.grade for a in r.apples] for r in reports
    ]

    # A second lesson, on the other photo alone, keeps the first.
    changed = replace(reports[1].apples[0], grade="unripe", defects=[])
    save_coco([replace(reports[1], apples=[changed])], tmp_path / "more")
    again = ripeness.train(
        "grader", tmp_path / "more", tmp_path / "again", steps=40, start=taught, queue=False
    )
    first, second = ripeness.grade_all(photos, ripeness.Inspector(grader=again))
    assert ([apple.grade for apple in first.apples], second.apples[0].grade) == (["ripe", "ripe"], "unripe")


def test_fine_tuning_keeps_the_apple_check_for_apples_only(three_apples, tmp_path):
    def kind(name, photo):
        for number, grade in enumerate(["Premium", "Juice"] * 2):
            (folder := tmp_path / name / ("train", "val")[number // 2] / grade).mkdir(parents=True)
            photo.rotate(90 * number).save(folder / f"{number}.jpg")
        run = ripeness.train(
            "grader", tmp_path / name, tmp_path / f"{name}-run", steps=1, batch_size=2, queue=False
        )
        return json.loads((run / "config.json").read_text())["model"].get("kind")

    assert kind("apples", Image.open(three_apples).crop((60, 180, 420, 530))) == "apple"
    assert kind("avocados", Image.open(next(three_apples.parents[1].glob("avocado/*")))) is None
