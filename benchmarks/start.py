"""How soon the app and the command answer, and what the idle app holds: `python -m benchmarks.start`."""

import statistics
import subprocess
import sys
import tempfile
import time

from playwright.sync_api import Browser

from benchmarks.browser import app_process, chromium
from ripeness.data.examples import examples

PEER = "`import gradio`"


def python_seconds(*arguments: object) -> float:
    began = time.perf_counter()
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)
    return time.perf_counter() - began


def one_start(browser: Browser) -> tuple[dict[str, float], float]:
    """Seconds to each moment of a start, and the MB that the app then holds."""
    times = {
        PEER: python_seconds("-c", "import gradio"),
        "`import torch, timm`": python_seconds("-c", "import torch, timm"),
        "`ripeness --help`": python_seconds("-m", "ripeness", "--help"),
    }
    photo = examples("avocado")[0].path
    times["`ripeness age`, one photo"] = python_seconds("-m", "ripeness", "age", photo)
    with tempfile.TemporaryDirectory() as out:
        ripen = "-m", "ripeness", "ripen", photo, "--day", 42, "--out", out
        times["`ripeness ripen`, one photo"] = python_seconds(*ripen)
    with browser.new_page() as page:
        began = time.perf_counter()
        with app_process() as (address, process):
            times["`ripeness app` listens"] = time.perf_counter() - began
            page.goto(address, wait_until="commit")
            for moment, selector in (
                ("The page is drawn and takes a photo", ".photo-input .input-note"),
                ("The example is on the slider", ".viewer[data-state=ready]"),
            ):
                page.wait_for_function("name => document.querySelector(name)", arg=selector)
                times[moment] = time.perf_counter() - began
            return times, process.memory_info().rss / 1e6


def report(browser: Browser, repeats: int = 3) -> None:
    starts, memory = zip(*(one_start(browser) for _ in range(repeats)), strict=True)
    medians = {moment: statistics.median(each[moment] for each in starts) for moment in starts[0]}
    print("| Start | Time | Ratio |\n|---|---|---|")
    for moment, seconds in medians.items():
        print(f"| {moment} | {seconds:.2f} s | {seconds / medians[PEER]:.2f} |")
    print(f"| Resident memory, once idle | {max(memory):.0f} MB | |\n", flush=True)


if __name__ == "__main__":
    with chromium() as browser:
        report(browser)
