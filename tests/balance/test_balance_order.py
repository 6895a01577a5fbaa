import shutil
from itertools import permutations

import pytest

import ripeness
from ripeness.balance.balancing import Plan
from ripeness.balance.layout import read_layout


def lettered(train, folder, letters):
    for stage, letter in zip(sorted(train.iterdir()), letters, strict=True):
        (folder / letter).mkdir(parents=True)
        for photo in sorted(stage.iterdir())[:12]:
            shutil.copy(photo, folder / letter)
    return read_layout(folder)


def test_the_suggested_order_follows_the_estimated_days(rendered, tmp_path):
    layout = lettered(rendered / "train", tmp_path / "set", "CADB")
    with pytest.raises(ripeness.InputError, match="--stages C,A,D,B") as refusal:
        Plan(layout, "coffee", None, None, None)
    assert "C, A, D, B" in refusal.value.on_page and "--stages" not in refusal.value.on_page
    for swapped in ("ACDB", "CDAB", "CABD"):
        with pytest.raises(ripeness.InputError, match="the order is C, A, D, B"):
            ripeness.augment(layout.folder, "coffee", tmp_path / "out", stages=list(swapped))
    assert not (tmp_path / "out").exists()


def test_real_tomatoes_take_only_their_own_order(real_data, tmp_path):
    layout = lettered(real_data / "tomato/train", tmp_path / "set", "ABC")
    with pytest.raises(ripeness.InputError, match="--stages A,B,C"):
        Plan(layout, "tomato", None, None, None)
    right, *wrong = (Plan(layout, "tomato", None, None, list(order)) for order in permutations("ABC"))
    assert right.synthesizer().names == list("ABC")
    for plan in wrong:
        with pytest.raises(ripeness.InputError, match="looks riper"):
            plan.synthesizer()
