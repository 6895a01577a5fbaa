import subprocess
import sys

import numpy as np
import pytest

import ripeness
from ripeness.data.examples import examples
from ripeness.paths import ROOT
from ripeness.ripening.canvas import apart
from ripeness.ripening.methods.registry import load_method
from ripeness.ripening.networks import ExportedNetworks, TorchNetworks


@pytest.mark.parametrize("crop", ["avocado", "coffee", "avocado-equal"])
def test_the_exported_networks_give_torchs_results(crop):
    ours = ripeness.Ripening(examples(crop.partition("-")[0])[0].path, crop)
    theirs = ours.by(TorchNetworks(load_method(crop)))
    assert isinstance(ours.networks, ExportedNetworks)
    assert ours.own_days == pytest.approx(theirs.own_days, abs=0.01)
    for days in ([30], [0, 20.5, 56]):
        for one, other in zip(ours.arrays(days, 200), theirs.arrays(days, 200), strict=True):
            assert np.abs(one.astype(int) - other).max() <= 1


def test_after_first_use_the_commands_and_the_tab_import_no_torch(tmp_path):
    photo = examples("avocado")[0].path
    ripeness.age(photo)
    script = f"""
import sys
import ripeness
from pages.ripen.preview import preview
from ripeness import cli
photo, out = {str(photo)!r}, {str(tmp_path)!r}
assert not cli.app(["age", photo, "--celsius", "20", "--out", out], standalone_mode=False)
assert not cli.app(["ripen", photo, "--day", "42", "--out", out], standalone_mode=False)
preview(ripeness.Ripening(photo))
print(sorted({{"torch", "timm", "pandas"}} & set(sys.modules)))
"""
    assert (
        subprocess.check_output([sys.executable, "-c", script], text=True, cwd=ROOT).splitlines()[-1] == "[]"
    )


def test_threads_paint_a_crate_as_one_thread_does(monkeypatch):
    crate = np.tile(ripeness.open_photo(examples("avocado")[0].path, 240), (2, 3, 1))
    frames = []
    for threads in "14":
        ripening = ripeness.Ripening(crate, "avocado")
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        frames.append(list(ripening.arrays([10, 50], 1000)))
    assert len(ripening.fruits) == 12 and np.array_equal(*frames)


def test_overlapping_fruits_are_never_painted_at_once():
    assert apart([(slice(0, 9), slice(left, left + 10)) for left in (0, 5, 10, 9)]) == [[0, 2], [1], [3]]
