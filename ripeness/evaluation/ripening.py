"""Score a crop's weights through the path that users run. docs/results-ripen.md defines each score."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from tqdm import tqdm

from ripeness.data.staged import Item, StagedSet, read_staged
from ripeness.days import FILMSTRIP, LAST_DAY
from ripeness.errors import InputError
from ripeness.evaluation.metrics import biggest_step, colour_errors, frechet_distance, psnr
from ripeness.evaluation.ripening_scenes import pasted_scores
from ripeness.nn.pretrained import INCEPTION, inception_features, lpips_distance, lpips_vgg, pretrained
from ripeness.photos import Photo, open_photo
from ripeness.ripening.ripener import NoFruitError, Ripening, age

FID_COUNT = 150
SOURCES = 60  # photos whose whole course is followed, where the set has no series


def evaluate_ripening(
    crop: str | Path, data: Path, split: str = "test", backgrounds: Path | None = None, networks: bool = True
) -> dict[str, Any]:
    staged = read_staged(data)
    items = {"val": staged.val, "test": staged.test}.get(split)
    if not items:
        raise InputError(f"{data} has no '{split}' photos. The split is val or test.")
    # Day 2, since day 1 of the avocado set has a brighter backdrop than every later photo.
    series = [item for item in items if item.calendar_day == 2 and item.fruit]
    sources = series or _some([item for item in items if item.stage == 0], SOURCES)
    scores = {"split": split, **_day_scores(crop, staged, items), **_course_scores(crop, sources)}
    if series:
        scores |= _pair_scores(crop, staged, items, series, networks)
    if backgrounds:
        scores["pasted"] = pasted_scores(crop, [item for item in items if item.stage == 0], backgrounds)
    return scores


def _day_scores(crop: str | Path, staged: StagedSet, items: list[Item]) -> dict[str, Any]:
    errors, right, missed = [], [], 0
    for item in tqdm(items, "Days", leave=False, disable=None):
        found = _age(item.path, crop)
        missed += found is None
        right.append(
            found is not None
            and int(min(found, LAST_DAY - 0.01) * len(staged.stages) / LAST_DAY) == item.stage
        )
        if item.growth_day is not None:
            errors.append(abs((LAST_DAY / 2 if found is None else found) - item.growth_day))
    return {
        "photos": len(items),
        "no_fruit_found": missed,
        "stage_accuracy": _mean(right),
        "day_error": _mean(errors),
    }


def _course_scores(crop: str | Path, sources: list[Item]) -> dict[str, Any]:
    steps, courses, labelled, estimated = [], [], [], []
    for item in tqdm(sources, "Courses", leave=False, disable=None):
        if (own := _age(item.path, crop)) is None:
            continue
        frames = _frames(item, crop, [*range(LAST_DAY + 1), own, item.growth_day or 0])
        steps.append(biggest_step(frames[:-2]))
        courses.append([_age(_image(frames[day]), crop) for day in FILMSTRIP])
        estimated.append(psnr(frames[-2], _tensor(item.path)))
        labelled += [psnr(frames[-1], _tensor(item.path))] if item.growth_day is not None else []
    days = np.array(courses, float)
    return {
        "courses": len(steps),
        "biggest_step": _mean(steps),
        "own_day_psnr_labelled": _mean(labelled),
        "own_day_psnr_estimated": _mean(estimated),
        "estimated_day_of_output": dict(zip(FILMSTRIP, np.nanmean(days, 0).round(1).tolist(), strict=True)),
        "rising_share": _mean(np.diff(days).ravel() > 0),
    }


def _pair_scores(
    crop: str | Path, staged: StagedSet, items: list[Item], sources: list[Item], networks: bool
) -> dict[str, Any]:
    """Each source ripened to the days of its own later photos, against those photos."""
    later = defaultdict(list)
    for item in sorted(items, key=lambda item: item.calendar_day or 0):
        if item.stage > 0 and item.growth_day is not None and (item.calendar_day or 0) > 2:
            later[item.fruit].append(item)
    sources = sorted((item for item in sources if later[item.fruit]), key=lambda item: item.fruit or "")
    targets = [target for item in sources for target in later[item.fruit]]
    made = torch.cat(
        [_frames(item, crop, [t.growth_day or 0 for t in later[item.fruit]]) for item in sources]
    )
    real = torch.stack([_tensor(target.path) for target in targets])
    errors = colour_errors(made, real)
    scores: dict[str, Any] = {"pairs": len(targets), "colour_error": _mean(errors.tolist())}
    if not networks:
        return scores
    lpips, inception = lpips_vgg(), pretrained(INCEPTION)
    scores["lpips"] = _mean([lpips_distance(lpips, *pair) for pair in zip(made[::8], real[::8], strict=True)])
    fids, floors, repeats = [], [], []
    for stage in tqdm(range(1, len(staged.stages)), "FID", leave=False, disable=None):
        picks = _some([index for index, target in enumerate(targets) if target.stage == stage], FID_COUNT)
        train = _some([item for item in staged.train if item.stage == stage], len(picks))
        reference = inception_features(inception, torch.stack([_tensor(item.path) for item in train]))
        fids.append(frechet_distance(inception_features(inception, made[picks]), reference))
        features = inception_features(inception, real[picks])
        floors.append(frechet_distance(features, reference))
        # Our frames of one fruit all come from one photo. This is what that alone costs real photos.
        fruits = [targets[index].fruit for index in picks]
        repeats.append(frechet_distance(features[[fruits.index(fruit) for fruit in fruits]], reference))
    return scores | {
        "fid": _mean(fids),
        "fid_by_stage": np.round(fids, 1).tolist(),
        "fid_of_real_photos": _mean(floors),
        "fid_of_one_real_photo_a_fruit": _mean(repeats),
    }


def _frames(item: Item, crop: str | Path, days: list[float]) -> Tensor:
    """Where no fruit is found the photo stays as it is, and is scored so."""
    try:
        return torch.stack([_tensor(frame) for frame in Ripening(item.path, crop).frames(days)])
    except NoFruitError:
        return _tensor(item.path).expand(len(days), -1, -1, -1)


def _age(photo: Photo, crop: str | Path) -> float | None:
    try:
        return age(photo, crop).growth_day
    except NoFruitError:
        return None


def _tensor(photo: Photo) -> Tensor:
    return torch.from_numpy(np.array(open_photo(photo))).permute(2, 0, 1) / 255


def _image(tensor: Tensor) -> Image.Image:
    return Image.fromarray((255 * tensor).round().byte().permute(1, 2, 0).numpy())


def _some(things: list, count: int) -> list:
    return [things[index] for index in np.random.default_rng(0).permutation(len(things))[:count]]


def _mean(values: Any) -> float | None:
    return round(float(np.mean(values)), 4) if len(values) else None
