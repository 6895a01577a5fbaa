"""Is the right fruit found, outlined and named, with no crop given? The manual defines each score."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image
from tqdm import tqdm

from ripeness import paths
from ripeness.apples.inspector import Inspector
from ripeness.data.staged import Item
from ripeness.errors import InputError
from ripeness.evaluation.ripening_scenes import pasted_scores, plain_scores
from ripeness.evaluation.scores import Scores, mean, rounded
from ripeness.photos import photos_in
from ripeness.ripening.crops import NoFruitError, Sight, crop_folders
from ripeness.ripening.methods.registry import crop_of


def evaluate_seeing(data: Path) -> Scores:
    shipped = [folder for folder in crop_folders().values() if folder.parent == paths.CHECKPOINTS]
    crops, inspector = {crop_of(folder).crop for folder in shipped}, Inspector()
    results: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for group, kind, photo in tqdm(list(_photos(data)), "Naming", leave=False, disable=None):
        try:
            named = crop_of(Sight(photo).crop(shipped)).crop
        except NoFruitError:
            named = None
        if kind in crops:
            results["named_rightly"][group].append(named == kind)
        else:
            results["others_refused"][group].append(named is None)
        if kind != "apple":
            results["given_an_apple"][group].append(bool(inspector.inspect(photo).sightings))
    if not results:
        raise InputError(f"{data} has none of produce/outside, banana-outside, phone and apples/outside.")
    scores: Scores = {
        name: {
            "share": mean(every := [value for own in groups.values() for value in own]),
            "photos": len(every),
            "by_set": {group: f"{sum(own)} of {len(own)}" for group, own in groups.items()},
        }
        for name, groups in results.items()
    }
    overlaps = [outline_iou(photo) for photo in sorted(data.glob("produce/outlines/*[13579].jpg"))]
    scores["outline_iou"] = {
        "mean": mean(overlaps),
        "median": float(np.median(overlaps)),
        "photos": len(overlaps),
    }
    return rounded(scores | ripened_scores(data))


def ripened_scores(data: Path) -> Scores:
    """Pasted avocados on two kinds of ground, and green and yellow bananas as they were photographed."""
    unripe = [Item(path, 0) for path in sorted(data.glob("avocado/test/0_*/*.jpg"))]
    others = [
        *photos_in(data / "apples/grades/test/other"),
        *sorted(data.glob("apples/find/test/images/other_*")),
    ]
    grounds: dict[str, list[Path]] = {"pasted_on_cartons": [], "pasted_on_produce": []}
    for photo in others:
        if not re.search("Avocado|Banana|Tomato", photo.name):
            grounds[
                "pasted_on_cartons"
                if re.search("Milk|ghurt|Juice|Cream|Tropicana", photo.name)
                else "pasted_on_produce"
            ].append(photo)
    scores: Scores = {name: pasted_scores(unripe, photos) for name, photos in grounds.items()}
    return scores | {"bananas": plain_scores(sorted(data.glob("banana/test/[01]_*/*.jpg")))}


def outline_iou(photo: Path) -> float:
    """Between all that would be painted, whatever its kind, and the PNG beside the photo."""
    sight = Sight(photo)
    painted = np.zeros(sight.working.shape[:2], np.float32)
    for fruit in sight.fruits:
        painted[fruit.region(painted)] += fruit.outline(sight.working).cut()[1]
    found, real = painted > 0.5, np.asarray(Image.open(photo.with_suffix(".png"))) > 0
    return float((found & real).sum() / (found | real).sum())


def _photos(data: Path) -> Iterator[tuple[str, str, Path]]:
    """Each photo with its set and its true kind."""
    for photo in photos_in(data / "produce/outside"):
        yield f"produce/outside/{photo.parent.name}", photo.parent.name, photo
    yield from (("banana-outside", "banana", photo) for photo in photos_in(data / "banana-outside"))
    yield from (("phone", photo.parent.name, photo) for photo in photos_in(data / "phone"))
    for photo in photos_in(data / "apples/outside"):
        # The other things are named after what they are, as in Avocado_030.jpg.
        kind = photo.stem.split("_")[0].casefold() if photo.parent.name == "other" else "apple"
        yield "apples/outside", kind, photo
