import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg

from ripeness.days import day_label, infer_days, parse_days, stage_of
from ripeness.errors import InputError
from ripeness.evaluation.metrics import frechet_distance
from ripeness.nn.colour import lab
from ripeness.nn.resizing import resize
from ripeness.ripening.layers import DayCode
from ripeness.ripening.methods.ripenessgan import losses
from ripeness.seeing.edges import Outline

DAYS = st.floats(0, 56)


def test_days_and_their_labels():
    assert parse_days(["0:56"]) == list(range(57))
    assert [day_label(day) for day in parse_days(["5", "5.0", "7.25", "41.5:42", "-0"])] == [
        "05",
        "07.25",
        "42",
        "00",
    ]


@pytest.mark.parametrize("text", ["57", "-1", "nan", "ripe", "1:", "0:99", "1,5", "1.2:1.8"])
def test_bad_days(text):
    with pytest.raises(InputError):
        parse_days([text])


@given(DAYS)
def test_a_label_keeps_its_day(day):
    assert float(day_label(day)) == day


@given(st.integers(2, 7), st.integers(0, 99))
def test_inferred_days_stay_in_their_stage_and_follow_the_colour(count, seed):
    ripeness = np.random.default_rng(seed).uniform(0, count, 200)
    days = infer_days(np.column_stack([ripeness, np.ones(200)]), ripeness.astype(int), count)
    assert [stage_of(day, count) for day in days] == ripeness.astype(int).tolist()
    assert (np.diff(days[ripeness.argsort()]) > 0).all()


@given(st.integers(0, 55), st.floats(0, 1), st.booleans())
def test_the_day_table_is_interpolated(day, share, smooth):
    code = DayCode(4, smooth)
    assert (code.days.shape, code.classes.shape) == ((57, 16), (4, 32))
    before, between, after = code(torch.tensor([day, day + share, day + 1.0]))[:, 32:]
    assert torch.allclose(between, before.lerp(after, share), atol=1e-4)


def test_the_papers_losses():
    assert losses.hinge(torch.tensor([2.0, 0.0]), torch.tensor([-2.0, 1.0])) == 1.5
    one_sigma = losses.temporal(torch.ones(1, 3, 2, 2), torch.zeros(1, 3, 2, 2), torch.tensor([7.0]))
    assert float(one_sigma) == pytest.approx(np.exp(-0.5))


def test_lab_matches_published_values():
    expected = torch.tensor([[100, 0, 0], [53.24, 80.09, 67.20], [32.30, 79.19, -107.86]])
    assert torch.allclose(lab(torch.tensor([[1.0, 1, 1], [1, 0, 0], [0, 0, 1]])), expected, atol=0.05)


def test_fid_matches_the_textbook_formula():
    rng = np.random.default_rng(0)
    one, other = rng.normal(size=(80, 6)), rng.normal(1, 2, size=(80, 6))
    a, b = np.cov(one.T), np.cov(other.T)
    expected = np.square(one.mean(0) - other.mean(0)).sum() + np.trace(a + b - 2 * linalg.sqrtm(a @ b).real)
    assert frechet_distance(torch.tensor(one), torch.tensor(other)) == pytest.approx(expected)


@given(st.integers(-8, 8))
def test_a_coarse_mask_snaps_to_the_photos_edge(error):
    radius = np.hypot(*(np.mgrid[:600, :600] - 300))
    photo = np.where((radius < 200)[..., None], [70, 120, 40], [220, 210, 200]).astype(np.uint8)
    outline = Outline(photo, resize((radius < 200 + error).astype(np.float32), 60, 60), band=20)
    alpha = np.vstack([outline.cut(slice(top, top + 200))[1] for top in (0, 200, 400)])
    assert np.abs(alpha - (radius < 200)).max() < 0.1
