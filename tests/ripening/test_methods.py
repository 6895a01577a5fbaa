"""Finding each method's weights, and the comparison of all."""

import json

import numpy as np
import pytest
import timm
import torch
from torch import nn

import ripeness
from ripeness.data.render import write_practice_set
from ripeness.evaluation import stages
from ripeness.nn import pretrained as networks
from ripeness.ripening.methods.registry import weights_for
from ripeness.studies import results
from ripeness.training import catalog
from ripeness.training.failures import Stopped
from ripeness.training.run import Run
from ripeness.training.trainer import Trainer

SMALL = {"size": 32, "warmup_steps": 0, "batch_size": 2}
TINY = {
    "ripenessgan": SMALL | {"estimator_batch": 2},
    "cyclegan": SMALL | {"size": 64, "width": 4, "blocks": 1, "critic_width": 4, "pool": 2},
    "ddpm": SMALL | {"widths": [8, 16], "attention_levels": 1, "inference_steps": 2},
}


@pytest.fixture(scope="module")
def berries(tmp_path_factory):
    return write_practice_set(tmp_path_factory.mktemp("data") / "berry", photos_per_stage=6)


def test_missing_weights_say_how_to_train_them():
    with pytest.raises(ripeness.InputError, match=r"no DDPM weights for tomato.*ripeness train ddpm"):
        weights_for("tomato", "ddpm", listing=lambda _: {})
    with pytest.raises(ripeness.InputError, match="no method 'gan'"):
        weights_for("tomato", "gan")
    with pytest.raises(ripeness.InputError, match="do not ripen"):
        weights_for("matte", None)


def test_a_comparison_stops_resumes_and_scores_every_row(berries, home, monkeypatch):
    def small(name):
        """Stand-ins, so that the test downloads nothing."""
        torch.manual_seed(0)
        pooled = nn.Sequential(nn.AdaptiveAvgPool2d(2), nn.Flatten())
        return timm.create_model("test_resnet").eval() if name == stages.BACKBONE else pooled

    def stop_once(trainer, progress, step=Trainer.step):
        if trainer.spec.task == "cyclegan" and not stops:
            stops.append(trainer.run)
            trainer.session.stopping = True
        return step(trainer, progress)

    stops = []
    monkeypatch.setattr(networks, "pretrained", small)
    monkeypatch.setattr(stages, "pretrained", small)
    monkeypatch.setattr(networks, "lpips_vgg", nn.Identity)
    monkeypatch.setattr(networks, "lpips_distance", lambda _, one, other: float((one - other).abs().mean()))
    monkeypatch.setattr(Trainer, "step", stop_once)
    out, presets = home / "runs" / "mine", dict.fromkeys(TINY, "default")
    data = write_practice_set(berries.parent / "more", photos_per_stage=16)
    with pytest.raises(Stopped):
        ripeness.train(
            "compare", data, out, steps=3, presets=presets, changes=TINY, snapshots=[0.5], samples=2
        )
    first = Run(out / "parts" / "ripenessgan")
    assert (catalog.find("mine").status.state, stops[0].status.saved_step) == ("stopped", 1)
    saved = first.state.stat().st_mtime_ns

    findings = json.loads(ripeness.resume(out).read_text())["findings"]
    assert first.state.stat().st_mtime_ns == saved
    assert results.available("compare")["mine (run)"].findings == findings
    assert (list(findings["rows"]), findings["sizes"]) == ([*TINY, "tint"], [64, 32])
    assert all([point["steps"] for point in findings["rows"][row]["curve"]] == [2, 3] for row in TINY)
    errors = {name: row["colour_error"] for name, row in findings["rows"].items()}
    assert errors["tint"] < min(errors[row] for row in TINY)  # three steps teach a network nothing
    assert np.isfinite([row["by_size"]["32"]["fid"] for row in findings["rows"].values()]).all()
    assert "| Real photos (the floor) |" in (out / "table.md").read_text()
    assert weights_for(first.folder, "ddpm") == out / "parts" / "ddpm" / "checkpoint"
