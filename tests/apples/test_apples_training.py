import json

import numpy as np
import onnxruntime
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.utils.flop_counter import FlopCounterMode

import ripeness
from ripeness import checkpoints
from ripeness.apples import networks, pruning
from ripeness.apples.attention import attention
from ripeness.apples.augment import Sample, apple_view, scene_view
from ripeness.apples.config import NetworkConfig
from ripeness.apples.export import to_onnx
from ripeness.apples.losses import soft_loss
from ripeness.apples.saving import save_coco
from ripeness.errors import InputError
from ripeness.nn.mobilenet import StridedDepthwise
from ripeness.training import loop
from ripeness.training.failures import Stopped
from ripeness.training.trainer import Trainer

QUICK = {"size": 64, "batch_size": 4, "warmup_steps": 0, "queue": False}
PIXELS = torch.randint(256, (2, 96, 128, 3), dtype=torch.uint8, generator=torch.Generator().manual_seed(0))


def train(task, discs, out, steps=2, **options):
    data = discs / ("classes" if task == "grader" else "boxes")
    return ripeness.train(task, data, out, steps=steps, **QUICK | options)


def cost(folder):
    network = networks.load(folder)[0]
    with FlopCounterMode(display=False) as counter:
        network(PIXELS)
    return counter.get_total_flops(), (folder / "model.safetensors").stat().st_size


@pytest.mark.parametrize(
    ("task", "score"), [("grader", "accuracy"), ("finder", "mAP@0.5"), ("defects", "mAP@0.5")]
)
def test_each_task_learns_from_random_weights(task, score, discs, tmp_path):
    options = {"weights": "random", "learning_rate": 0.004, "batch_size": 8, "ema_decay": 0.7}
    folder = train(task, discs, tmp_path / "run", 60, **options)
    assert checkpoints.read_config(folder).training[-1]["validation"][score] >= 0.7


@pytest.mark.parametrize(
    ("task", "method", "kind"),
    [
        ("grader", "magnitude", "sam"),
        ("grader", "distillation", "none"),
        ("finder", "random", "bam"),
        ("defects", "distillation", "cbam"),
    ],
)
def test_pruning_makes_a_smaller_cheaper_model(task, method, kind, discs, tmp_path):
    folder = train(task, discs, tmp_path / "run", pruning=method, prune_share=0.5, attention=kind)
    shipped, shape = checkpoints.find(f"apple-{task}"), networks.load(folder)[1]
    assert shape.attention == kind
    assert all(width % 8 == 0 for width in shape.widths)
    assert all(now < 0.9 * before for now, before in zip(cost(folder), cost(shipped), strict=True))
    rows = map(json.loads, (folder.parent / "metrics.jsonl").read_text().splitlines())
    assert any("teacher" in row.get("losses", {}) for row in rows) == (method == "distillation")


def test_sparsity_pruning_follows_a_run_with_the_penalty(discs, tmp_path):
    with pytest.raises(InputError, match="penalty"):
        train("grader", discs, tmp_path / "early", pruning="sparsity")
    sparse = train("grader", discs, tmp_path / "sparse", 4, sparsity=1.0, learning_rate=0.02)
    before, after = (networks.load(folder)[0].trunk for folder in (checkpoints.find("apple-grader"), sparse))
    assert pruning.sparsity_penalty(after) < pruning.sparsity_penalty(before)
    assert cost(train("grader", discs, tmp_path / "pruned", start=sparse, pruning="sparsity")) < cost(sparse)


@pytest.mark.parametrize("method", ["magnitude", "sparsity"])
def test_pruning_takes_the_dead_channels(method):
    network = networks.build(NetworkConfig(task="grader", classes=["a", "b"], size=64, attention="cbam"))
    with torch.no_grad():
        for block in network.trunk.blocks():
            norm = (block.dw_mid if hasattr(block.dw_mid, "bn") else block.pw_exp).bn
            norm.weight[::2] = 0
        before = network.train().trunk(PIXELS)[-1]
        pruning.prune(network.trunk, method, 0.5)
        torch.testing.assert_close(network.trunk(PIXELS)[-1], before, atol=2e-3, rtol=0)


def test_a_pruned_run_resumes_to_the_same_weights(discs, tmp_path, monkeypatch):
    whole = train("finder", discs, tmp_path / "whole", 4, pruning="random")
    step = Trainer.step

    def stopping(trainer, progress):
        trainer.session.stopping = trainer.clock.step == 1
        return step(trainer, progress)

    with monkeypatch.context() as patch, pytest.raises(Stopped):
        patch.setattr(Trainer, "step", stopping)
        train("finder", discs, tmp_path / "parts", 4, pruning="random")
    torch.testing.assert_close(
        checkpoints.load(loop.resume(tmp_path / "parts", queue=False))[1],
        checkpoints.load(whole)[1],
        atol=0,
        rtol=0,
    )


def test_a_coco_export_trains_all_three_and_the_runs_grade(three_apples, tmp_path):
    save_coco(list(ripeness.grade_all(three_apples.parent)), tmp_path / "coco")
    options = {"steps": 1, "batch_size": 4, "learning_rate": 1e-6, "queue": False}
    runs = [
        ripeness.train(task, tmp_path / "coco", tmp_path / task, **options)
        for task in ("finder", "grader", "defects")
    ]
    grades = [apple.grade for apple in ripeness.grade(three_apples, ripeness.Inspector(*runs)).apples]
    assert grades == ["defective", "ripe", "ripe"]


def test_the_wrong_kind_of_data_is_refused(discs, tmp_path):
    with pytest.raises(InputError, match="no boxes"):
        ripeness.train("finder", discs / "classes", tmp_path / "run", steps=1)


@pytest.mark.parametrize("task", ["grader", "finder", "defects"])
def test_shipped_models_use_the_papers_methods_and_export_faithfully(task):
    folder = checkpoints.find(f"apple-{task}")
    network, shape = networks.load(folder)
    full = networks.build(shape.model_copy(update={"widths": None}))
    assert shape.attention == "cbam"
    assert sum(shape.widths) < sum(pruning.widths(full.trunk))
    assert "distillation" in [run["options"]["pruning"] for run in checkpoints.read_config(folder).training]
    exported = onnxruntime.InferenceSession(to_onnx(folder)).run(None, {"pixels": PIXELS.numpy()})
    expected = network(PIXELS)
    for ours, theirs in zip([expected] if task == "grader" else expected, exported, strict=True):
        np.testing.assert_allclose(theirs, ours, atol=2e-3, rtol=1e-3)


@pytest.mark.parametrize("kind", ["cbam", "sam", "bam"])
def test_attention_starts_as_the_identity_and_can_learn(kind):
    module, x = attention(kind, 64), torch.rand(2, 64, 6, 6)
    torch.testing.assert_close(module(x), x)
    module(x).sum().backward()
    assert any(parameter.grad.any() for parameter in module.parameters())


def test_the_training_form_of_a_strided_layer_equals_the_plain_one():
    layer, x = StridedDepthwise(8, 8, 5, 2, 2, groups=8), torch.rand(1, 8, 10, 12)
    torch.testing.assert_close(layer.train()(x), layer.eval()(x))


def test_distillation_is_the_scaled_divergence_from_the_teacher():
    student, teacher = torch.zeros(1, 2), 2 * torch.tensor([[0.9, 0.1]]).log()
    assert soft_loss(student, teacher, 2).item() == pytest.approx(4 * (0.9 * np.log(1.8) + 0.1 * np.log(0.2)))


@given(st.integers(0, 10_000))
def test_boxes_follow_their_pixels_through_augmentation(seed):
    pixels = np.zeros((120, 160, 4), np.uint8)
    pixels[30:60, 48:112] = 255, 0, 0, 255
    boxes, labels, rng = np.array([[0.3, 0.25, 0.7, 0.5]]), np.zeros(1, int), np.random.default_rng(seed)
    scenes = [Sample(pixels[..., :3].copy(), boxes, labels)] * rng.choice([1, 4])
    for view in (apple_view(Sample(pixels, boxes, labels), 128, rng), scene_view(scenes, 128, rng)):
        red = view.pixels[..., 0].astype(int) - view.pixels[..., 1] > 50
        for x0, y0, x1, y1 in (view.boxes * 128).round().astype(int):
            assert red[y0:y1, x0:x1].mean() > 0.8
