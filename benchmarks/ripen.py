"""Ripening beside its peers: `python -m benchmarks.ripen`, on an idle machine."""

import statistics
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from playwright.sync_api import Page

import ripeness
from benchmarks.browser import chromium, running_app
from pages.ripen.preview import preview
from ripeness.data.studio import Skin, Studio
from ripeness.ripening.export import save_frames
from ripeness.ripening.looks import Looks
from ripeness.ripening.methods.ripenessgan.options import PRESETS
from ripeness.ripening.methods.ripenessgan.paper import PaperGenerator
from ripeness.ripening.networks import load_networks
from ripeness.ripening.turning import NOISE

# Moves a slider through 30 days, and times each move until `drawn` says that the new picture is there.
STEPS = """async ([slider, drawn]) => {
    const input = document.querySelector(slider), wait = eval(drawn), times = [];
    for (let day = 1; day <= 30; day++) {
        await new Promise((go) => setTimeout(go, 100));
        const began = performance.now();
        input.value = day;
        input.dispatchEvent(new Event("input", { bubbles: true }));
        await wait(day);
        times.push(performance.now() - began);
    }
    return times;
}"""
# Reading a pixel back makes the browser finish drawing.
OURS_DRAWN = "() => document.querySelector('.picture').getContext('2d').getImageData(0, 0, 1, 1)"
PLAIN_DRAWN = """async (day) => {
    const image = () => document.querySelector("#frame img");
    while (!image()?.src.endsWith(`/${day}.jpg`)) await new Promise((go) => setTimeout(go, 1));
    await image().decode();
}"""
WATCH_UPLOAD = """() => {
    document.querySelector(".photo-input input").value = ""; // or the same file is no change
    window.took = new Promise((done) => document.addEventListener("change", () => {
        const began = performance.now(), watch = new MutationObserver(() => done(performance.now() - began));
        watch.observe(document.querySelector(".viewer"), { attributeFilter: ["data-shown"] });
    }, { capture: true, once: true }));
}"""


def timed(work: Callable[[], object], repeats: int = 5) -> float:
    """The median in milliseconds, after one call to warm up."""
    times = []
    for _ in range(repeats + 1):
        began = time.perf_counter()
        work()
        times.append(1000 * (time.perf_counter() - began))
    return statistics.median(times[1:])


def report(name: str, ours: float, peer: str, theirs: float) -> None:
    print(f"| {name} | {ours:.1f} ms | {peer} | {theirs:.1f} ms | {ours / theirs:.3f} |", flush=True)


def make_photo(path: Path, size: tuple[int, int], across: int) -> Path:
    """Rendered avocados, one or a grid of them, with a camera's grain."""
    studio = Studio(800, 600, across)
    studio.wood((170, 140, 105))
    skin = Skin((88, 126, 44), (110, 136, 48), length=1.35, taper=0.3, pebbles=1, gloss=0.15)
    for x, y in np.ndindex(across, across):
        at = (x + 0.5) / across, 0.75 * (y + 0.5) / across
        studio.fruit(at, (0.19 if across == 1 else 0.29) / across, studio.rng.normal(0, 0.4), skin)
    pixels = np.asarray(studio.picture().resize(size)) + studio.rng.integers(
        -4, 5, (*size[::-1], 1), np.int16
    )
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(path, quality=92)
    return path


@torch.inference_mode()
def time_generators() -> float:
    fruit, days = torch.rand(1, 192, 192, 4).permute(0, 3, 1, 2), torch.arange(57.0)[None]
    paper = PaperGenerator(5, PRESETS["paper"].widths).eval().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    networks, pixels = load_networks("avocado"), fruit.contiguous().numpy()
    noise = np.zeros((1, NOISE, 96, 96), np.float32)

    def ours(wanted: Sequence[float]) -> None:
        """As far as a frame of 192 px, like the peer."""
        looks = Looks(networks.plan(pixels, np.zeros(1, np.float32), noise), np.s_[:, :], 0, np.ones(3))
        for day in wanted:
            looks.on(day).moved(colours, 192, slice(0, 192))

    colours = 255 * fruit[0, :3].movedim(0, 2).numpy()
    theirs = timed(lambda: paper(fruit, days[:, 0], days[:, 42:43]), 20)
    report("Generator, one frame", timed(lambda: ours([42]), 100), "`paper` preset", theirs)
    report("Generator, each of 57 frames", timed(lambda: ours(range(57))) / 57, "`paper` preset", theirs)
    return theirs


def time_api(name: str, photo: Path, out: Path, paper: float) -> None:
    report(
        f"API: {name} to 57 days",
        timed(lambda: preview(ripeness.Ripening(photo))),
        "one `paper` pass",
        paper,
    )
    ours = timed(lambda: list(save_frames(ripeness.Ripening(photo), [42], out, "a")), 3)
    theirs = timed(lambda: Image.open(photo).save(out / "b.png", compress_level=1), 3)
    report(f"API: {name}, one PNG frame", ours, "Pillow, open and save PNG", theirs)


def time_upload(page: Page, photo: Path) -> float:
    """From the chosen file to the last frame decoded, by the browser's own clock."""
    times = []
    for _ in range(4):
        page.wait_for_timeout(800)
        page.evaluate(WATCH_UPLOAD)
        page.locator(".photo-input input[type=file]").first.set_input_files(photo)
        times.append(page.evaluate("window.took"))
    return statistics.median(times[1:])


def time_pages(photos: dict[str, Path], paper: float) -> None:
    with chromium() as browser:
        with running_app("-m", "benchmarks.plain_slider") as address, browser.new_page() as page:
            page.goto(address)
            page.wait_for_selector("#frame img")
            plain = statistics.median(page.evaluate(STEPS, ["input[type=range]", PLAIN_DRAWN]))
        with running_app() as address, browser.new_page() as page:
            page.goto(address)
            page.wait_for_selector(".js-plotly-plot")
            times = page.evaluate(STEPS, ["input.day", OURS_DRAWN])
            report("Page: slider step", statistics.median(times), "plain Gradio slider", plain)
            report("Page: slowest slider step", max(times), "one 60 Hz frame", 1000 / 60)
            for name, photo in photos.items():
                report(
                    f"Page: {name}, upload to 57 days",
                    time_upload(page, photo),
                    "one `paper` pass",
                    paper,
                )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch)
        photos = {
            "0.3 MP": make_photo(out / "small.jpg", (640, 480), 1),
            "12 MP": make_photo(out / "large.jpg", (4000, 3000), 1),
            "12 MP with 36 fruits": make_photo(out / "crate.jpg", (4000, 3000), 6),
        }
        print("| What | Time | Peer | Peer's time | Ratio |\n|---|---|---|---|---|")
        paper = time_generators()
        for name, photo in photos.items():
            time_api(name, photo, out, paper)
        time_pages(photos, paper)
