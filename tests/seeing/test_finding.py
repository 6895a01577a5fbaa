"""Finding and outlining fruit, and judging the lamp."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from ripeness.data.studio import Skin, Studio
from ripeness.errors import InputError
from ripeness.evaluation.ripening import relit
from ripeness.evaluation.seeing import outline_iou
from ripeness.nn.resizing import resize
from ripeness.seeing import features
from ripeness.seeing.finder import _split, find_fruit
from ripeness.seeing.light import judge_light

GREEN = Skin((88, 126, 44), (110, 136, 48), length=1.35, pebbles=1, gloss=0.15)
LONG = Skin((40, 90, 35), (60, 110, 40), length=4, gloss=0.3)


def scene(places, radius, skin=GREEN, ground=(200, 200, 200)):
    studio = Studio(640, 480, 0)
    studio.stone(ground)
    masks = [studio.fruit(at, radius, 0.5, skin) > 0.5 for at in places]
    return np.asarray(studio.picture()), masks


def overlap(fruit, mask):
    found = fruit.add_to(np.zeros(mask.shape, np.float32)) > 0.5
    return (found & mask).sum() / (found | mask).sum()


@pytest.mark.parametrize(
    ("places", "radius", "skin"),
    [
        ([(0.8, 0.15)], 0.04, GREEN),
        ([(0.5, 0.37)], 0.08, LONG),
        ([(0.14 + 0.145 * x, 0.13 + 0.16 * y) for x in range(6) for y in range(4)], 0.052, GREEN),
    ],
    ids=["small and in a corner", "long", "a tray"],
)
def test_each_fruit_is_outlined_once_without_its_shadow(places, radius, skin):
    photo, masks = scene(places, radius, skin)
    fruits = find_fruit(photo)
    assert len(fruits) == len(masks)
    assert min(max(overlap(fruit, mask) for fruit in fruits) for mask in masks) > 0.85


def test_a_bare_table_has_no_fruit():
    assert find_fruit(scene([], 0)[0]) == []


@given(st.integers(1, 1000), st.integers(1, 40), st.booleans())
def test_a_photo_of_any_shape_gives_windows_inside_it(long, short, upright):
    photo = np.asarray(Image.fromarray(ONE).resize((short, long) if upright else (long, short)))
    assert all(-1e-9 <= value <= 1 + 1e-9 for fruit in find_fruit(photo) for value in fruit.window)


ONE = scene([(0.5, 0.37)], 0.15)[0]


@pytest.mark.parametrize("lamp", [(1, 0.8, 0.5), (0.75, 0.9, 1.1), (0.5, 0.45, 0.4)])
def test_the_lamp_is_read_from_a_white_ground(lamp):
    usual = judge_light(ONE, find_fruit(ONE)).white.tolist()
    lit = np.asarray(relit(Image.fromarray(ONE), lamp))
    assert judge_light(lit, find_fruit(lit)).gains(usual) == pytest.approx(np.power(lamp, 1 / 2.3), abs=0.03)


@pytest.mark.parametrize("ground", [(60, 160, 70), (200, 60, 60), (190, 130, 70), (25, 25, 25)])
def test_a_coloured_or_dark_table_is_not_taken_for_a_lamp(ground):
    photo = scene([(0.5, 0.37)], 0.15, ground=ground)[0]
    assert judge_light(photo, find_fruit(photo)).gains([0.8, 0.8, 0.8]) == pytest.approx(1)


def test_real_outlines_are_followed(real_data):
    photos = sorted(real_data.glob("produce/outlines/*_[1-4]0.jpg"))
    assert np.median([outline_iou(photo) for photo in photos]) > 0.92


def test_a_failed_or_damaged_download_says_what_to_do(monkeypatch, tmp_path):
    def refuse(*_, **__):
        raise ConnectionError("no route")

    monkeypatch.setattr("huggingface_hub.snapshot_download", refuse)
    with pytest.raises(InputError, match="run `ripeness setup`"):
        features._download()
    for name in features.SHA256:
        (tmp_path / name).write_text("cut short")
    monkeypatch.setattr("huggingface_hub.snapshot_download", lambda *_, **__: tmp_path)
    with pytest.raises(InputError, match="damaged"):
        features._download()


@given(st.integers(0, 10_000))
def test_any_marks_split_into_fruits_with_a_mask(seed):
    coarse = np.random.default_rng(seed).random((6, 6, 2), np.float32) ** 2
    assert all((fruit.mask > 0.5).any() for fruit in _split(resize(coarse, 128, 128)))
