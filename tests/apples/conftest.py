import numpy as np
import pytest
from PIL import Image, ImageDraw


@pytest.fixture(scope="session")
def discs(tmp_path_factory):
    """A tiny set in YOLO form and as class folders: red discs, half of them with a dark spot."""
    root, rng = tmp_path_factory.mktemp("discs"), np.random.default_rng(0)
    for number in range(20):
        split, spotted = "val" if number < 4 else "train", number % 2
        x, y, radius = *rng.uniform(38, 58, 2), rng.uniform(22, 32)
        photo = Image.fromarray(rng.integers(150, 256, (6, 6, 3), np.uint8)).resize((96, 96))
        ImageDraw.Draw(photo).circle((x, y), radius, (190, 30, 30))
        rows = [f"{spotted} {x / 96} {y / 96} {radius / 48} {radius / 48}"]
        if spotted:
            ImageDraw.Draw(photo).circle((x + 5, y), 10, (40, 20, 10))
            rows.append(f"2 {(x + 5) / 96} {y / 96} {20 / 96} {20 / 96}")
        for folder in (root / "boxes" / split, root / "classes" / split / ("Fresh", "Rotten")[spotted]):
            folder.mkdir(parents=True, exist_ok=True)
            photo.save(folder / f"{number}.png")
        (root / "boxes" / split / f"{number}.txt").write_text("\n".join(rows))
    (root / "boxes" / "classes.txt").write_text("apple\ndamaged_apple\nspot\n")
    return root
