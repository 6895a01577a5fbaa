"""Checkpoints and stopped runs of format version 1 open and resume. make_version_1.py wrote them."""

import json
import tarfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import ripeness
from ripeness import checkpoints
from ripeness.apples.runtime import Model
from ripeness.ripening.methods.registry import load_method
from ripeness.training import catalog, loop

RIPENERS = ["slider", "shared-matte", "paper", "cyclegan", "ddpm"]
APPLES = ["grader", "finder", "defects"]


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).with_name("version-1.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)  # their data folders are stored as relative paths


def test_a_slider_with_its_own_matte_gives_what_it_gave():
    expected = json.loads(Path("expected.json").read_text())
    photo = expected["photo"]
    # The shared matte now draws the outline, a pixel or so from where the slider's own drew it.
    assert ripeness.age(photo, "slider").growth_day == pytest.approx(expected["growth_day"], abs=0.5)
    colour = np.asarray(ripeness.ripen(photo, "slider", 56))[40:56, 40:56].mean((0, 1))
    assert colour == pytest.approx(expected["colour"], abs=1)
    assert Image.open(photo).size == ripeness.ripen(photo, "slider", 0).size


def test_training_a_sliders_estimator_alone_keeps_its_generator():
    made = ripeness.train("ripenessgan", "berries", "more", steps=1, start="slider", generator=False, size=64)
    before, after = (load_method(each).generator.state_dict() for each in (Path("slider"), made))
    assert all(np.allclose(before[key], after[key], atol=1e-3) for key in before)


@pytest.mark.parametrize("name", RIPENERS)
def test_a_ripening_checkpoint_opens(name):
    assert load_method(Path(name)).config.stages == ["green", "yellow", "red", "dark"]


@pytest.mark.parametrize("name", APPLES)
def test_an_apple_checkpoint_opens(name):
    assert np.isfinite(Model(Path(name), name)(np.zeros((1, 64, 64, 3), np.uint8))[0]).all()


@pytest.mark.parametrize("name", RIPENERS + APPLES)
def test_a_stopped_run_resumes(name):
    run = catalog.find(name)
    assert (run.status.state, run.status.saved_step) == ("stopped", 2)
    checkpoint = loop.resume(name)
    assert "from step 2" in run.log_file.read_text()
    assert (run.status.state, checkpoints.read_config(checkpoint).training[-1]["steps"]) == ("finished", 4)
    catalog.delete(run)
    assert not run.folder.exists()
