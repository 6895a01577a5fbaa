import os
import shutil
import time
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from PIL import Image, ImageDraw

from ripeness.data.examples import EXAMPLES
from ripeness.data.render import PRACTICE_STAGES, write_practice_set
from ripeness.training import catalog
from ripeness.training.registry import TASKS, Entry

TOY = Path(__file__).parent / "training/toy"
COLOURS = {"green": (60, 160, 50), "turning": (210, 170, 40), "red": (190, 30, 30), "overripe": (70, 20, 25)}
settings.register_profile("quick", max_examples=25, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")
os.environ.setdefault(
    "RIPENESS_CACHE", str(Path(__file__).parents[1] / ".onnx_cache")
)  # an export takes seconds


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test gets its own user data folder."""
    monkeypatch.setenv("RIPENESS_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("RIPENESS_DATA"):
        pytest.skip("RIPENESS_DATA is not set")
    return Path(os.environ["RIPENESS_DATA"])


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


@pytest.fixture(scope="session")
def three_apples():
    """A rendered photo: a red apple, a green one, and in front of them one with a patch of rot."""
    return EXAMPLES / "apple" / "synthetic-rot.jpg"


@pytest.fixture(scope="session")
def rendered(tmp_path_factory):
    """Berries that the coffee weights accept: 12, 6, 4 and 3 to train on, 2 a stage in val and 2 in test."""
    folder = write_practice_set(tmp_path_factory.mktemp("rendered") / "berries", 17)
    for stage, count in zip(PRACTICE_STAGES, (12, 6, 4, 3), strict=True):
        for photo in sorted((folder / "train" / stage).iterdir())[count:]:
            photo.unlink()
        (folder / "test" / stage).mkdir(parents=True)
        for photo in sorted((folder / "val" / stage).iterdir())[2:]:
            photo.rename(folder / "test" / stage / photo.name)
    return folder


@pytest.fixture(scope="session")
def discs(tmp_path_factory):
    """A tiny set in YOLO form and as class folders: red discs, half of them with a dark spot."""
    root, rng = tmp_path_factory.mktemp("discs"), np.random.default_rng(0)
    for number in range(20):
        split, spotted = "val" if number < 4 else "train", number % 2
        x, y, radius = *rng.uniform(38, 58, 2), rng.uniform(22, 32)
        photo = Image.fromarray(rng.integers(150, 256, (6, 6, 3), np.uint8)).resize((96, 96))
        ImageDraw.Draw(photo).circle((x, y), radius, (190, 30, 30))
        rows = [f"{spotted} {x / 96} {y / 96} {radius / 48} {radius / 48}"]
        if spotted:
            ImageDraw.Draw(photo).circle((x + 5, y), 10, (40, 20, 10))
            rows.append(f"2 {(x + 5) / 96} {y / 96} {20 / 96} {20 / 96}")
        for folder in (root / "boxes" / split, root / "classes" / split / ("Fresh", "Rotten")[spotted]):
            folder.mkdir(parents=True, exist_ok=True)
            photo.save(folder / f"{number}.png")
        (root / "boxes" / split / f"{number}.txt").write_text("\n".join(rows))
    (root / "boxes" / "classes.txt").write_text("apple\ndamaged_apple\nspot\n")
    return root


@pytest.fixture
def data(rendered, tmp_path):
    return shutil.copytree(rendered, tmp_path / "berries")
