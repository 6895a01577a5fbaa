import subprocess
import sys

import pytest
import torch

from ripeness.nn.probe import LinearProbe


@pytest.mark.parametrize(("class_weights", "chance"), [([1.0, 1.0], 0.2), ([1.0, 4.0], 0.5)])
def test_without_a_clue_the_probe_gives_each_class_its_weighted_share(class_weights, chance):
    features, labels = torch.ones(10, 3), torch.tensor([0] * 8 + [1] * 2)
    probe = LinearProbe(features, labels, torch.tensor(class_weights), penalty=0.1)
    assert float(probe(features).softmax(1)[0, 1]) == pytest.approx(chance, abs=1e-3)


def test_resizing_and_the_registries_need_no_torch():
    code = "import sys, ripeness.nn.resizing, ripeness.training.registry; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
