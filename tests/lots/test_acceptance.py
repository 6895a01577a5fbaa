"""The verdict on a lot, and crates that stay readable."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw
from scipy.stats import binom
from typer.testing import CliRunner

from ripeness.apples.drawing import draw
from ripeness.apples.labels import Labeller
from ripeness.apples.reports import Apple, Defect, GradeReport
from ripeness.apples.saving import named_apart
from ripeness.cli import app
from ripeness.errors import InputError
from ripeness.lots.acceptance import Check, Tolerance, lot_verdict

BOX = (0, 0, 50, 50)


def apple(chance, box=BOX, confidence=None, decay=0.0):
    if chance > 0.5:
        return Apple(
            box, "defective", chance, 0.1, "moderate", [Defect(box, 0.9)], chance, decay_chance=decay
        )
    return Apple(box, "ripe", confidence or 1 - chance, 0, "none", [], chance, decay_chance=decay)


def verdict(*apples, decayed=0.5):
    return lot_verdict([GradeReport("a.jpg", apples=list(apples))], Tolerance(0.1, decayed))


SOUND, BAD, DOUBTFUL = apple(0.01), apple(0.99), apple(0.4)


def test_cases_worked_by_hand():
    # 0.9 ** 29 is the first power under 5%.
    assert [verdict(*[SOUND] * count).decision for count in (0, 28, 29)] == [*["sample more"] * 2, "accept"]
    assert "about 9 more apples" in str(verdict(*[SOUND] * 20))
    assert [verdict(*[BAD] * count, SOUND).decision for count in (1, 2)] == ["sample more", "reject"]


def test_unsure_apples_decide_nothing_unless_their_doubt_is_of_ripeness():
    doubted = verdict(*[SOUND] * 29, DOUBTFUL)
    assert (doubted.decision, doubted.unsure) == ("sample more", 1) and "Checking the unsure" in str(doubted)
    assert verdict(*[apple(0.6)] * 5).decision == "sample more"
    assert verdict(*[SOUND] * 28, apple(0.01, confidence=0.5)).decision == "accept"


def test_the_advice_follows_the_fault_that_would_reject():
    lot = [*[SOUND] * 45, *[BAD] * 2, *[apple(0.99, decay=1)] * 2]
    more = int(re.search(r"about (\d+) more", str(verdict(*lot, decayed=0.01)))[1])
    assert more <= len(lot) and verdict(*lot * 2, decayed=0.01).decision == "reject"


def test_decay_has_its_own_tolerance_and_an_unjudged_defect_may_be_decay():
    def decision(decay):
        return verdict(*[SOUND] * 300, *[apple(0.99, decay=decay)] * 8, decayed=0.01).decision

    assert [decision(decay) for decay in (0.05, 0.6, None, 0.95)] == [
        "accept",
        *["sample more"] * 2,
        "reject",
    ]


@given(st.integers(1, 120), st.floats(0.01, 0.5))
def test_a_lot_at_the_tolerance_is_seldom_accepted_or_rejected(apples, share):
    decisions = np.array([Check("", share, apples, n, n, n).decision for n in range(apples + 1)])
    chances = binom.pmf(range(apples + 1), apples, share)
    assert all(chances[decisions == wrong].sum() <= 0.05 + 1e-9 for wrong in ("accept", "reject"))


@pytest.mark.parametrize("share", [0, 1, 10, float("nan")])
def test_a_bad_tolerance_is_refused(share):
    with pytest.raises(InputError, match="tolerated"):
        Tolerance(share)


def test_the_command_prints_it_and_keeps_data_clean(three_apples, tmp_path):
    (tmp_path / "bad.jpg").write_text("no")
    command = ["grade", str(three_apples), str(tmp_path / "bad.jpg"), "--max-defective", "0.01"]
    line = re.compile(r"Reject: 2 photos, 3 apples, \d unsure. Unreadable: bad.jpg.")
    words, table = (CliRunner().invoke(app, [*command, flag]) for flag in ("--problems-only", "--csv"))
    assert line.search(words.stdout) and "1. defective" in words.stdout and ". ripe" not in words.stdout
    assert line.search(table.stderr) and "Reject" not in table.stdout


@given(st.lists(st.sampled_from(["a/x.jpg", "b/x.jpg", "X.jpg", "x-2.jpg", "x.png"]), max_size=6))
def test_namesakes_stay_apart(files):
    named = named_apart([GradeReport(file) for file in files])
    assert len({report.file.casefold() for report in named}) == len(files)
    assert [report.source for report in named] == files


@pytest.mark.parametrize("side", [24, 60, 100, 300])
def test_labels_leave_a_crates_fruit_in_view(side):
    boxes = [(x, y, x + side, y + side) for x in range(0, 600, side) for y in range(0, 600, side)]
    picture, fruit = Image.new("RGB", (600, 600), "white"), Image.new("1", (600, 600))
    labeller = Labeller(picture, boxes)
    for number, box in enumerate(boxes):
        labeller.write(box, [f"{number} defective 99%", f"{number}"], "red")
        ImageDraw.Draw(fruit).ellipse(box, 1)
    covered = (np.asarray(picture) != 255).any(2)
    assert covered[np.asarray(fruit)].mean() < 0.04
    assert side < 60 or all(covered[y0:y1, x0:x1].any() for x0, y0, x1, y1 in boxes)


def test_problems_only_leaves_sound_apples_undrawn():
    report = GradeReport("", (400, 200), [apple(0.01, (20, 50, 150, 180)), apple(0.9, (220, 50, 350, 180))])
    every, some = (np.asarray(draw(Image.new("RGB", (400, 200)), report, only)) for only in (False, True))
    assert every[:, :200].any() and not some[:, :200].any() and some[:, 200:].any()
