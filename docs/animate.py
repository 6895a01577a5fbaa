"""Records the README's animation from the real page: `python -m docs.animate`."""

import io
import tempfile
from pathlib import Path

from PIL import Image

from benchmarks.browser import chromium, running_app

CROP, DAYS = "strawberry", range(0, 57, 2)
STYLE = """.filmstrip, .viewer .marks { display: none !important } .day { outline: none }
.picture { height: 300px !important; object-fit: cover !important }"""


def screenshots() -> list[Image.Image]:
    with (
        tempfile.TemporaryDirectory() as home,
        running_app(RIPENESS_HOME=home, RIPENESS_DATA="") as address,
        chromium() as browser,
    ):
        page = browser.new_page(viewport={"width": 500, "height": 900})
        page.goto(address)
        page.wait_for_selector(".viewer[data-state=ready]", timeout=120_000)
        page.locator("#ripen-crop input").click()
        page.get_by_role("option", name=CROP).click()
        page.wait_for_function("crop => window.ripenViewer.curve()?.crop === crop", arg=CROP, timeout=120_000)
        page.add_style_tag(content=STYLE)
        frames = []
        for day in DAYS:
            page.locator("input.day").fill(str(day))
            frames.append(Image.open(io.BytesIO(page.locator(".viewer").screenshot())).convert("RGB"))
        return frames


if __name__ == "__main__":
    frames = screenshots()
    sheet = Image.new("RGB", (frames[0].width, frames[0].height * len(frames)))
    for number, frame in enumerate(frames):
        sheet.paste(frame, (0, number * frame.height))
    # One palette for all days, so that the background holds still.
    palette = sheet.quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=2)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    waits = [700, *[130] * (len(frames) - 2), 1200]
    first.save(
        Path(__file__).with_name("slider.gif"), save_all=True, append_images=rest, duration=waits, loop=0
    )
