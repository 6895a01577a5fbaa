import csv
import io
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from typer.testing import CliRunner

import ripeness
from ripeness.apples.cropping import ovals, overlaps
from ripeness.apples.detections import Detections
from ripeness.apples.inspector import Sighting
from ripeness.apples.reports import GradeReport, GradeSettings
from ripeness.apples.saving import to_csv
from ripeness.apples.scores import box_scores, calibration_error, mean_ap
from ripeness.apples.verdict import judge_apple
from ripeness.cli import app
from ripeness.data.examples import EXAMPLES
from ripeness.errors import InputError
from ripeness.evaluation.apples import evaluate_apples, score_whole_photos
from ripeness.photos import photos_in

# Where the renderer put them.
APPLES = np.array([[414, 370, 786, 726], [78, 200, 402, 512], [804, 195, 1116, 495]])
ROT = np.array([[560, 515, 720, 672]])
WHOLE = np.array([0.0, 0, 1, 1])


def boxes(things):
    return np.array([thing.box for thing in things])


def command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def sighting(chance, marks, area=None):
    marks = np.reshape(marks, (-1, 5))
    chances = {"unripe": 0.2 * (1 - chance), "ripe": 0.8 * (1 - chance), "defective": chance}
    area = np.zeros((36, 36), np.uint8) if area is None else area
    return Sighting(WHOLE, chances, Detections(marks[:, :4], marks[:, 4:]), WHOLE, area)


def test_it_finds_grades_and_boxes_the_example(three_apples):
    rotten, *sound = apples = ripeness.grade(three_apples).apples
    assert (overlaps(APPLES, boxes(apples)).max(1) > 0.7).all()
    assert [apple.grade for apple in apples] == ["defective", "ripe", "ripe"]
    assert overlaps(ROT, boxes(rotten.defects)).max() > 0.5
    assert 0.1 < rotten.damage_share < 0.25  # a disc of 0.42 radii is 18%
    assert [(apple.defects, apple.damage_level) for apple in sound] == [([], "none")] * 2


@pytest.mark.parametrize("name", ["turned.jpg", "phone.heic", "alpha.png", "print.jpg", "huge.jpg"])
def test_a_photo_as_people_save_it_gives_the_same_apples(three_apples, tmp_path, name):
    photo, exif, scale = Image.open(three_apples), Image.Exif(), 1
    if name == "turned.jpg":
        photo, exif[274] = photo.rotate(90, expand=True), 6
    elif name == "huge.jpg":
        photo, scale = photo.resize((4200, 3150)), 3.5
    photo.convert({"alpha.png": "RGBA", "print.jpg": "CMYK"}.get(name, "RGB")).save(
        tmp_path / name, exif=exif, quality=92
    )
    clean, apples = ripeness.grade(Image.open(three_apples)).apples, ripeness.grade(tmp_path / name).apples
    assert [apple.grade for apple in apples] == [apple.grade for apple in clean]
    assert (overlaps(boxes(clean) * scale, boxes(apples)).max(1) > 0.9).all()


def test_small_apples_in_a_large_photo_are_found(three_apples):
    apple, crate = (
        Image.open(three_apples).crop((60, 160, 410, 540)).resize((200, 200)),
        Image.new("RGB", (2400, 1800)),
    )
    for place in range(108):
        crate.paste(apple, (place % 12 * 200, place // 12 * 200))
    assert 100 <= len(ripeness.grade(crate).apples) <= 110


@pytest.mark.parametrize("size", [(1, 1), (3000, 8), (640, 480)])
def test_a_blank_photo_has_no_apple(size):
    assert ripeness.grade(Image.new("RGB", size, "tan")).apples == []


def test_other_fruit_is_no_apple():
    assert [report.apples for report in ripeness.grade_all(EXAMPLES / "avocado")] == [[]]


mark = st.tuples(*[st.floats(0, 0.45)] * 2, *[st.floats(0.5, 1)] * 2, st.floats(0, 1))


@given(st.floats(0, 0.999), st.lists(mark, max_size=5), st.floats(0, 1), st.floats(0, 1))
def test_grade_and_boxes_agree_and_sensitivity_only_adds(chance, marks, first, second):
    seen = sighting(chance, sorted(marks, key=lambda row: -row[4]))
    low, high = (judge_apple(seen, (300, 200), GradeSettings(level)) for level in sorted([first, second]))
    for apple in (low, high):
        assert (
            (apple.grade == "defective")
            == bool(apple.defects)
            == (apple.damage_share > 0)
            == (apple.damage_level != "none")
        )
        assert 0 <= apple.confidence <= 1 and apple.damage_share <= 1
    assert len(high.defects) >= len(low.defects)


def test_damage_is_the_area_and_not_the_box_and_levels_can_move():
    box = [0.25, 0.25, 0.75, 0.75]
    seen = sighting(0.9, [[*box, 0.9]], ovals(np.array([box]), 36)[0] * np.uint8(255))
    apple = judge_apple(seen, (100, 100), GradeSettings(severe=0.5))
    assert (apple.damage_share, apple.damage_level) == (pytest.approx(0.25, abs=0.02), "moderate")
    assert judge_apple(seen, (100, 100), GradeSettings(severe=0.2)).damage_level == "severe"
    assert judge_apple(seen, (100, 100), GradeSettings(moderate=0.3, severe=0.5)).damage_level == "slight"


@pytest.mark.parametrize(
    "settings", [{"sensitivity": 2}, {"sensitivity": float("nan")}, {"moderate": 0.5}, {"severe": 25}]
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(InputError):
        GradeSettings(**settings)


def test_json_keeps_its_form_and_goes_on_past_a_bad_file(three_apples, tmp_path):
    (tmp_path / "broken.jpg").write_bytes(three_apples.read_bytes()[:3000])
    arguments = ["grade", tmp_path / "broken.jpg", three_apples, "--json"]
    done = subprocess.run([sys.executable, "-m", "ripeness", *arguments], capture_output=True, text=True)
    bad, good = json.loads(done.stdout)
    assert done.returncode == 1
    assert list(bad) == ["file", "error"] and "broken.jpg" in bad["error"]
    assert list(good) == ["file", "apples"]
    assert list(good["apples"][0]) == [
        "box",
        "grade",
        "confidence",
        "damage_share",
        "damage_level",
        "defects",
        "decayed",
    ]
    assert list(good["apples"][0]["defects"][0]) == ["box", "score"]


def test_drawn_photos_overwrite_neither_each_other_nor_an_input(three_apples, tmp_path):
    for name in ("a.jpg", "a.jpeg"):
        shutil.copy(three_apples, tmp_path / name)
    result = command("grade", tmp_path, "--csv", "--out", tmp_path)
    assert [row["grade"] for row in csv.DictReader(io.StringIO(result.stdout))].count("defective") == 2
    assert [Image.open(file).size for file in tmp_path.glob("*_graded.jpg")] == [(1200, 900)] * 2
    shutil.copy(three_apples, tmp_path / "a_graded.jpg")
    for _ in range(2):
        command("grade", tmp_path, "--out", tmp_path)
        drawn = {"a_graded.jpg", "a_graded-2.jpg", "a-2_graded.jpg", "a_graded_graded.jpg"}
        assert {file.name for file in tmp_path.glob("*_graded*")} == drawn
    assert (tmp_path / "a_graded.jpg").read_bytes() == three_apples.read_bytes()
    with pytest.raises(InputError, match="not empty"):
        command("grade", three_apples, "--coco", tmp_path)


@pytest.mark.parametrize("name", ["=1+1.jpg", "+a.jpg", "-a.jpg", "@a.jpg", " =a.jpg", "007", "1e5"])
def test_file_names_stay_text_in_a_spreadsheet(name):
    rows = csv.DictReader(io.StringIO(to_csv([GradeReport(name), GradeReport('a,"b".jpg', error="=bad")])))
    assert [(row["file"], row["note"]) for row in rows] == [
        (f"'{name}", "No apple found"),
        ('a,"b".jpg', "'=bad"),
    ]


def test_export_writes_the_three_models(tmp_path):
    for _ in range(2):  # the second replaces the first
        command("export", "--out", tmp_path)
    assert {file.stem for file in tmp_path.glob("*.onnx")} == {
        "apple-finder",
        "apple-grader",
        "apple-defects",
    }


def test_scores_on_cases_worked_by_hand():
    first, second, wrong = [0, 0, 0.2, 0.2], [0.5, 0.5, 0.9, 0.9], [0.3, 0, 0.4, 0.1]
    truth = [(np.array([first, second]), np.zeros(2))]
    found = [Detections(np.array([first, wrong, second]), np.array([[0.9], [0.8], [0.7]]))]
    assert mean_ap(truth, found) == pytest.approx(5 / 6, abs=0.01)
    assert mean_ap(truth, [found[0][:0]]) == 0
    assert box_scores(truth, found) == {"precision": 2 / 3, "recall": 1}
    assert calibration_error(np.full(4, 0.95), np.array([1, 1, 1, 0])) == pytest.approx(0.2)


def test_evaluation_scores_whatever_sets_are_there(three_apples, tmp_path):
    for folder in ("outside/defective", "outside/sound", "grades/test/defective"):
        (tmp_path / folder).mkdir(parents=True)
        Image.open(three_apples).crop((380, 320, 820, 760)).save(tmp_path / folder / "made_1.jpg")
    scores = json.loads(command("evaluate", "apples", "--data", tmp_path).stdout)
    assert scores["outside"]["accuracy"] == {"defective": 1, "sound": 0}
    assert scores["grades"]["accuracy_by_source"] == {"all": 1, "made": 1}


def test_the_shipped_models_on_real_validation_photos(real_data):
    inspector = ripeness.Inspector()
    scores = evaluate_apples(inspector, real_data / "apples", "val")
    assert scores["grades"]["pipeline"]["accuracy"] > 0.88
    assert scores["find"]["rf100"]["mAP"] > 0.6
    assert scores["defects"]["ssda"]["mAP"] > 0.4
    answers = score_whole_photos(inspector, photos_in(real_data / "phone"))["answers"]
    assert sum(counts.get("other", 0) for counts in answers.values()) >= 24
