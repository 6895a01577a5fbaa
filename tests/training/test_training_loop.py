import errno
import json
import shlex
import shutil
import subprocess
import sys
import time

import pytest
import torch
from safetensors.torch import load_file

import ripeness
from ripeness import checkpoints, paths
from ripeness.errors import InputError
from ripeness.training import background, catalog, devices, failures, state
from ripeness.training.run import Run, Status
from ripeness.training.state import Clock
from ripeness.training.trainer import Trainer

OFTEN = {"save_seconds": 1e-9}


def same_state(first, second):
    a, b = load_file(first / "state.safetensors"), load_file(second / "state.safetensors")
    return a.keys() == b.keys() and all(torch.equal(a[key], b[key]) for key in a)


def test_a_run_learns_and_leaves_a_usable_checkpoint(toy, tmp_path):
    short = ripeness.train("toy", toy, tmp_path / "short", steps=1)
    checkpoint = ripeness.train("toy", toy, tmp_path / "long", steps=150, learning_rate=0.02)
    errors = [checkpoints.read_config(c).training[0]["validation"]["error"] for c in (short, checkpoint)]
    assert errors[1] < errors[0] / 2
    run = Run(tmp_path / "long")
    assert (run.status.state, run.status.step, run.status.progress) == ("finished", 150, 1)
    assert run.samples() and not run.cache.exists()
    assert {"loss", "critic"} == set(run.metrics()[0]["losses"])
    assert checkpoints.available("toy")["long (run)"].resolve() == checkpoint


@pytest.mark.parametrize(("task", "stop_at"), [("toy", 1), ("toy", 7), ("ripenessgan", 2)])
def test_stop_saves_first_and_resuming_is_exact(toy, rendered, tmp_path, monkeypatch, task, stop_at):
    options = {"steps": 12} if task == "toy" else {"steps": 4, "size": 32}
    ripeness.train(task, rendered, tmp_path / "whole", validate_seconds=1e-9, **options)
    step = Trainer.step

    def step_and_stop(trainer, progress):
        losses = step(trainer, progress)
        if trainer.clock.step == stop_at:
            trainer.run.stop()
            while not trainer.session.stopping:
                time.sleep(0.01)
        return losses

    monkeypatch.setattr(Trainer, "step", step_and_stop)
    with pytest.raises(failures.Stopped):
        ripeness.train(task, rendered, tmp_path / "parts", **options)
    run = Run(tmp_path / "parts")
    assert (run.status.state, run.status.saved_step) == ("stopped", stop_at)
    assert run.has_weights
    assert task == "toy" or "green, yellow, red, dark" in run.log_tail()
    ripeness.resume("parts")
    assert same_state(tmp_path / "whole", tmp_path / "parts")


@pytest.mark.parametrize(
    ("trouble", "words"), [("nan", "NaN"), ("memory", "out of memory"), ("bug", "a bug")]
)
def test_a_failure_names_its_cause_and_resumes(toy, tmp_path, trouble, words):
    (toy / "trouble").touch()
    with pytest.raises(KeyError if trouble == "bug" else failures.TrainingError):
        ripeness.train("toy", toy, tmp_path / "run", steps=10, trouble=trouble, **OFTEN)
    run = Run(tmp_path / "run")
    assert (run.status.state, run.status.saved_step) == ("failed", 6)
    assert words in run.status.message and words in run.log_tail()
    assert all(value.isfinite().all() for value in load_file(run.state).values())
    assert run.spec.divergences == (trouble == "nan")
    (toy / "trouble").unlink()
    ripeness.resume(run.folder, batch_size=2)
    assert (run.status.state, run.status.message, run.spec.options["batch_size"]) == ("finished", "", 2)


def test_a_disk_that_fills_during_a_save_keeps_the_save_before(toy, tmp_path, monkeypatch):
    ripeness.train("toy", toy, tmp_path / "whole", steps=10)
    save = state.save_file

    def save_until_full(tensors, path, metadata):
        if json.loads(metadata["clock"])["step"] == 5:
            path.write_bytes(b"half a file")
            raise OSError(errno.ENOSPC, "No space left on device")
        save(tensors, path, metadata)

    with monkeypatch.context() as patch, pytest.raises(InputError, match="disk is full"):
        patch.setattr(state, "save_file", save_until_full)
        ripeness.train("toy", toy, tmp_path / "run", steps=10, **OFTEN)
    run = Run(tmp_path / "run")
    assert (run.status.state, run.status.message, run.status.saved_step) == ("failed", failures.DISK_FULL, 4)
    with (run.folder / "metrics.jsonl").open("a") as file:
        file.write('{"step": 6, "sec')
    ripeness.resume(run.folder)
    assert same_state(tmp_path / "whole", run.folder)
    assert [row["step"] for row in run.metrics() if "losses" in row] == list(range(1, 11))


def test_a_dead_run_shows_as_failed_and_no_process_is_signalled(toy, tmp_path):
    run = catalog.create(tmp_path / "run", catalog.plan("toy", toy))
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as bystander:
        (run.folder / "status.json").write_text(json.dumps({"state": "training", "pid": bystander.pid}))
        assert (run.status.state, run.status.message) == ("failed", failures.KILLED)
        with pytest.raises(InputError, match="not running"):
            run.stop()
        bystander.communicate(b"\n")
    assert bystander.returncode == 0
    run.write_status(Status(state="training", memory_free=0.01))
    assert run.status.message == failures.NO_MEMORY


def test_nothing_is_overwritten(toy, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "thesis.txt").write_text("years of work")
    for out in (tmp_path / "mine", tmp_path / "mine" / "thesis.txt", paths.CHECKPOINTS / "new", toy / "run"):
        with pytest.raises(InputError, match=r"already exists|shipped|inside its data"):
            ripeness.train("toy", toy, out, steps=1)
    assert [path.read_text() for path in (tmp_path / "mine").iterdir()] == ["years of work"]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"steps": 0}, "above zero"),
        ({"minutes": float("nan")}, "above zero"),
        ({"steps": 1, "minutes": 1}, "not both"),
        ({"preset": "huge"}, "no preset"),
        ({"colour": 1}, "colour"),
        ({"device": "abacus"}, "no device"),
        ({"start": "nowhere"}, "No weights"),
    ],
)
def test_a_refused_request_leaves_no_run(toy, tmp_path, changes, words):
    with pytest.raises(InputError, match=words):
        ripeness.train("toy", toy, tmp_path / "run", **changes)
    assert not (tmp_path / "run").exists() and not catalog.list_runs()


def test_a_run_outlives_the_checkpoint_it_started_from(toy, tmp_path):
    first = ripeness.train("toy", toy, tmp_path / "first", steps=2)
    run = catalog.create(tmp_path / "second", catalog.plan("toy", toy, steps=3, start=first))
    shutil.rmtree(tmp_path / "first")
    history = checkpoints.read_config(ripeness.resume(run.folder)).training
    assert [record["steps"] for record in history] == [2, 3]


def test_a_cache_is_not_reused_for_other_photos(toy, tmp_path, photo):
    (toy / "trouble").touch()
    with pytest.raises(failures.Diverged):
        ripeness.train("toy", toy, tmp_path / "run", steps=8)
    run = Run(tmp_path / "run")
    (run.cache / "crops").touch()
    for changed in (False, True):
        if changed:
            photo(toy / "new.jpg")
        with pytest.raises(failures.Diverged):
            ripeness.resume(run.folder)
        assert (run.cache / "crops").exists() != changed
    assert "photos have changed" in run.log_tail()


def test_minutes_include_preparing_but_leave_half_to_train_in(toy):
    spec = catalog.plan("toy", toy, minutes=5)
    assert Clock(seconds=120, prepared=60).progress(spec) == 0.5
    assert Clock(seconds=75, prepared=900).progress(spec) == 0.5
    assert Clock(seconds=120, prepared=60).seconds_left(spec, 1) == 120


def test_the_shown_command_makes_the_same_run(toy, tmp_path, command):
    options = {"batch_size": 3, "trouble": "it's $(x)"}
    spec = catalog.plan("toy", toy, steps=2, device="cpu", stages=["green", "very ripe"], options=options)
    words = shlex.split(background.command_for(spec, tmp_path / "my run"))
    assert command(*words[1:]).exit_code == 0
    made = Run(tmp_path / "my run").spec
    assert made.model_dump(exclude={"created"}) == spec.model_dump(exclude={"created"})


def test_runs_are_listed_and_deleted_wherever_they_live(toy, tmp_path, command):
    assert json.loads(command("runs", "--json").stdout) == []
    command("train", "toy", "--data", toy, "--steps", 1)
    command("train", "toy", "--data", toy, "--steps", 2, "--out", tmp_path / "elsewhere")
    rows = json.loads(command("runs", "--json").stdout)
    assert [(row["name"], row["state"], row["step"]) for row in rows] == [
        ("elsewhere", "finished", 2),
        ("data-toy", "finished", 1),
    ]
    assert "data-toy" in command("runs").stdout
    assert command("runs", "delete", "elsewhere", input="n\n").exit_code and (tmp_path / "elsewhere").exists()
    assert command("runs", "delete", "elsewhere", input="y\n").exit_code == 0
    assert not (tmp_path / "elsewhere").exists()
    assert [path.name for path in paths.runs_folder().iterdir()] == ["data-toy"]


def test_the_fastest_device_is_picked_and_only_long_gpu_runs_compile(toy, monkeypatch):
    monkeypatch.setattr(devices, "_try_step", lambda _: None)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    assert devices.pick("auto").type == "mps"
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    gpu, cpu = devices.pick("auto"), devices.pick("cpu")
    assert str(gpu) == "cuda:0" and devices.queue_name(gpu) != devices.queue_name(devices.pick("cuda:1"))
    short, long = catalog.plan("toy", toy), catalog.plan("toy", toy, minutes=60)
    modes = [devices.compile_mode("auto", *case) for case in ((gpu, long), (gpu, short), (cpu, long))]
    assert modes == ["on", "off", "off"]
