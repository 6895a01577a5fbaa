import json
import shutil

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from ripeness.apples import saving
from ripeness.apples.detections import Detections, merged
from ripeness.apples.inspector import Inspector
from ripeness.apples.reports import GradeSettings
from ripeness.apples.verdict import judge
from ripeness.cli import app


def test_no_one_file_ends_a_batch(tmp_path, three_apples, monkeypatch):
    (photos := tmp_path / "photos").mkdir()
    for name in ("a" * 250 + "1", "a" * 250 + "2", "unlucky"):
        shutil.copy(three_apples, photos / f"{name}.jpg")
    Image.new("RGB", (3000, 2), "red").save(photos / "sliver.png")
    draw = saving.draw
    monkeypatch.setattr(saving, "draw", lambda p, r, _: 1 / 0 if "unlucky" in r.file else draw(p, r))
    places = ["--out", str(tmp_path / "out"), "--coco", str(tmp_path / "out/coco")]
    result = CliRunner().invoke(app, ["grade", str(photos), "b" * 300 + ".jpg", "--json", *places])
    assert ["error" in entry for entry in json.loads(result.stdout)] == [False, False, False, True, True]
    assert len(list(tmp_path.glob("out/*_graded.jpg"))) == len(list(tmp_path.glob("out/coco/images/*"))) == 3


@pytest.mark.parametrize("out", ["res", "res/drawn"])
def test_coco_and_out_in_one_folder_fail_at_once(tmp_path, three_apples, out):
    places = ["--out", str(tmp_path / out), "--coco", str(tmp_path / "res")]
    assert "folder of its own" in str(
        CliRunner().invoke(app, ["grade", str(three_apples), *places]).exception
    )
    assert not (tmp_path / "res").exists()


def test_a_crowded_photo_names_the_limit(three_apples):
    corners = np.array([(x / 30, y / 20) for x in range(30) for y in range(20)])
    found = merged([Detections(np.hstack([corners, corners + 0.03]), np.ones((600, 1)))])
    inspector = Inspector()
    assert "note" not in judge(inspector.inspect(three_apples), GradeSettings()).as_json()
    inspector.finder = lambda *_: found
    inspector.for_apples = False
    inspector.chances = lambda crops: np.ones((len(crops), 1)) * [0.1, 0.7, 0.1, 0.1]
    sighting = Inspector().inspect(three_apples).sightings[0]
    inspector.examine = lambda *_: sighting
    report = judge(inspector.inspect(three_apples), GradeSettings())
    assert "limit of 300" in report.as_json()["note"] and "limit of 300" in saving.to_csv([report])
