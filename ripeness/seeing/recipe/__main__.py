"""`python -m ripeness.seeing.recipe`: `outline` writes the matte's set, and `kinds` fits the prototypes."""

import tempfile
from pathlib import Path

import numpy as np
import typer
from PIL import Image
from tqdm import tqdm

from ripeness.files import check_empty, new_folder
from ripeness.photos import open_photo
from ripeness.seeing.labelled import SIDE, UNKNOWN, read_labelled
from ripeness.seeing.naming import NO_PRODUCE
from ripeness.seeing.options import MatteOptions
from ripeness.seeing.recipe.kinds import write_kinds
from ripeness.seeing.recipe.outline import Outliner
from ripeness.seeing.recipe.produce import produce_maps
from ripeness.seeing.recipe.sources import sources
from ripeness.seeing.scene_set import SceneSet

app = typer.Typer(add_completion=False)


@app.command()
def outline(data: Path, out: Path, share: float = 1) -> None:
    """Outline this share of the photos, as the set that `ripeness train matte` takes."""
    chosen, outliner = list(sources(data, share)), Outliner()
    with new_folder(out) as folder:
        for source, produce in zip(tqdm(chosen, "Outlining"), produce_maps(chosen), strict=True):
            photo = np.asarray(open_photo(source.path, SIDE))
            mask = np.zeros(photo.shape[:2], np.uint8)
            if source.kind != NO_PRODUCE:
                mask = outliner(source, photo, produce).astype(np.uint8)
                if not ((mask > 0) & (mask < UNKNOWN)).any() and (
                    source.alone or mask.mean() > 0.3 * UNKNOWN
                ):
                    continue
            for part, pixels, suffix in (("photos", photo, "jpg"), ("masks", mask, "png")):
                (folder / part / source.kind).mkdir(parents=True, exist_ok=True)
                Image.fromarray(pixels).save(
                    folder / part / source.kind / f"{source.path.stem}.{suffix}", quality=95
                )


@app.command()
def kinds(data: Path, outlined: Path, out: Path, share: float = 1, leave_out: str = "") -> None:
    """Write the `kinds` checkpoint, from this share of the scenes and photos, and without one kind."""
    check_empty(out)
    train, _ = read_labelled(outlined, leave_out.split())
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        scenes = SceneSet(train, round(share * MatteOptions().scenes), Path(scratch, "scenes"))
        write_kinds(scenes, data, out, max(2, round(50 * share)), leave_out)


if __name__ == "__main__":
    app()
