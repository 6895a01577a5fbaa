"""What every task in the registry must do on computers unlike the one that runs the tests."""

import math

import pytest
import timm
import torch
from fake_gpu import FakeGPU
from torch import nn

from ripeness.training import catalog, devices
from ripeness.training.registry import TASKS
from ripeness.training.session import Session
from ripeness.training.trainer import Trainer

STAGED = {"size": 64, "max_photos": 8}
APPLES = {"size": 64, "weights": "random"}
SMALL = {
    "ripenessgan": STAGED | {"estimator_batch": 2},
    "cyclegan": STAGED | {"width": 4, "blocks": 1, "critic_width": 4, "pool": 2},
    "ddpm": STAGED | {"size": 32, "widths": [8, 16], "attention_levels": 1, "inference_steps": 2},
    "matte": {"scenes": 16},
    "damage": {"widths": [8, 16, 16], "finder": ""},
    "peer-grader": APPLES | {"network": "AlexNet"},
    **dict.fromkeys(("grader", "finder"), APPLES),
    **dict.fromkeys(("defects", "peer-defects"), APPLES | {"finder": ""}),
}
CASES = {name: (name, {}) for name, entry in TASKS.items() if not entry.study} | {
    "ripenessgan-paper": ("ripenessgan", {"form": "paper", "widths": [8, 16, 16], "critic_widths": [8, 16]}),
    "ripenessgan-field": ("ripenessgan", {"form": "field", "critic": "pixels", "detail": 8}),
}


@pytest.fixture(params=CASES)
def trainer_on(request, rendered, discs, tmp_path, monkeypatch):
    """Makes a task's trainer, with no download."""
    task, changes = CASES[request.param]
    create = timm.create_model
    monkeypatch.setattr(timm, "create_model", lambda name, pretrained=False, **more: create(name, **more))
    for name in ("activate", "seed", "has_bf16"):  # these ask the driver
        monkeypatch.setattr(devices, name, lambda *_: False)
    data = rendered if TASKS[task].data == "stages" else discs / TASKS[task].data

    def make(device, **more):
        options = {"batch_size": 2} | SMALL.get(task, {}) | changes | more
        run = catalog.create(tmp_path / "run", catalog.plan(task, data, steps=2, options=options))
        return Trainer(Session(run, main=True), device)

    return make


@pytest.mark.parametrize("kind", ["cuda", "mps"])
def test_a_step_runs_on_fake_gpu_tensors(trainer_on, kind):
    with FakeGPU(kind) as gpu:
        trainer = trainer_on(gpu.device)
        losses = trainer.step(0)
        assert {loss.device for loss in losses.values()} == {gpu.device}
        assert all(math.isfinite(loss.item()) for loss in losses.values())


def test_compiling_reaches_the_networks_that_a_step_calls(trainer_on, monkeypatch):
    inside, missed, reached = [], [], []

    def compile(function, **_):
        def compiled(*args, **kwargs):
            inside.append(function)
            result = function(*args, **kwargs)
            inside.pop()
            return result

        return compiled

    monkeypatch.setattr(torch, "compile", compile)
    trainer = trainer_on(torch.device("cpu"), compile="on")
    for name, module in [*trainer.task.model.named_modules(), *trainer.task.auxiliary.named_modules()]:
        if isinstance(module, nn.Conv2d) and not name.startswith("net.rpn"):  # torchvision's box proposals
            module.register_forward_hook(lambda *_, name=name: (reached if inside else missed).append(name))
    trainer.step(0)
    assert reached and not missed
