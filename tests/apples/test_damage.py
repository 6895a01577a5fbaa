"""Outlines, decay, and the second look's say."""

import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import ripeness
from ripeness.apples.cropping import ovals
from ripeness.apples.detections import Detections
from ripeness.apples.look.second_look import Look
from ripeness.apples.reports import GradeSettings
from ripeness.apples.saving import save_coco
from ripeness.apples.sighting import Sighting
from ripeness.apples.verdict import judge_apple

WHOLE = np.array([0.0, 0, 1, 1])


def area(polygon):
    return cv2.contourArea(np.array(polygon, np.float32))


def seen(chance, damage, box, score):
    chances = {"unripe": 0.01, "ripe": 0.99 - chance, "defective": chance}
    marks, look = Detections(np.array([box]), np.array([[score]])), Look(5, 0, 0.1, damage * np.uint8(255))
    return Sighting(WHOLE, chances, marks, WHOLE, np.zeros((44, 44), np.uint8), look=look)


def test_the_example_is_outlined_and_its_rot_is_told_from_specks(three_apples, tmp_path):
    report = ripeness.grade(three_apples)
    rotten = report.apples[0]
    assert area(rotten.outline) == pytest.approx(np.pi * 186**2, rel=0.15)  # the renderer's radius
    outlined = sum(area(outline) for defect in rotten.defects for outline in defect.outlines)
    assert outlined / area(rotten.outline) == pytest.approx(rotten.damage_share, abs=0.01)
    assert rotten.damage_share == pytest.approx(0.42**2, abs=0.03)
    assert [apple.decayed for apple in report.apples] == [True, False, False]
    save_coco([report], tmp_path / "set")
    first, second, *_ = json.loads((tmp_path / "set/annotations.json").read_text())["annotations"]
    assert len(first["segmentation"][0]) == 2 * len(rotten.outline) and second["segmentation"]

    photo, rng = np.array(Image.open(three_apples).crop((780, 160, 1140, 520))), np.random.default_rng(0)
    clean = photo.copy()
    for x, y in rng.integers(95, 265, (22, 2)):
        cv2.circle(photo, (int(x), int(y)), 7, (70, 60, 35), -1, cv2.LINE_AA)
    (specked,) = ripeness.grade(photo).apples
    assert (specked.grade, specked.decayed) == ("defective", False)
    assert specked.damage_share == pytest.approx((photo != clean).any(2).sum() / (np.pi * 156**2), abs=0.03)


@given(st.lists(st.tuples(st.floats(0.2, 0.7), st.floats(0.2, 0.7)), min_size=1, max_size=12))
def test_scattered_marks_count_for_their_own_area_whatever_the_box(corners):
    spots = ovals(np.hstack([corners, np.add(corners, 0.06)]), 96).any(0)
    apple = judge_apple(seen(0.9, spots, [0.05, 0.05, 0.95, 0.95], 0.8), (100, 100), GradeSettings())
    assert apple.damage_share == pytest.approx(spots.mean() / (np.pi / 4), abs=0.003)


def test_a_defect_forced_by_sensitivity_is_slight_and_unsure():
    faint = seen(0.1, np.zeros((96, 96), bool), WHOLE, 0.35)
    for sighting in (faint, replace(faint, look=None)):
        apple = judge_apple(sighting, (100, 100), GradeSettings(0.9))
        assert (apple.grade, apple.damage_level, apple.unsure) == ("defective", "slight", True)
    assert apple.decayed is None and apple.unsure_of_decay


def test_bins_are_neither_emptied_nor_faulted(real_data):
    for name in ("Red-Delicious_048_209", "Red-Delicious_002_440", "Golden-Delicious_005_558"):
        grades = [apple.grade for apple in ripeness.grade(real_data / f"apples/shop/{name}.jpg").apples]
        assert len(grades) >= 8 and set(grades) == {"ripe"}
