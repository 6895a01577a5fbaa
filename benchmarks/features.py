"""Each feature on one input, timed through the Python API, the command and the page."""

import itertools
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from playwright.sync_api import Page

import ripeness
from benchmarks import samples
from benchmarks.start import python_seconds
from pages.compare import side_by_side
from pages.ripen.preview import preview
from ripeness import checkpoints
from ripeness.data.examples import examples
from ripeness.data.report import describe
from ripeness.ripening.export import save_frames, save_timelapse
from ripeness.ripening.methods.registry import METHODS, weights_for

Times = tuple[float | None, float | None, float | None]  # None where a feature has no such way in
STEPS = 5
command = partial(python_seconds, "-m", "ripeness")


def seconds(work: Callable[..., object], *arguments: Any, **options: Any) -> float:
    began = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - began


def _every_method(photo: Path) -> None:
    crop = checkpoints.find("avocado")
    fruit = ripeness.Ripening(photo, crop).close_up(side_by_side.SIDE)
    side_by_side.scene(fruit, {method: weights_for(crop, method) for method in METHODS}, None)


class Features:
    def __init__(self, page: Page, scratch: Path) -> None:
        self.page, self.scratch = page, scratch
        self.outs = (scratch / f"out-{number}" for number in itertools.count())

    def warm_up(self, names: list[str]) -> None:
        """Load the networks on both sides. What that costs shows in the command's time."""
        preview(ripeness.Ripening(examples("avocado")[0].path))
        self._wait(".js-plotly-plot")
        if "compare" in names:
            _every_method(examples("avocado")[0].path)
        if {"grade", "lot", "generate"} & set(names):
            ripeness.grade(examples("apple")[0].path)

    def slider(self, megapixels: float) -> Times:
        photo = samples.photo(self.scratch, "avocado", megapixels)
        return seconds(lambda: preview(ripeness.Ripening(photo))), None, self._view("Ripen", ".viewer", photo)

    def age(self, megapixels: float) -> Times:
        photo = samples.photo(self.scratch, "avocado", megapixels)
        return seconds(ripeness.age, photo), command("age", photo), None

    def frame(self, megapixels: float) -> Times:
        photo, out = samples.photo(self.scratch, "avocado", megapixels), next(self.outs)
        return (
            seconds(lambda: list(save_frames(ripeness.Ripening(photo), [42], out, "api"))),
            command("ripen", photo, "--day", 42, "--out", out),
            self._download(photo, "Download this day"),
        )

    def timelapse(self, megapixels: float) -> Times:
        """The command always writes a full-size frame too."""
        photo, out = samples.photo(self.scratch, "avocado", megapixels), next(self.outs)
        api = seconds(lambda: save_timelapse(ripeness.Ripening(photo), out, "api"))
        both = command("ripen", photo, "--day", 42, "--timelapse", "--out", out)
        return api, both, self._download(photo, "Download time-lapse")

    def compare(self, megapixels: float) -> Times:
        photo = samples.photo(self.scratch, "avocado", megapixels)
        times = seconds(_every_method, photo), None, self._view("Compare", ".rivals", photo)
        self._wait(".rivals[data-pending='0']")  # or the DDPM would run beside the next timing
        return times

    def grade(self, megapixels: float) -> Times:
        photo = samples.photo(self.scratch, "apple", megapixels)
        return seconds(ripeness.grade, photo), command("grade", photo), self._grade([photo])

    def lot(self, count: int) -> Times:
        lot = samples.lot(self.scratch, count)
        api = seconds(lambda: list(ripeness.grade_all(lot)))
        return api, command("grade", lot), self._grade(sorted(lot.iterdir()))

    def generate(self, count: int) -> Times:
        data = self.scratch / "apples"
        if not data.exists():
            (data / "ripe").mkdir(parents=True)
            photo = ripeness.open_photo(samples.photo(self.scratch, "apple", 0.3))
            sound = [apple for apple in ripeness.grade(photo).apples if apple.grade == "ripe"]
            for number in range(8):
                photo.crop(sound[number % len(sound)].box).rotate(5 * number).save(
                    data / "ripe" / f"{number}.jpg"
                )
        api = seconds(ripeness.generate_apples, data, next(self.outs), "grader", count)
        return (
            api,
            command("generate-apples", "grader", "--data", data, "--out", next(self.outs), "--count", count),
            None,
        )

    def check(self, count: int) -> Times:
        first, second, third = self._sets("check", samples.berries(self.scratch), count)
        return seconds(describe, first, "stages"), command("data", "check", second), self._choose_set(third)

    def balance(self, count: int) -> Times:
        first, second, third = self._sets("balance", samples.avocados(), count)
        self._open("Balance")

        def on_the_page() -> None:
            self._type("#balance-data input", third)
            self._wait(f"#balance-report h3:text-is('{third.name}')")
            self.page.click("#balance-run")
            self._wait("button:text('Download the balanced set')")

        return (
            seconds(ripeness.augment, first, "avocado", next(self.outs)),
            command("augment", "--data", second, "--crop", "avocado", "--out", next(self.outs)),
            seconds(on_the_page),
        )

    def train(self, count: int) -> Times:
        first, second, third = self._sets("train", samples.berries(self.scratch), count)
        self._choose_set(third)
        self.page.get_by_label("Counted in").fill("steps")
        self.page.keyboard.press("Enter")
        self.page.get_by_label("Budget").fill(str(STEPS))

        def on_the_page() -> None:
            self.page.get_by_role("button", name="Start training").click()
            self._wait(f"[data-run^='{third.name}-'] .state.finished")

        return (
            seconds(ripeness.train, "ripenessgan", first, next(self.outs), steps=STEPS),
            command("train", "ripenessgan", "--data", second, "--out", next(self.outs), "--steps", STEPS),
            seconds(on_the_page),
        )

    def _sets(self, name: str, sources: samples.Sources, count: int) -> list[Path]:
        """One for each way in, as the first look at a set is cached."""
        return [samples.staged(self.scratch / f"{name}{way}-{count}", sources, count) for way in "abc"]

    def _open(self, tab: str, ready: str = "body") -> None:
        self.page.get_by_role("tab", name=tab).click()
        self._wait(ready)
        self.page.wait_for_timeout(300)

    def _wait(self, selector: str) -> None:
        found = self.page.locator(selector).locator("visible=true")
        deadline = time.monotonic() + 300
        while not found.count():  # Playwright's own waits poll as slowly as twice a second
            if time.monotonic() > deadline:
                raise TimeoutError(selector)
            time.sleep(0.02)

    def _type(self, field: str, text: object) -> None:
        self.page.fill(field, str(text))
        self.page.press(field, "Enter")

    def _upload(self, photos: list[Path], result: str) -> float:
        field = self.page.locator(".photo-input:visible input[type=file]")
        field.evaluate("field => field.value = ''")  # or the same file is no change
        return seconds(lambda: (field.set_input_files(photos), self._wait(result)))  # type: ignore[func-returns-value]

    def _view(self, tab: str, viewer: str, photo: Path) -> float:
        self._open(tab, f"{viewer}[data-state=ready]:not([data-pending]:not([data-pending='0']))")
        before = self.page.get_attribute(viewer, "data-shown")
        return self._upload([photo], f"{viewer}[data-state=ready]:not([data-shown='{before}'])")

    def _download(self, photo: Path, button: str) -> float:
        self._view("Ripen", ".viewer", photo)
        began = time.perf_counter()
        with self.page.expect_download() as download:
            self.page.get_by_role("button", name=button).click()
        download.value.path()
        return time.perf_counter() - began

    def _grade(self, photos: list[Path]) -> float:
        self._open("Grade", "#grade-picture img")
        return self._upload(photos, f"#grade-headline b:text-is('{photos[0].name}')")

    def _choose_set(self, folder: Path) -> float:
        self._open("Train", "#train-data input")
        self._type("#train-data input", self.scratch / "nothing")
        self._wait("#train-sheet .notice:text('no folder')")
        return seconds(lambda: (self._type("#train-data input", folder), self._wait(".class-row")))  # type: ignore[func-returns-value]
