"""Fronts and spots: the rule that mixes the looks, and what the shipped weights do with it."""

from itertools import pairwise

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import ripeness
from ripeness.data.examples import examples
from ripeness.ripening.looks import Looks, shares_on
from ripeness.ripening.methods.registry import load_method
from ripeness.ripening.turning import NOISE, Plan

DAYS = st.floats(0, 56)


def light(frame):
    return frame.mean(2)


@pytest.fixture(scope="module")
def banana():
    return ripeness.Ripening(examples("banana")[0].path)


@given(st.integers(0, 99), DAYS, DAYS, DAYS)
def test_a_pixel_only_moves_on_as_the_days_pass(seed, own, one, other):
    rng = np.random.default_rng(seed)
    turning, rates = list(rng.uniform(-10, 70, (4, 50))), rng.uniform(0.1, 2, 4).tolist()
    early, late = (np.array(shares_on(turning, rates, own, day)) for day in sorted([one, other]))
    assert not np.any(shares_on(turning, rates, own, own))
    assert late.min() >= -1e-9 and late.sum(0).max() <= 1 + 1e-9
    assert (late[-1] >= early[-1] - 1e-9).all() and (late[0] <= early[0] + 1e-9).all()


@pytest.mark.parametrize("day", [2, 30, 45])
def test_painting_gives_the_frames_that_were_trained(banana, day):
    generator, fruit = load_method("banana").generator, torch.tensor(banana.squares[0]).movedim(2, 0)[None]
    own, side = torch.tensor([15.0]), fruit.shape[-1]
    with torch.no_grad():
        torch.manual_seed(0)
        trained = generator(fruit, own, torch.tensor([[float(day)]]))[0, 0].movedim(0, 2).numpy()
        torch.manual_seed(0)
        plan = Plan(
            *(x.numpy() for x in generator.plan(fruit, own, torch.randn(1, NOISE, side // 2, side // 2)))
        )
    colours, alpha = 255 * banana.squares[0][..., :3], banana.squares[0][..., 3]
    painted = colours + Looks(plan, np.s_[:, :], 15, np.ones(3)).on(day).moved(colours, side, slice(0, side))
    assert np.abs(painted - 255 * trained)[alpha > 0.9].mean() < 2


def test_spots_come_stay_where_they_are_and_grow(banana):
    yellow, *later = map(light, banana.arrays([24, 38, 42, 46, 50], 600))
    spots = [frame < 0.6 * yellow for frame in later]
    skin = np.abs(later[-1] - yellow) > 10
    assert 0.03 < spots[1].sum() / skin.sum() < 0.7  # neither none nor an even fade
    for before, after in pairwise(spots):
        assert after.sum() > before.sum() and after[before].mean() > 0.97


def test_a_mark_on_the_fruit_grows_first(banana):
    photo = np.array(next(banana.frames([24], 600)))
    inside = banana.fruits[0].add_to(np.zeros(photo.shape[:2], np.float32)) > 0.9
    x = int(np.median(np.nonzero(inside)[1]))
    distance = np.hypot(*(np.indices(inside.shape) - [[[np.median(np.flatnonzero(inside[:, x]))]], [[x]]]))
    marked = photo.copy()
    marked[distance < 7] = 90, 60, 35
    plain, grown = (
        np.mean(list(map(light, ripeness.Ripening(each, "banana").arrays([40] * 6, seeds=range(6)))), 0)
        for each in (photo, marked)
    )
    around = (distance > 8) & (distance < 12)
    assert grown[around].mean() < plain[around].mean() - 8
    assert grown[distance < 5].mean() < light(marked)[distance < 5].mean() + 5


def test_a_ripe_photo_goes_back_to_green(banana):
    spotted = next(banana.frames([42], 600))
    assert ripeness.age(ripeness.ripen(spotted, "banana", 3), "banana").stage == "green"


def test_a_seed_gives_another_outcome_and_the_same_one_again(banana):
    photo = ripeness.open_photo(banana.source, 500)
    first, again, other = (np.asarray(ripeness.ripen(photo, day=42, seed=seed), int) for seed in (0, 0, 7))
    assert (first == again).all() and np.abs(first - other).max() > 60
    with pytest.raises(ripeness.InputError, match="A seed is a whole number"):
        ripeness.ripen(photo, seed=-1)


def test_a_large_photo_has_the_same_spots_and_they_are_sharp(banana):
    large = ripeness.open_photo(banana.source).resize((4000, 3000))
    ripening = ripeness.Ripening(large, "banana")
    whole, small = (next(ripening.frames([42], side)) for side in (None, 1000))
    assert np.percentile(np.abs(np.asarray(whole.reduce(4), int) - np.asarray(small)), 99) < 12
    pixels = light(np.asarray(whole))
    inner = ripening.fruits[0].add_to(np.zeros(pixels.shape, np.float32))[:, 4:] > 0.95
    assert np.percentile(np.abs(pixels[:, 4:] - pixels[:, :-4])[inner], 99.5) > 20  # within four pixels


@pytest.mark.parametrize("crop", ["avocado", "strawberry"])
@given(DAYS)
def test_a_fruits_own_day_changes_nothing(crop, day):
    fruit, days = torch.rand(1, 4, 96, 96), torch.tensor([[day]])
    assert torch.allclose(load_method(crop).generator(fruit, days[0], days)[:, 0], fruit[:, :3], atol=1e-4)
