"""Score a crop's weights through the path that users run. docs/results.md defines each score."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from scipy.stats import spearmanr
from torch import Tensor
from tqdm import tqdm

from ripeness.data.series import Series, series_in
from ripeness.data.splits import photos_of, shuffled
from ripeness.data.staged import Item, StagedSet, read_staged
from ripeness.days import FILMSTRIP, LAST_DAY, stage_of
from ripeness.evaluation.metrics import biggest_step, colour_errors, frechet_distance, psnr, spread
from ripeness.evaluation.ripening_scenes import pasted_scores
from ripeness.evaluation.scores import Scores, mean, rounded
from ripeness.nn.grids import as_tensor, grid
from ripeness.nn.pretrained import INCEPTION, inception_features, lpips_distance, lpips_vgg, pretrained
from ripeness.nn.resizing import centre_square
from ripeness.photos import Photo, open_photo, photos_in
from ripeness.ripening.crops import NoFruitError
from ripeness.ripening.cutouts import prominence
from ripeness.ripening.ripener import Ripening, age
from ripeness.seeing.fruit import to_square

FID_COUNT = 150
SIDE = 192  # pairs are compared as squares of this size
LAMPS = {"warm": (1, 0.8, 0.5), "cool": (0.75, 0.9, 1.1), "dim": (0.5, 0.45, 0.4)}  # gains in linear RGB
SOURCES = 60  # photos whose whole course is followed, where the set has no series


def evaluate_ripening(
    crop: str | Path,
    data: Path,
    split: str = "test",
    backgrounds: Path | None = None,
    networks: bool = True,
    lamps: bool = False,
    graded: Path | None = None,
) -> Scores:
    staged = read_staged(data)
    items = photos_of(staged, split)
    series = series_in(items, from_unripe=False)
    sources = [each.source for each in series] or _some([item for item in items if item.stage == 0], SOURCES)
    scores = {"split": split, **_day_scores(crop, staged, items), **_course_scores(crop, sources)}
    scores["spread"] = _spreads(crop, staged, items)
    if graded:
        scores["graded"] = _rank_scores(crop, graded)
    if lamps:
        scores["lamps"] = {name: _day_scores(crop, staged, items, gains) for name, gains in LAMPS.items()}
    if series:
        scores |= _pair_scores(crop, staged, series, networks)
    if backgrounds:
        scores["pasted"] = pasted_scores([item for item in items if item.stage == 0], photos_in(backgrounds))
    return rounded(scores)


def _day_scores(crop: str | Path, staged: StagedSet, items: list[Item], gains: tuple | None = None) -> Scores:
    errors, right, missed = [], [], 0
    for item in tqdm(items, "Days", leave=False, disable=None):
        found = _age(relit(item.path, gains) if gains else item.path, crop)
        missed += found is None
        right.append(found is not None and stage_of(found, len(staged.stages)) == item.stage)
        if item.growth_day is not None:
            errors.append(abs((LAST_DAY / 2 if found is None else found) - item.growth_day))
    return {
        "photos": len(items),
        "no_fruit_found": missed,
        "stage_accuracy": mean(right),
        "day_error": mean(errors),
    }


def _rank_scores(crop: str | Path, folder: Path) -> Scores:
    """For photos in folders whose names sort from least to most ripe, on any scale."""
    photos = photos_in(folder)
    days = {photo: day for photo in photos if (day := _age(photo, crop)) is not None}
    grades = np.unique([photo.parent.name for photo in days], return_inverse=True)[1]
    correlation = float(spearmanr(grades, list(days.values())).statistic)
    return {"photos": len(photos), "no_fruit_found": len(photos) - len(days), "rank_correlation": correlation}


def _spreads(crop: str | Path, staged: StagedSet, items: list[Item]) -> Scores:
    """By stage, the median spread of real fruit, and of unripe fruit ripened to days all over that stage."""

    def found(stage: int) -> Iterator[Ripening]:
        for item in _some([item for item in items if item.stage == stage], SOURCES):
            with suppress(NoFruitError):
                yield Ripening(item.path, crop)

    def of_main_fruit(ripening: Ripening, pixels: np.ndarray) -> float:
        cut = max(ripening.fruits, key=prominence).outline(pixels).cut()
        return spread(torch.from_numpy(to_square(*cut, SIDE)[0]).movedim(2, 0))

    count, sources, scores = len(staged.stages), list(found(0)), {}
    for stage, name in enumerate(staged.stages):
        real = [of_main_fruit(each, each.working) for each in (found(stage) if stage else sources)]
        days = (stage + (np.arange(len(sources)) + 0.5) / max(1, len(sources))) * LAST_DAY / count
        made = [of_main_fruit(s, next(s.arrays([day]))) for s, day in zip(sources, days, strict=True)]
        if real and made:
            scores[name] = {"ours": float(np.median(made)), "real": float(np.median(real))}
    return scores


def relit(photo: Photo, gains: tuple[float, ...]) -> Image.Image:
    """The photo under a lamp that scales linear red, green and blue so."""
    levels = np.arange(256) / 255
    linear = np.where(levels > 0.04045, ((levels + 0.055) / 1.055) ** 2.4, levels / 12.92)
    return open_photo(photo).point(
        np.interp(np.outer(gains, linear), linear, range(256)).round().ravel().tolist()
    )


def _course_scores(crop: str | Path, sources: list[Item]) -> Scores:
    steps, courses, labelled, estimated = [], [], [], []
    for item in tqdm(sources, "Courses", leave=False, disable=None):
        if (own := _age(item.path, crop)) is None:
            continue
        frames = _frames(item.path, crop, [*range(LAST_DAY + 1), own, item.growth_day or 0])
        steps.append(biggest_step(frames[:-2]))
        courses.append([_age(grid([frames[day, None]]), crop) for day in FILMSTRIP])
        photo = as_tensor([open_photo(item.path)])[0]
        estimated.append(psnr(frames[-2], photo))
        labelled += [psnr(frames[-1], photo)] if item.growth_day is not None else []
    days = np.array(courses, float)
    return {
        "courses": len(steps),
        "biggest_step": mean(steps),
        "own_day_psnr_labelled": mean(labelled),
        "own_day_psnr_estimated": mean(estimated),
        "estimated_day_of_output": dict(zip(FILMSTRIP, np.nanmean(days, 0).round(1).tolist(), strict=True)),
        "rising_share": mean(np.diff(days).ravel() > 0),
    }


def _pair_scores(crop: str | Path, staged: StagedSet, series: list[Series], networks: bool) -> Scores:
    """Each source ripened to the days of its own later photos, against those photos."""
    targets, frames = [], []
    for each in series:
        later = [item for item in each.later if item.stage > 0]
        targets += later
        frames.append(
            _frames(centre_square(each.source.path, SIDE), crop, [t.growth_day or 0 for t in later])
        )
    made, real = torch.cat(frames), _squares(targets)
    errors = colour_errors(made, real)
    scores: Scores = {"pairs": len(targets), "colour_error": mean(errors.tolist())}
    if not networks:
        return scores
    lpips, inception = lpips_vgg(), pretrained(INCEPTION)
    scores["lpips"] = mean([lpips_distance(lpips, *pair) for pair in zip(made[::8], real[::8], strict=True)])
    fids, floors, repeats = [], [], []
    for stage in tqdm(range(1, len(staged.stages)), "FID", leave=False, disable=None):
        picks = _some([index for index, target in enumerate(targets) if target.stage == stage], FID_COUNT)
        if len(picks) < 2:  # too few for a covariance
            continue
        train = _some([item for item in staged.train if item.stage == stage], len(picks))
        reference = inception_features(inception, _squares(train))
        fids.append(frechet_distance(inception_features(inception, made[picks]), reference))
        features = inception_features(inception, real[picks])
        floors.append(frechet_distance(features, reference))
        # Our frames of one fruit all come from one photo. This is what that alone costs real photos.
        fruits = [targets[index].fruit for index in picks]
        repeats.append(frechet_distance(features[[fruits.index(fruit) for fruit in fruits]], reference))
    return scores | {
        "fid": mean(fids),
        "fid_by_stage": np.round(fids, 1).tolist(),
        "fid_of_real_photos": mean(floors),
        "fid_of_one_real_photo_a_fruit": mean(repeats),
    }


def _frames(photo: Photo, crop: str | Path, days: list[float]) -> Tensor:
    """Where no fruit is found the photo stays as it is, and is scored so."""
    try:
        return as_tensor(list(Ripening(photo, crop).arrays(days)))
    except NoFruitError:
        return as_tensor([open_photo(photo)] * len(days))


def _age(photo: Photo, crop: str | Path) -> float | None:
    try:
        return age(photo, crop).growth_day
    except NoFruitError:
        return None


def _squares(items: list[Item]) -> Tensor:
    return as_tensor([centre_square(item.path, SIDE) for item in items])


def _some(things: list, count: int) -> list:
    return shuffled(things, np.random.default_rng(0))[:count]
