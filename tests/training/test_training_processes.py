"""Real processes: detached, killed, queued and side by side."""

import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
import torch
from safetensors.torch import load_file
from test_training_loop import same_state

import ripeness
from ripeness.errors import InputError
from ripeness.training import background, catalog, failures
from ripeness.training.run import Run


def new_run(data, name, steps, **options):
    return catalog.create(catalog.folder_for(name), catalog.plan("toy", data, steps=steps, options=options))


def processes_of(run):
    children = psutil.Process().children()
    return [child for child in children if child.status() != "zombie" and str(run.folder) in child.cmdline()]


def test_a_killed_run_resumes_to_the_same_weights(toy, tmp_path, until, command):
    run = new_run(toy, "killed", 60, pause=0.03, save_seconds=0.1)
    background.launch(run)
    until(lambda: run.status.saved_step > 0)
    (process,) = processes_of(run)
    process.kill()
    until(lambda: not run.status.active)
    assert (run.status.state, run.status.message) == ("failed", failures.KILLED)
    assert command("train", "--resume", "killed").exit_code == 0
    ripeness.train("toy", toy, tmp_path / "whole", steps=60)
    assert same_state(tmp_path / "whole", run.folder)


def test_runs_queue_and_a_double_click_starts_one(toy, until):
    first, second = new_run(toy, "first", 10**6, pause=0.05), new_run(toy, "second", 3)
    with ThreadPoolExecutor(2) as pool:
        clicks = [pool.submit(background.launch, first) for _ in range(2)]
    assert sorted(isinstance(click.exception(), InputError) for click in clicks) == [False, True]
    until(lambda: first.status.state == "training")
    (process,) = processes_of(first)
    with pytest.raises(InputError, match="Stop it first"):
        catalog.delete(first)

    background.launch(second)
    until(lambda: "Waiting" in second.status.message)
    second.stop()
    until(lambda: second.status.state == "stopped")
    background.launch(second)
    until(lambda: "Waiting" in second.status.message)
    assert (second.status.state, first.status.state) == ("queued", "training")

    process.terminate()
    until(lambda: second.status.state == "finished")
    assert first.status.state == "stopped" and first.status.saved_step == first.status.step > 0


def test_two_processes_train_on_different_batches_and_keep_equal_weights(toy, tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launcher = f"-m torch.distributed.run --nproc-per-node 2 --master-addr 127.0.0.1 --master-port {port}"
    train = "-m ripeness train toy --device cpu --minutes 0.02"
    words = [*launcher.split(), *train.split(), "--data", toy, "--out", tmp_path / "run"]
    subprocess.run([sys.executable, *words], check=True, timeout=300)
    first, second = (load_file(toy / f"rank{rank}.safetensors") for rank in (0, 1))
    assert not torch.equal(first.pop("images"), second.pop("images"))
    assert all(torch.equal(first[key], second[key]) for key in first)
    run = Run(tmp_path / "run")
    assert run.status.state == "finished" and run.status.step > 1
    assert torch.equal(load_file(run.state)["modules/model.0.weight"], second["0.weight"])
