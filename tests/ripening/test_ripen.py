"""The shipped weights through the Python API and the command."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import timm
from PIL import Image
from typer.testing import CliRunner

import ripeness
from ripeness.cli import app
from ripeness.data.examples import examples
from ripeness.data.render import write_practice_set
from ripeness.data.studio import Skin, Studio
from ripeness.photos import photos_in
from ripeness.ripening.methods import feature_critic
from ripeness.ripening.methods.registry import load_method

AVOCADO = examples("avocado")[0].path


def run(*arguments):
    return CliRunner().invoke(app, [str(argument) for argument in arguments])


def difference(one, other):
    return np.abs(np.asarray(one, float) - np.asarray(other, float)).max(2)


@pytest.mark.parametrize(("crop", "count"), [("avocado", 2), ("coffee", 6), ("tomato", 3)])
def test_each_example_ripens_with_the_slider(crop, count):
    ripening = ripeness.Ripening(examples(crop)[0].path, crop)
    assert len(ripening.fruits) == count
    days = [ripeness.age(frame, crop).growth_day for frame in ripening.frames([5, 25, 50], max_side=600)]
    assert days[0] + 3 < days[1] < days[2] - 3


def test_every_fruit_ripens_and_nothing_else():
    studio = Studio(1400, 900, 7)
    studio.wood((190, 160, 120))
    studio.leaf((0.5, 0.55), 0.3, -0.4, (60, 105, 45))
    skin = Skin((90, 128, 44), (110, 138, 48), length=1.4, taper=0.3, pebbles=1, gloss=0.15)
    fruits = [studio.fruit((0.2, 0.3), 0.12, -1.2, skin), studio.fruit((0.85, 0.12), 0.045, 0.5, skin)]
    photo = studio.picture()
    change = difference(ripeness.ripen(photo, "avocado", 50), photo)
    assert all((change[alpha == 1] > 8).mean() > 0.95 for alpha in fruits)
    assert (change[sum(fruits) == 0] > 4).mean() < 0.003


def test_no_fruit():
    with pytest.raises(ripeness.InputError, match="No fruit was found"):
        ripeness.ripen(Image.new("RGB", (640, 480), "tan"))


@pytest.mark.parametrize("size", [(1, 1), (3000, 2), (20, 700)])
def test_odd_sizes_get_a_message(size):
    with pytest.raises(ripeness.InputError, match="No fruit"):
        ripeness.age(Image.new("RGB", size, "white"))


def test_the_command_names_its_files_and_goes_on_past_a_bad_one(tmp_path):
    photos, out, exif = tmp_path / "in", tmp_path / "out", Image.Exif()
    photos.mkdir()
    small = ripeness.open_photo(AVOCADO, 400)
    exif[0x0112] = 6
    small.save(photos / "a.png")
    small.transpose(Image.Transpose.ROTATE_90).save(photos / "a.tiff", exif=exif)
    (photos / "0-broken.jpg").write_text("no photo")
    result = run(
        "ripen", photos, "--crop", "avocado", "--day", "4:5", "--day", "7.5", "--out", out, "--timelapse"
    )
    assert result.exit_code == 1 and "0-broken.jpg is not a photo" in result.stderr
    ends = ["day04.png", "day05.png", "day07.5.png", "timelapse.gif"]
    assert {path.name for path in out.iterdir()} == {f"{stem}_{end}" for stem in ("a", "a-2") for end in ends}
    assert difference(Image.open(out / "a_day05.png"), Image.open(out / "a-2_day05.png")).max() == 0
    assert difference(Image.open(out / "a_day05.png"), ripeness.ripen(small, day=5)).max() <= 1
    assert Image.open(out / "a_timelapse.gif").n_frames > 50


def test_the_command_never_overwrites_an_input(tmp_path):
    for name in ("a.jpg", "a_day42.png"):
        shutil.copy(AVOCADO, tmp_path / name)
    for _ in range(2):  # the second neither ripens the first's outputs nor adds to them
        assert run("ripen", tmp_path, "--day", 42, "--out", tmp_path, "--timelapse").exit_code == 0
        pictures = {"a_day42.png", "a_day42-2.png", "a_day42_day42.png"}
        assert {path.name for path in tmp_path.glob("*.png")} == pictures
        assert len(list(tmp_path.glob("*.gif"))) == 2
    assert (tmp_path / "a_day42.png").read_bytes() == AVOCADO.read_bytes()


def test_age_prints_json():
    (row,) = json.loads(run("age", AVOCADO, "--crop", "avocado", "--json").stdout)
    assert [list(fruit) for fruit in row.pop("fruits")] == [["box", "growth_day", "stage"]] * 2
    assert row == {
        "file": str(AVOCADO),
        "growth_day": pytest.approx(6, abs=6),
        "stage": "underripe",
        "crop": "avocado",
    }


def test_a_mistake_ends_in_one_line():
    command = [sys.executable, "-m", "ripeness", "ripen", "a.jpg", "--day", "99", "--out", "x"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, "Error: Day 99 is outside 0 to 56.\n")


@pytest.mark.parametrize(
    ("preset", "options"),
    [
        ("default", {}),
        ("fine", {"size": 64}),
        ("paper", {"widths": [8] * 5, "critic_widths": [8] * 5, "size": 64}),
    ],
)
def test_a_run_trains_and_then_ripens(tmp_path, monkeypatch, preset, options):
    monkeypatch.setattr(
        feature_critic, "pretrained", lambda _: timm.create_model("test_resnet")
    )  # no download
    data = write_practice_set(tmp_path / "berry", photos_per_stage=5)
    ripeness.train("ripenessgan", data, tmp_path / "run", preset, steps=20, warmup_steps=0, **options)
    photo = ripeness.open_photo(photos_in(data)[0])
    assert difference(ripeness.ripen(photo, tmp_path / "run", 56), photo)[48, 48] > 0


@pytest.mark.parametrize("crop", ["avocado", "coffee"])
def test_the_default_preset_goes_on_from_any_shipped_crop(tmp_path, crop):
    data = write_practice_set(tmp_path / "berry", photos_per_stage=5)
    made = ripeness.train("ripenessgan", data, tmp_path / "run", steps=1, start=crop, size=32)
    ours, theirs = (load_method(each).generator.head[2].weight for each in (made, crop))
    assert (ours - theirs).abs().max() < 0.01 < theirs.abs().max()


@pytest.mark.parametrize("crop", ["avocado", "tomato"])
def test_every_phone_photo_has_fruit(real_data, crop):
    assert all(ripeness.Ripening(photo, crop).fruits for photo in photos_in(real_data / "phone" / crop))
