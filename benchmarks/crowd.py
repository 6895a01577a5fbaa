"""Many strangers at once on loopback: `python -m benchmarks.crowd [--clients 20] [--minutes 5]`."""

import base64
import io
import os
import random
import statistics
import tempfile
import time
import traceback
import zipfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import typer
from PIL import ExifTags, Image, ImageEnhance

from benchmarks.browser import app_process
from benchmarks.visitor import Refused, Visitor
from ripeness.data.examples import examples

SEEN_BY: dict[str, str] = {}


class Stranger(Visitor):
    """Has photos of a name, size and corner colour that nobody else has, and checks each answer for them."""

    def __init__(self, address: str, number: int, folder: Path) -> None:
        super().__init__(address)
        self.name, self.colour = (
            f"visitor{number:02}",
            (250 - number % 5 * 50, 40 + number // 5 % 5 * 50, 200),
        )
        width = (4000 if number % 5 == 4 else 1200) + 16 * number
        self.size = width, width * 3 // 4
        self.avocado, self.apples = (self._photo(folder, crop) for crop in ("avocado", "apple"))
        self.data_set = self._data_set(folder / f"{self.name}.zip")
        self.bad = [folder / f"{self.name}-{kind}.jpg" for kind in ("text", "empty", "cut")]
        for file, content in zip(self.bad, (b"no photo", b"", self.apples.read_bytes()[:5000]), strict=True):
            file.write_bytes(content)

    def _data_set(self, file: Path) -> Path:
        """Two green avocados and a darkened one, with the photo's tags."""
        photo = Image.open(self.avocado)
        with zipfile.ZipFile(file, "w") as archive:
            for number, stage in enumerate(["unripe", "unripe", "ripe"]):
                one = photo.resize((400, 300)).crop((5 * number, 30, 230, 270))
                if stage == "ripe":
                    one = ImageEnhance.Color(one.point(lambda value: value // 2)).enhance(0.25)
                one.save(content := io.BytesIO(), "JPEG", exif=photo.getexif())
                archive.writestr(f"{stage}/{number}.jpg", content.getvalue())
        return file

    def ripen(self) -> None:
        self.upload("Ripen", self.avocado)
        self._check(base64.b64decode(self.shown("Ripen", "ripen-scene")["photo"].split(",")[1]))

    def ripen_and_download(self) -> None:
        self.ripen()
        self.values[self.find("Ripen", "number")] = 42
        name, content = self.download("Ripen", "Download this day (PNG, full size)")
        assert name == f"{self.avocado.stem}_day42.png" and self._check(content).size == self.size

    def compare(self) -> None:
        self.open("Compare")
        self.upload("Compare", self.avocado)
        assert SEEN_BY.setdefault(self.shown("Compare", "compare-scene")["photo"], self.name) == self.name

    def compare_with_a_ddpm_stage(self) -> None:
        self.compare()
        self.fire("Compare", "compare-viewer", "submit", {"method": "ddpm", "stage": random.randrange(5)})
        (answer,) = self.last_answer
        assert answer["key"] == self.shown("Compare", "compare-scene")["key"]
        assert SEEN_BY.setdefault(answer["frames"][0], self.name) == self.name

    def grade(self) -> None:
        self.upload("Grade", self.apples, self.bad[0])
        rows = self.shown("Grade", "grade-table")["data"]
        assert [row[-1] for row in rows] == [self.apples.name] * 3 + [self.bad[0].name]
        self._check(self.http.get(f"/gradio_api/file={self.shown('Grade', 'grade-picture')['path']}").content)

    def grade_and_download(self) -> None:
        self.grade()
        assert self._check(self.download("Grade", "Download annotated photos")[1]).size == self.size
        with zipfile.ZipFile(io.BytesIO(self.download("Grade", "Download COCO data set")[1])) as coco:
            self._check(coco.read(f"images/{self.apples.name}"))

    def balance(self) -> None:
        self.upload("Balance", self.data_set)
        name, content = self.download("Balance", "balance-run", "downloadbutton")
        with zipfile.ZipFile(io.BytesIO(content)) as balanced:
            photos = [balanced.read(each) for each in balanced.namelist() if each.endswith((".jpg", ".png"))]
        assert name.startswith(self.name) and len(photos) == 4
        assert not any(
            Image.open(io.BytesIO(photo)).getexif().get_ifd(ExifTags.IFD.GPSInfo) for photo in photos
        )

    def bad_file(self) -> None:
        tab, file = random.choice(["Ripen", "Compare"]), random.choice(self.bad)
        self.upload(tab, file)
        assert file.name in self.shown(tab, f"{tab.lower()}-scene")["message"]

    def look_around(self) -> None:
        self.reload()
        self.open(random.choice(self.tabs))

    def try_to_train(self) -> None:
        try:
            self.fire("Train", "Make the practice set", "click")
        except Refused as refusal:
            assert "owner" in str(refusal)
        else:
            raise AssertionError("A stranger was let in.")

    def _photo(self, folder: Path, crop: str) -> Path:
        photo, exif = Image.open(examples(crop)[0].path).resize(self.size), Image.Exif()
        photo.paste(self.colour, (0, 0, self.size[0] // 30, self.size[0] // 30))
        exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitude: (51.0, 28.0, 40.0)}
        photo.save(path := folder / f"{self.name}-{crop}.jpg", exif=exif, quality=90)
        return path

    def _check(self, content: bytes) -> Image.Image:
        image = Image.open(io.BytesIO(content))
        assert np.allclose(np.array(image.getpixel((8, 8))), self.colour, atol=12), "Somebody else's photo"
        assert not image.getexif(), "Metadata in a download"
        return image


ACTIONS = {
    Stranger.ripen: 4,
    Stranger.ripen_and_download: 1,
    Stranger.compare: 1,
    Stranger.compare_with_a_ddpm_stage: 0.5,
    Stranger.balance: 1,
    Stranger.grade: 3,
    Stranger.grade_and_download: 1,
    Stranger.bad_file: 3,
    Stranger.look_around: 4,
    Stranger.try_to_train: 1,
}


def visit(stranger: Stranger, until: float, times: dict[str, list[float]]) -> int:
    """Act with a short pause between, and return the number of actions that went wrong."""
    failures = 0
    while time.monotonic() < until:
        (action,), began = random.choices(list(ACTIONS), list(ACTIONS.values())), time.monotonic()
        try:
            action(stranger)
        except Exception:
            failures += 1
            traceback.print_exc()
        times[action.__name__.replace("_", " ")].append(time.monotonic() - began)
        time.sleep(random.uniform(0.5, 1.5))
    return failures


def main(clients: int = typer.Option(20, max=25), minutes: float = 5) -> None:
    times: dict[str, list[float]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(clients) as pool:
        os.environ["RIPENESS_HOME"] = scratch
        with app_process() as (address, process):
            strangers = [Stranger(address, number, Path(scratch)) for number in range(clients)]
            until, memory = time.monotonic() + 60 * minutes, []
            visits = [pool.submit(visit, stranger, until, times) for stranger in strangers]
            while time.monotonic() < until:
                memory.append(process.memory_info().rss / 1e6)
                time.sleep(0.25)
            failures = sum(each.result() for each in visits)
            time.sleep(25)  # for the app's next sweep
            after = process.memory_info().rss / 1e6
    print("| Action | Count | Median | Slowest |\n|---|---|---|---|")
    for name, taken in sorted(times.items()):
        print(f"| {name} | {len(taken)} | {statistics.median(taken):.1f} s | {max(taken):.1f} s |")
    fifths = ", ".join(f"{np.median(part):.0f}" for part in np.array_split(memory, 5))
    print(f"\nMedian MB in each fifth: {fifths}. Peak: {max(memory):.0f}. Afterwards: {after:.0f}.")
    print(f"{sum(map(len, times.values()))} actions, of which {failures} failed or were mixed up.")
    raise typer.Exit(bool(failures))


if __name__ == "__main__":
    typer.run(main)
