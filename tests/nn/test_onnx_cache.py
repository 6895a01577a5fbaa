import subprocess
import sys

import numpy as np
import pytest

from ripeness.apples.runtime import Model
from ripeness.nn import runtime

PIXELS = np.full((1, 64, 64, 3), 90, np.uint8)


@pytest.mark.parametrize("damage", [lambda model: model[:1000], lambda model: model[:-5000] + bytes(5000)])
def test_a_damaged_export_is_rebuilt_and_a_whole_one_needs_no_torch(home, monkeypatch, damage):
    monkeypatch.delenv("RIPENESS_CACHE")
    monkeypatch.setattr(runtime, "_sessions", {})
    expected = Model("apple-grader", "grader")(PIXELS)[0]
    (file,) = home.glob("cache/onnx/*")
    file.write_bytes(damage(file.read_bytes()))
    runtime._sessions.clear()
    assert np.array_equal(Model("apple-grader", "grader")(PIXELS)[0], expected)
    code = (
        "import sys; from ripeness.apples.runtime import Model\n"
        "Model('apple-grader', 'grader'); assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
