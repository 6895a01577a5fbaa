"""What goes wrong only on Windows, on a Mac or on a GPU, as far as it shows without one."""

import shlex
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from fake_gpu import FakeGPU
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional as F

import ripeness
from ripeness import checkpoints
from ripeness.errors import InputError
from ripeness.nn.pooling import average_to
from ripeness.ripening.layers import SelfAttention
from ripeness.ripening.methods.cyclegan.task import Pool
from ripeness.studies.compare import costs
from ripeness.training import background, catalog, devices, loop
from ripeness.training.failures import Stopped
from ripeness.training.processes import Processes
from ripeness.training.run import Run
from ripeness.training.session import Session
from ripeness.training.trainer import Trainer

CPU = torch.device("cpu")
CYCLEGAN = {"size": 64, "width": 4, "blocks": 1, "critic_width": 4, "pool": 2, "max_photos": 8}


@pytest.fixture
def gpus(monkeypatch):
    """Two listed GPUs. Gives the error, if any, of a step on each."""
    errors = {}

    def try_step(device):
        if str(device) in errors:
            raise errors[str(device)]

    monkeypatch.setattr(devices, "available", lambda: ["cuda:0", "cuda:1", "cpu"])
    monkeypatch.setattr(devices, "_try_step", try_step)
    return errors


def test_auto_passes_over_a_gpu_that_cannot_train_and_says_why(gpus, toy, tmp_path):
    gpus["cuda:0"] = RuntimeError("CUDA error: no kernel image is available\nFor debugging consider...")
    assert str(devices.pick("auto")) == "cuda:1"
    with pytest.raises(InputError, match=r"cuda:0: CUDA error: no kernel image is available\. Choose"):
        devices.pick("cuda")
    gpus["cuda:1"] = RuntimeError("The NVIDIA driver on your system is too old")
    ripeness.train("toy", toy, tmp_path / "run", steps=1)
    run = Run(tmp_path / "run")
    assert run.status.device == "cpu" and "driver on your system is too old" in run.log_file.read_text()


def test_a_gpu_that_another_run_has_filled_is_still_picked(gpus):
    gpus["cuda:0"] = torch.OutOfMemoryError("CUDA out of memory.")
    assert str(devices.pick("auto")) == "cuda:0"


def test_the_trial_step_tells_a_working_device_from_one_that_is_only_listed(monkeypatch):
    missing = f"cuda:{torch.cuda.device_count()}"
    monkeypatch.setattr(devices, "available", lambda: [missing, "cpu"])
    assert devices.pick("auto") == CPU
    with FakeGPU("cuda"), torch.no_grad():
        assert str(devices.pick("auto")) == missing


@pytest.mark.parametrize(("device", "seconds"), [("cpu", 2), ("cuda", 5), ("mps", 5)])
def test_only_a_cpu_s_time_is_shared_among_threads(monkeypatch, device, seconds):
    monkeypatch.setattr(devices, "time", SimpleNamespace(process_time=lambda: 16, perf_counter=lambda: 5))
    monkeypatch.setattr(torch, "get_num_threads", lambda: 8)
    assert devices.work_seconds(torch.device(device)) == seconds


@given(st.integers(1, 40), st.integers(1, 40), st.integers(1, 24))
def test_pooling_on_apple_silicon_gives_the_cpu_s_values(height, width, side):
    maps = torch.rand(2, 3, height, width, generator=torch.Generator().manual_seed(0))
    wanted = F.adaptive_avg_pool2d(maps, side)
    assert torch.equal(average_to(maps, side), wanted)
    with FakeGPU("mps") as gpu:
        pooled = average_to(maps.to(gpu.device), side).cpu()
    torch.testing.assert_close(pooled, wanted)


def test_attention_on_apple_silicon_gives_the_cpu_s_values():
    layer, maps = SelfAttention(16), torch.rand(2, 16, 5, 7)
    torch.nn.init.ones_(layer.gain)
    wanted = layer(maps)
    with FakeGPU("mps") as gpu:
        attended = layer.to(gpu.device)(maps.to(gpu.device)).cpu()
    torch.testing.assert_close(attended, wanted)


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda there: there + torch.ones(1, 5, 5), "mixes devices"),
        (lambda there: there.numpy(), "numpy"),
        (lambda there: torch.from_numpy(np.ones(2)).to(there.device), "float64"),
        (lambda there: F.adaptive_avg_pool2d(there, 3), "divide"),
        (lambda there: F.scaled_dot_product_attention(there, there, there[..., :2]), "equal widths"),
    ],
)
def test_the_fake_gpu_breaks_where_a_real_one_does(mistake, words):
    with FakeGPU("mps") as gpu, pytest.raises(AssertionError, match=words):
        mistake(torch.ones(1, 5, 5, device=gpu.device))


def test_each_process_keeps_its_own_pool_of_fakes(rendered, tmp_path, monkeypatch):
    run = catalog.create(tmp_path / "run", catalog.plan("cyclegan", rendered, options=CYCLEGAN))
    trainer, copied = Trainer(Session(run, main=True), CPU), []
    monkeypatch.setattr(Processes, "copy_from_main", lambda _, tensors: copied.extend(map(id, tensors)))
    trainer.step(0)
    assert id(trainer.task.model.estimator.weights) in copied
    assert not any(id(pool.fakes) in copied for pool in trainer.task.pools)


def test_a_pool_gives_back_only_real_fakes_each_with_its_own_stage():
    pool, rng, older = Pool(3, 1), np.random.default_rng(0), 0
    for stages in torch.arange(1, 41).split(4):
        fakes, theirs = pool.swap(stages.float().view(4, 1, 1, 1).expand(4, 3, 1, 1), stages, rng)
        assert fakes.mean((1, 2, 3)).tolist() == theirs.tolist()
        older += int((theirs < stages).sum())
    assert older


@pytest.fixture
def mapped(tmp_path):
    """Lists the test's files that this process has mapped, which Windows would not let go."""
    maps = Path("/proc/self/maps")
    if not maps.exists():
        pytest.skip("only Linux lists its mapped files there")
    return lambda: [line for line in maps.read_text().splitlines() if str(tmp_path) in line]


def test_a_resumed_state_and_loaded_weights_are_not_mapped(toy, tmp_path, mapped):
    checkpoint = ripeness.train("toy", toy, tmp_path / "run", steps=2)
    trainer = Trainer(Session(Run(tmp_path / "run"), main=True), CPU)
    _, weights = checkpoints.load(checkpoint)
    assert trainer.clock.step == 2 and weights and not mapped()


@pytest.mark.parametrize("task", ["cyclegan", "grader"])
def test_a_run_s_cache_is_not_mapped_however_it_ends(task, rendered, discs, tmp_path, mapped, monkeypatch):
    data, options = (rendered, CYCLEGAN) if task == "cyclegan" else (discs / "classes", {"size": 64})
    step = Trainer.step

    def stop(self, progress):
        assert mapped()
        self.cycle, self.session.stopping = self, self.clock.step == 0  # compiling makes such a cycle
        return step(self, progress)

    monkeypatch.setattr(Trainer, "step", stop)
    with pytest.raises(Stopped) as stopped:
        ripeness.train(task, data, tmp_path / "run", steps=2, batch_size=2, **options)
    assert stopped.value and not mapped()
    loop.resume(tmp_path / "run")
    assert not mapped()


def test_measuring_memory_lets_go_of_its_folder_before_deleting_it(rendered, tmp_path, mapped, monkeypatch):
    run = catalog.create(tmp_path / "run", catalog.plan("cyclegan", rendered, options=CYCLEGAN))
    remove, held = costs.tempfile.TemporaryDirectory.cleanup, []
    monkeypatch.setattr(costs.tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(
        costs.tempfile.TemporaryDirectory, "cleanup", lambda self: (held.append(mapped()), remove(self))
    )
    assert costs.training_mb(run, CPU, batch_size=1) > 0
    assert held == [[]]


def test_on_windows_a_background_run_gets_a_hidden_console(toy, tmp_path, monkeypatch):
    asked = {}
    ended = SimpleNamespace(wait=lambda: 0, returncode=0)
    monkeypatch.setattr(subprocess, "CREATE_NO_WINDOW", 0x08000000, raising=False)
    monkeypatch.setattr(subprocess, "DETACHED_PROCESS", 0x00000008, raising=False)
    monkeypatch.setattr(subprocess, "Popen", lambda _, **options: asked.update(options) or ended)
    background.launch(catalog.create(tmp_path / "run", catalog.plan("toy", toy)))
    assert asked["creationflags"] == 0x08000000


def test_a_suggested_command_is_quoted_for_the_system_s_terminal(monkeypatch):
    words = ["ripeness", "--out", r"C:\R&D\Jo's", "my plums", "widths=[8,16]"]
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "linux")
        on_linux = background.shell_command(*words)
        patch.setattr(sys, "platform", "win32")
        on_windows = background.shell_command(*words)
    assert shlex.split(on_linux) == words
    assert on_windows == r'''ripeness --out "C:\R&D\Jo's" "my plums" "widths=[8,16]"'''
