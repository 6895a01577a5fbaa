"""Training's speed, quality and manners. Run on an idle machine: `python -m benchmarks.train --help`."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil
import typer

import ripeness
from benchmarks import samples
from ripeness.data import order
from ripeness.data.examples import examples
from ripeness.data.layouts import find_photos
from ripeness.data.render import write_practice_set
from ripeness.training import background, catalog
from ripeness.training.run import Run

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
_SCRATCH = tempfile.TemporaryDirectory()
SCRATCH = Path(_SCRATCH.name)


@app.callback()
def apart() -> None:
    os.environ["RIPENESS_HOME"] = str(SCRATCH / "home")


@app.command()
def speed(
    device: str = "auto",
    preset: str = "default",
    steps: int = 60,
    warm: int = 10,
    compile: str = "auto",
    processes: int = 1,
) -> None:
    """Images a second, against a plain float32 loop at its better number of DataLoader workers."""
    data = write_practice_set(SCRATCH / "practice", photos_per_stage=16)
    spec = catalog.plan("ripenessgan", data, preset, minutes=60, device=device, options={"compile": compile})
    run = catalog.create(SCRATCH / "run", spec)

    def rate(label: str, loop: str, *launcher: str) -> float:
        command = [*launcher, "-m", "benchmarks.train_plain", str(run.folder), loop, str(warm), str(steps)]
        found = float(subprocess.check_output([sys.executable, *command]).split()[-1])
        print(f"{label:<20}{found:8.2f} images/s", flush=True)
        return found

    ours = rate("ours", "ours")
    workers = max(1, min(8, (os.cpu_count() or 1) // 2))
    plain = max(rate(f"plain, {count} workers", str(count)) for count in (0, workers))
    print(f"ratio {ours / plain:.2f}")
    if processes > 1:
        torchrun = f"-m torch.distributed.run --master-addr 127.0.0.1 --nproc-per-node {processes}"
        print(f"ratio {rate(f'ours, {processes} processes', 'ours', *torchrun.split()) / plain:.2f}")


@app.command()
def slider(data: Path, minutes: float = 5, keep: Path | None = None, split: str = "test") -> None:
    """Zip DATA/train with plain stage names, train as the page does, and score the slider on DATA/test."""
    with zipfile.ZipFile(file := SCRATCH / f"{data.resolve().name}.zip", "w") as archive:
        for entry in find_photos(data / "train"):
            archive.write(entry.path, f"{order.display_name(str(entry.label))}/{entry.path.name}")
    began = time.monotonic()
    run = catalog.create(keep or SCRATCH / "run", catalog.plan("ripenessgan", file, minutes=minutes))
    background.launch(run)
    peak = _watch(run)
    print(
        f"{time.monotonic() - began:.0f} s from zip to weights, {run.status.step} steps, peak {peak} MB",
        flush=True,
    )
    from ripeness.evaluation.stages import evaluate_stages

    print(json.dumps(evaluate_stages(run.folder, data, split), indent=1))


@app.command()
def beside(repeats: int = 9) -> None:
    """Ripen and Grade on an idle machine, then beside a background run."""
    from pages.ripen.preview import preview
    from ripeness.ripening.ripener import Ripening

    jobs: dict[str, Callable[[], object]] = {
        "Ripen": lambda: preview(Ripening(examples("avocado")[0].path, "avocado")),
        "Grade": lambda: ripeness.grade(examples("apple")[0].path),
    }
    idle = {name: _median_seconds(job, repeats) for name, job in jobs.items()}
    data = write_practice_set(SCRATCH / "practice", photos_per_stage=8)
    run = background.start(catalog.plan("ripenessgan", data, minutes=10))
    try:
        _watch(run, lambda: run.status.state == "training")
        busy = {name: _median_seconds(job, repeats) for name, job in jobs.items()}
    finally:
        run.stop()
        _watch(run, expected="stopped")
    for name in jobs:
        times = f"{1000 * idle[name]:.0f} ms idle, {1000 * busy[name]:.0f} ms beside a run"
        print(f"{name}: {times}, {busy[name] / idle[name]:.2f}x")


@app.command()
def memory(photos: list[int], steps: int = 20) -> None:
    """Peak memory of a default run on each number of photos."""
    for count in photos:
        data = samples.staged(SCRATCH / str(count), samples.berries(SCRATCH), count)
        began = time.monotonic()
        run = background.start(catalog.plan("ripenessgan", data, steps=steps))
        print(f"{count} photos: peak {_watch(run)} MB, {time.monotonic() - began:.0f} s", flush=True)


def _watch(run: Run, until: Callable[[], bool] = lambda: False, expected: str = "finished") -> int:
    """Wait for a run, and return the peak resident memory of its process in MB."""
    peak, children = 0, psutil.Process().children()
    while run.status.active and not until():
        with suppress(psutil.Error):
            peak = max(peak, sum(child.memory_info().rss for child in children) >> 20)
        time.sleep(0.25)
    if not run.status.active and run.status.state != expected:
        raise RuntimeError(run.log_tail())
    return peak


def _median_seconds(job: Callable[[], object], repeats: int) -> float:
    job()
    times = []
    for _ in range(repeats):
        time.sleep(0.2)  # as a user pauses, which lets a run take the cores back
        began = time.perf_counter()
        job()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


if __name__ == "__main__":
    app()
