"""Which crop a photo is taken for."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import ripeness
from ripeness.cli import app
from ripeness.data.examples import examples
from ripeness.data.studio import Skin, Studio
from ripeness.evaluation.ripening import relit
from ripeness.ripening.crops import WrongCropError

AVOCADO, TOMATO = (examples(crop)[0].path for crop in ("avocado", "tomato"))


def test_each_photo_gets_its_own_crop_and_an_apple_is_sent_to_grade(three_apples):
    done = CliRunner().invoke(app, ["age", str(AVOCADO), str(TOMATO), str(three_apples), "--json"])
    avocado, tomato, apples = json.loads(done.stdout)
    assert (avocado["crop"], tomato["crop"], tomato["stage"]) == ("avocado", "tomato", "green")
    assert "These look like apples" in apples["error"] and "ripeness grade" in apples["error"]
    assert ripeness.ripen(TOMATO).info["crop"] == "tomato"


def test_a_clearly_wrong_crop_is_refused_unless_the_user_insists():
    with pytest.raises(WrongCropError, match="These look like tomatoes"):
        ripeness.age(TOMATO, "avocado")
    assert ripeness.age(TOMATO, "avocado", insist=True).crop == "avocado"


def test_other_kinds_stay_as_they_are():
    both = np.hstack([np.asarray(Image.open(path).resize((600, 450))) for path in (AVOCADO, TOMATO)])
    for crop, (own, other) in {"avocado": (0, 1), "tomato": (1, 0)}.items():
        ripe = np.asarray(ripeness.ripen(Image.fromarray(both), crop, 56), float)
        halves = np.split(np.abs(ripe - both), 2, axis=1)
        assert halves[own].mean() > 3 and halves[other].max() == 0


def test_a_lamp_changes_neither_the_day_nor_the_fruit_under_it(real_data):
    for photo in sorted(real_data.glob("avocado/val/*/*.jpg"))[::130]:
        warm = relit(photo, (1, 0.8, 0.5))
        assert ripeness.age(warm).growth_day == pytest.approx(ripeness.age(photo).growth_day, abs=3)
        expected = np.asarray(relit(ripeness.ripen(photo, day=30), (1, 0.8, 0.5)), float)
        gap = (np.asarray(ripeness.ripen(warm, day=30)) - expected)[64:128, 64:128].mean((0, 1))
        assert np.abs(gap).max() < 5  # the lamp itself takes 20 levels off the blue


def test_pears_are_neither_a_crop_nor_apples(real_data):
    for photo in sorted(real_data.glob("produce/kinds/pear/*"))[::14]:
        with pytest.raises(ripeness.InputError, match="look like pears"):
            ripeness.age(photo)
        assert not ripeness.grade(photo).apples


def long_fruit(path, colour, seed):
    """Off centre, on any ground."""
    studio = Studio(200, 150, seed)
    studio.stone(tuple(studio.rng.uniform(170, 230) * studio.rng.uniform(0.9, 1, 3)))
    at, skin = (
        tuple(studio.rng.uniform([0.35, 0.28], [0.65, 0.47])),
        Skin(colour, colour, length=3, taper=0.4),
    )
    mask = studio.fruit(at, 0.08, studio.rng.uniform(-0.7, 0.7), skin) > 0.5
    path.parent.mkdir(parents=True, exist_ok=True)
    studio.picture().save(path)
    return mask


def test_a_users_long_crop_is_cut_out_and_then_recognised(tmp_path, home):
    for number in range(16):
        stage, colour = [("0_pale", (190, 150, 210)), ("1_dark", (60, 20, 90))][number % 2]
        long_fruit(tmp_path / "баклажаны" / stage / f"{number}.png", colour, number)
    mask = long_fruit(tmp_path / "new.png", (190, 150, 210), 99)
    with pytest.raises(ripeness.InputError, match="Train one on your own photos"):
        ripeness.age(tmp_path / "new.png")
    ripeness.train("ripenessgan", tmp_path / "баклажаны", tmp_path / "run", steps=2, size=32)
    ripening = ripeness.Ripening(tmp_path / "new.png")
    assert ripening.config.crop == "баклажаны"
    found = ripening.fruits[0].add_to(np.zeros(mask.shape, np.float32)) > 0.5
    assert (found & mask).sum() / (found | mask).sum() > 0.85
    assert ripeness.age(AVOCADO).crop == "avocado"


def test_photos_with_no_fruit_to_cut_out_are_not_trained_on(tmp_path):
    for number in range(8):
        studio = Studio(120, 90, number)
        studio.wood((200 - 10 * number, 160, 120))
        (folder := tmp_path / "planks" / f"{number % 2}_stage").mkdir(parents=True, exist_ok=True)
        studio.picture().save(folder / f"{number}.png")
    with pytest.raises(ripeness.InputError, match="could be cut out of only 0"):
        ripeness.train("ripenessgan", tmp_path / "planks", tmp_path / "run", steps=1)
    assert not (tmp_path / "run").exists()


def test_balancing_finds_the_crop(real_data, tmp_path):
    for stage, count in zip(sorted(real_data.glob("tomato/val/*/")), (5, 4, 3), strict=True):
        (tmp_path / "mine" / stage.name).mkdir(parents=True)
        for photo in sorted(stage.iterdir())[:count]:
            shutil.copy(photo, tmp_path / "mine" / stage.name)
    balanced = ripeness.augment(tmp_path / "mine", out=tmp_path / "out")
    assert (balanced.crop, balanced.added) == ("tomato", 3)
