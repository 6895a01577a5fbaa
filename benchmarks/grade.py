"""Grading speed and memory: `python -m benchmarks.grade [--yolo yolo11n.onnx]`. Run it on an idle machine."""

import io
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import psutil
import timm
import torch
import typer
from PIL import Image, ImageOps
from playwright.sync_api import expect, sync_playwright

import ripeness
from benchmarks.browser import CHROMIUM, FAKE_WEBCAM, chromium, running_app
from ripeness.apples.runtime import Model
from ripeness.data.examples import EXAMPLES
from ripeness.nn.runtime import open_session
from ripeness.photos import open_photo
from ripeness.studies.apples.speed import race

SIZES = {"640 x 480": (640, 480), "12 MP": (4000, 3000)}
APPLES = {
    "sound": (0, 150, 600, 750),
    "damaged": (600, 150, 1200, 750),
}  # only the second needs a second look


def grader_against_resnet() -> dict[str, float]:
    file, resnet_input = io.BytesIO(), torch.rand(1, 3, 224, 224)
    with warnings.catch_warnings(action="ignore"):
        network = timm.create_model("resnet50").eval()
        torch.onnx.export(network, (resnet_input,), file, input_names=["x"], dynamo=False)  # type: ignore[arg-type]
    resnet, grader = open_session(file.getvalue()), Model("apple-grader", "grader")
    crop = np.zeros((1, grader.shape.size, grader.shape.size, 3), np.uint8)
    ms = race(8, grader=lambda: grader(crop), resnet50=lambda: resnet.run(None, {"x": resnet_input.numpy()}))
    return ms | {"ratio": round(ms["resnet50"] / ms["grader"], 1)}


def pipeline_against_yolo(photo: Path, yolo: Path | None) -> dict[str, float]:
    """From the file to the verdict. YOLO is spared its non-maximum suppression."""
    if len(ripeness.grade(photo).apples) != 1:
        raise RuntimeError("The timed photo must give one apple.")
    if yolo is None:
        return race(6, pipeline=lambda: ripeness.grade(photo))
    session = open_session(yolo.read_bytes())

    def prepared() -> dict[str, np.ndarray]:
        pixels = np.asarray(ImageOps.pad(open_photo(photo, 640), (640, 640)))
        return {"images": np.ascontiguousarray(pixels.transpose(2, 0, 1)[None], np.float32) / 255}

    ready = prepared()
    ms = race(
        6,
        pipeline=lambda: ripeness.grade(photo),
        yolo=lambda: session.run(None, prepared()),
        yolo_network_only=lambda: session.run(None, ready),
    )
    return ms | {"ratio": round(ms["yolo"] / ms["pipeline"], 2)}


def command(photo: Path, count: int) -> dict[str, object]:
    """`ripeness grade` on that many copies: its seconds, and its peak memory in each quarter of the run."""
    folder = photo.with_name(f"copies-{count}")
    folder.mkdir()
    for number in range(count):
        (folder / f"{number}.jpg").hardlink_to(photo)
    start, used = time.perf_counter(), []
    process = psutil.Popen(
        [sys.executable, "-m", "ripeness", "grade", folder, "--json"], stdout=subprocess.DEVNULL
    )
    while process.poll() is None:
        used.append(process.memory_info().rss / 2**20)
        time.sleep(0.02)
    if process.returncode:
        raise RuntimeError("The command failed.")
    peaks = [round(part.max()) for part in np.array_split(np.array(used), 4)]
    return {"seconds": round(time.perf_counter() - start, 2), "peak_MiB_by_quarter": peaks}


def page(photos: dict[str, Path]) -> dict[str, int]:
    """Milliseconds from choosing a file to its row in the table."""
    times = {}
    with running_app() as address, chromium() as browser:
        tab = browser.new_page()
        tab.goto(address)
        tab.get_by_role("tab", name="Grade").click()
        expect(tab.locator("#grade-headline")).to_contain_text("synthetic", timeout=60_000)
        for name, photo in photos.items():
            taken = []
            for number in range(5):
                copy = photo.with_stem(f"{photo.stem}-{number}")
                copy.hardlink_to(photo)
                start = time.perf_counter()
                tab.locator("#grade-tab input[type=file]").set_input_files(copy)
                tab.wait_for_function(
                    "name => document.querySelector('#grade-table').innerText.includes(name)", arg=copy.name
                )
                taken.append(time.perf_counter() - start)
            times[name] = round(1000 * statistics.median(taken))
    return times


def live(photo: Path) -> int:
    """Frames a second whose boxes are drawn, with Chromium's fake camera showing the photo."""
    shutil.copy(photo, film := photo.with_suffix(".mjpeg"))
    flags = ["--disable-gpu", *FAKE_WEBCAM, f"--use-file-for-fake-video-capture={film}"]
    with running_app() as address, sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=CHROMIUM, args=flags).new_page()
        tab.goto(address)
        tab.get_by_role("tab", name="Grade").click()
        tab.get_by_role("button", name="Live camera").click()
        expect(tab.locator(".live-counts")).to_contain_text("defective", timeout=60_000)
        tab.wait_for_timeout(2000)
        answers: list[str] = []
        tab.on("response", lambda response: answers.append(response.url))
        tab.wait_for_timeout(5000)
    return round(sum("component_server" in url for url in answers) / 5)


def camera_photo(box: tuple[int, int, int, int], size: tuple[int, int], file: Path) -> Path:
    """A part of an example, with the grain that a camera adds."""
    part = open_photo(EXAMPLES / "apple" / "synthetic-spots.jpg").crop(box)
    pixels = np.asarray(ImageOps.pad(part, size, color="#c8c4bc"))
    grain = np.random.default_rng(0).integers(-4, 5, (*pixels.shape[:2], 1), np.int16)
    Image.fromarray((pixels + grain).clip(0, 255).astype(np.uint8)).save(file, quality=92)
    return file


def main(
    yolo: Path | None = typer.Option(None, help="YOLO11n at 640 px as ONNX. Untrained weights do."),  # noqa: B008
    photos: int = typer.Option(200, help="12 MP photos for the memory run."),
) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        print("grader, ms", json.dumps(grader_against_resnet()), flush=True)
        for kind, box in APPLES.items():
            files = {name: camera_photo(box, s, Path(temporary, f"{s[0]}.jpg")) for name, s in SIZES.items()}
            for name, file in files.items():
                print(
                    f"one {kind} apple, {name}, ms", json.dumps(pipeline_against_yolo(file, yolo)), flush=True
                )
        for count in (1, photos):
            print(f"command, {count} of 12 MP", json.dumps(command(files["12 MP"], count)), flush=True)
        print("page, ms", json.dumps(page(files)))
        print("live, frames a second", live(files["640 x 480"]))


if __name__ == "__main__":
    typer.run(main)
