"""Time balancing beside only reading and writing JPEGs: `python -m benchmarks.balance [AVOCADO_FOLDER]`."""

import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import psutil
import torch
from PIL import Image

import ripeness
from benchmarks.browser import chromium, owner_link, running_app
from ripeness import paths
from ripeness.balance.synthesis import QUALITY
from ripeness.data.render import write_practice_set
from ripeness.photos import photos_in


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def plain_rate(data: Path, out: Path, count: int = 1000) -> float:
    """Images a second when JPEGs are only decoded and encoded, on as many threads."""
    out.mkdir(exist_ok=True)

    def copy(number: int, photo: Path) -> None:
        Image.open(photo).save(out / f"{number}.jpg", quality=QUALITY)

    photos = list(islice(cycle(photos_in(data)), count))
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        return count / seconds(lambda: list(pool.map(copy, range(count), photos)))


def command(data: Path, crop: str, out: Path, per_class: int) -> tuple[float, int]:
    """Seconds, and the peak memory in MB."""
    flags = {"--data": data, "--crop": crop, "--out": out, "--per-class": per_class}
    words = [str(word) for pair in flags.items() for word in pair]
    began, peak = time.perf_counter(), 0
    process = psutil.Popen([sys.executable, "-m", "ripeness", "augment", *words], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.05)
    if process.returncode:
        raise RuntimeError("The command failed.")
    return time.perf_counter() - began, peak >> 20


def page(data: Path, crop: str, per_class: int) -> float:
    """From the click to the download button, in an app that has already balanced once."""
    with running_app() as address, chromium() as browser:
        tab = browser.new_page()
        tab.set_default_timeout(120_000)
        tab.goto(owner_link(address))
        tab.get_by_role("tab", name="Balance").click()
        tab.click("#balance-crop input")
        tab.get_by_role("option", name=crop, exact=True).click()
        tab.locator("#balance-data input").fill(str(data))
        tab.keyboard.press("Enter")
        tab.locator("#balance-report h3").wait_for()

        def balance(count: int, shown: str) -> None:
            tab.locator("#balance-per-class input").fill(str(count))
            tab.click("#balance-run")
            tab.locator("#balance-report h3", has_text=re.compile(shown)).wait_for()

        balance(1, ": 0 synthetic")
        return seconds(lambda: balance(per_class, ": [1-9]"))


def rendered(folder: Path) -> Path:
    """Stands in for the avocados, at their size."""
    write_practice_set(folder, 100)
    for photo in photos_in(folder):
        Image.open(photo).resize((192, 192)).save(photo, quality=92)
    for photo in photos_in(folder / "train")[80::2]:
        photo.unlink()
    return folder


def main() -> None:
    real = paths.real_data()
    given = Path(sys.argv[1]).absolute() if sys.argv[1:] else real and real / "avocado"
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        data, crop = (given, "avocado") if given else (rendered(scratch / "berries"), "coffee")
        out, peer = scratch / "out", plain_rate(data, scratch / "plain")
        counts = np.array([c.before for c in ripeness.augment(data, crop, out, per_class=1).classes.values()])
        largest = int(counts.max())

        def report(what: str, per_class: int, took: float, peak: object = "") -> None:
            made = (per_class - counts).clip(0).sum()
            cells = what, f"{made:,}", f"{took:.1f}", f"{made / took:.0f}", f"{peer:.0f}", peak
            print("|", " | ".join(map(str, cells)), "|", flush=True)
            shutil.rmtree(out, ignore_errors=True)

        print(f"{data.name}: {len(photos_in(data)):,} photos, {torch.get_num_threads()} threads.\n")
        print(
            "| Way | Images made | Seconds | A second | Only reading and writing | Peak MB |\n|" + "---|" * 6
        )
        shutil.rmtree(out)
        report("API", largest, seconds(lambda: ripeness.augment(data, crop, out)))
        for per_class in (largest, largest + 600):
            report("Command", per_class, *command(data, crop, out, per_class))
        report("Page, to the zip", largest, page(data, crop, largest))


if __name__ == "__main__":
    main()
