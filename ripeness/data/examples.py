"""Example photos: rendered ones that ship, real ones to download, and test photos where there are any."""

import csv
from dataclasses import dataclass
from pathlib import Path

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
            test = [
                photo for grade in sorted(data.glob("apples/outside/*/")) for photo in photos_in(grade)[:1]
            ]
        else:
            least_ripe = [
                photo for stage in sorted((data / crop / "test").glob("*/"))[:1] for photo in photos_in(stage)
            ]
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
