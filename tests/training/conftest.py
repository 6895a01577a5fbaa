import os
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from ripeness.cli import app
from ripeness.training.registry import TASKS, Entry

TOY = Path(__file__).parent / "toy"
COLOURS = {"green": (60, 160, 50), "turning": (210, 170, 40), "red": (190, 30, 30), "overripe": (70, 20, 25)}


@pytest.fixture
def toy(tmp_path, monkeypatch):
    """The toy task, known here and in every process started from here. Gives its data folder."""
    import torch

    monkeypatch.syspath_prepend(TOY)
    monkeypatch.setitem(TASKS, "toy", Entry("A toy", "stages", "toy_task:ToyTask", "toy_options:PRESETS"))
    monkeypatch.setenv("PYTHONPATH", str(TOY), prepend=os.pathsep)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setenv("RIPENESS_NICE", "0")  # or a busy machine would starve the runs
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    (tmp_path / "data").mkdir()
    yield tmp_path / "data"
    torch.set_num_threads(threads)


@pytest.fixture(autouse=True)
def no_run_left_behind(home):
    yield
    from ripeness.training import catalog

    for run in catalog.list_runs():
        if run.status.active:
            run.stop()


@pytest.fixture
def until():
    def wait(condition, seconds=120):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "timed out"
            time.sleep(0.05)

    return wait


@pytest.fixture
def command():
    return lambda *words, **extra: CliRunner().invoke(app, [str(word) for word in words], **extra)


@pytest.fixture
def photo():
    """Writes a small photo unlike any other, in the colour of a stage."""
    rng = np.random.default_rng(0)

    def write(path, stage="green", size=(32, 32)):
        path.parent.mkdir(parents=True, exist_ok=True)
        pixels = (COLOURS[stage] + rng.integers(-25, 25, (8, 8, 3))).clip(0, 255).astype("uint8")
        Image.fromarray(pixels).resize(size, Image.Resampling.BICUBIC).save(path, quality=95)
        return path

    return write


@pytest.fixture
def staged(tmp_path, photo):
    """Ten fruits, each photographed in four plainly named stages, with no splits."""
    for stage in COLOURS:
        for fruit in range(10):
            photo(tmp_path / "cherries" / stage / f"fruit{fruit}_{stage}.jpg", stage)
    return tmp_path / "cherries"
