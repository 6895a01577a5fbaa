"""Example photos: rendered ones that ship, real ones to download, and test photos where there are any."""

import csv
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from ripeness import paths
from ripeness.data.download import Progress, download
from ripeness.photos import photos_in

EXAMPLES = Path(__file__).parent.parent / "examples"
DOWNLOADS = EXAMPLES / "downloads.csv"


@dataclass(frozen=True)
class Example:
    """A photo for a tab's gallery."""

    path: Path
    label: str


def examples(crop: str) -> list[Example]:
    if crop != Path(crop).name:
        return []
    found = [Example(path, "Synthetic") for path in photos_in(EXAMPLES / crop)]
    found += [Example(path, "Real photo") for path in photos_in(paths.home() / "examples" / crop)]
    if data := paths.real_data():
        if crop == "apple":
            grades = sorted(data.glob("apples/outside/*/"))
            test = [photo for grade in grades for photo in photos_in(grade)[:1]]
        else:
            stages = sorted((data / crop / "test").glob("*/"))
            least_ripe = photos_in(stages[0]) if stages else []
            test = least_ripe[1 :: len(least_ripe) // 3 + 1]
        found += [Example(path, "Test photo") for path in test]
        found += [Example(path, "Phone photo") for path in photos_in(data / "phone" / crop)[1::6]]
    return found


def get_examples(progress: Progress | None = None, listing: Path = DOWNLOADS) -> Path:
    """Download the listed photos that are still missing, checking each hash. Returns their folder."""
    folder = paths.home() / "examples"
    rows = list(csv.DictReader(listing.read_text(encoding="utf-8").splitlines()))
    for done, row in enumerate(rows, 1):
        if not (target := folder / row["crop"] / row["file"]).exists():
            download(row["url"], target, row["sha256"])
        if progress:
            progress(done, len(rows))
    return folder


def save_rendered(picture: Image.Image, crop: str, name: str) -> None:
    (EXAMPLES / crop).mkdir(exist_ok=True)
    small = picture.resize((1200, 900), Image.Resampling.LANCZOS)
    small.save(EXAMPLES / crop / f"synthetic-{name}.jpg", quality=90)
