"""Which crop a photo shows, and which of its fruits belong to it. No torch here."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from ripeness import checkpoints, paths
from ripeness.errors import InputError
from ripeness.photos import Photo, as_source, file_of, open_photo
from ripeness.ripening.methods.registry import crop_of
from ripeness.ripening.options import Crop
from ripeness.seeing.finder import close_up, find_fruit
from ripeness.seeing.fruit import Fruit
from ripeness.seeing.light import Light, judge_light
from ripeness.seeing.naming import KNOWN, NO_PRODUCE, Scores, namer
from ripeness.words import none_found, plural

WORKING_SIDE = 1000  # fruit is found and read at this size, and painted at any
# Cosines, as in `naming`.
SURE = 0.33  # a fruit is believed even in a heap of another kind
CLOSE = 0.03  # a kind this near the best is as good, where the photo is known to show it
CLEARLY = 0.12  # a kind this far behind the best, or itself no higher, is ruled out


class NoFruitError(InputError):
    """The photo shows no fruit of the crop. `kind` is what it shows: empty if unknown, None if nothing."""

    def __init__(self, message: str, on_page: str = "", kind: str | None = None) -> None:
        super().__init__(message, on_page)
        self.kind = kind


class WrongCropError(NoFruitError):
    """The photo's fruit is clearly not of the crop that was named."""


def crop_folders(task: str = "ripenessgan") -> dict[str, Path]:
    """The weights that a photo can be matched to, by label: not the rows of comparisons."""
    return {
        label: folder
        for label, folder in checkpoints.available(task).items()
        if folder.parents[1].name != "parts" and not checkpoints.read_config(folder).comparison_of
    }


class Sight:
    """A photo with all its fruit found, whatever the kind."""

    def __init__(self, photo: Photo) -> None:
        self.source = as_source(photo)
        self.working = np.asarray(open_photo(self.source, WORKING_SIDE))
        self.name = Path(file_of(self.source)).name or "the photo"
        self.fruits = find_fruit(self.working)
        self._look_at_odd_ones()

    @cached_property
    def light(self) -> Light:
        return judge_light(self.working, self.fruits)

    def crop(self, folders: Iterable[Path] | None = None) -> Path:
        """Of these weights, or of all, the ones for the crop that the photo mostly shows."""
        crops = _read(crop_folders().values() if folders is None else folders)
        scores, kinds = self._scores(list(crops.values()), "fruit")
        shown = [kind for kind in dict.fromkeys(kinds) if kind and _shows(scores, kind, SURE)]
        if not shown:
            raise self._no_crop(scores.main)
        kind = max(shown, key=scores.share)
        own = [fruit.features for fruit, name in zip(self.fruits, scores.names, strict=True) if name == kind]
        seen = namer().directions(own).mean(0)

        def likeness(folder: Path) -> float:
            """A user's weights for a shipped kind are taken where the photo is more like their own."""
            prototype, shipped = crops[folder].prototype, folder.parent == paths.CHECKPOINTS
            return (float(namer().directions(prototype) @ seen) if prototype else 0) + 0.1 * shipped

        return max((folder for folder, its in zip(crops, kinds, strict=True) if its == kind), key=likeness)

    def fruits_of(self, crop: Crop, insist: bool = False) -> list[Fruit]:
        """The crop's fruit, largest first. `insist` takes the photo's main kind for it, if none is there."""
        scores, (*_, kind) = self._scores([*_shipped(), crop], crop.crop)
        main = (scores.names == scores.main) | (scores.behind(scores.main or NO_PRODUCE) < CLOSE)
        if not kind:  # weights that know nothing of their fruit's looks
            kept = main
        elif _shows(scores, kind, KNOWN + CLOSE):
            least = KNOWN - CLEARLY if scores.share(kind) > 0.1 else KNOWN
            kept = (scores.behind(kind) < CLOSE) & (scores.of(kind) > least)
        else:
            possible = (scores.behind(kind) < CLEARLY) & (scores.of(kind) > CLEARLY)
            if not insist and scores.areas[possible].sum() < scores.areas.sum() / 2:
                raise self._wrong_crop(scores.main, crop.crop)
            kept = main if insist else possible
        return [fruit for fruit, keep in zip(self.fruits, kept, strict=True) if keep]

    def _look_at_odd_ones(self) -> None:
        """Among other produce, the two fruits that stand out most as some crop get a closer look."""
        if len(self.fruits) < 3:
            return
        scores, kinds = self._scores(_shipped(), "fruit")
        if scores.main in kinds:
            return
        values = np.column_stack([scores.of(kind) for kind in kinds if kind])
        lift = (values - np.median(values, 0)).max(1)
        for index in np.argsort(-lift)[: min(2, (lift > CLOSE * 2).sum())]:
            self.fruits[index] = close_up(self.working, self.fruits[index])

    def _scores(self, crops: list[Crop], wanted: str) -> tuple[Scores, list[str]]:
        """Against the shared kinds and these crops. Also each crop's kind, empty if nothing says."""
        if not self.fruits:
            raise NoFruitError(f"{none_found(wanted)} in {self.name}.")
        own: list[tuple[str, list]] = []
        kinds = []
        for crop in crops:
            kinds.append(namer().kind_of(crop.crop, crop.prototype, own))
            if crop.prototype:
                kinds[-1] = kinds[-1] or f"{crop.crop} fruit"
                own.append((kinds[-1], crop.prototype))
        features, areas = zip(*((fruit.features, fruit.area) for fruit in self.fruits), strict=True)
        return namer().scores(features, areas, own), kinds

    def _no_crop(self, kind: str) -> NoFruitError:
        if kind == NO_PRODUCE:
            return NoFruitError(f"No fruit was found in {self.name}.")
        if kind == "apple":
            said = f"{_looks_like(kind)}, which are graded and not ripened."
            return NoFruitError(f"{self.name}: {said} Try `ripeness grade`.", said, kind)
        said = f"{_looks_like(kind)}, and no crop here is like them. Train one on your own photos."
        return NoFruitError(f"{self.name}: {said}", said, kind)

    def _wrong_crop(self, kind: str, crop: str) -> NoFruitError:
        said = f"{none_found(crop)} in {self.name}."
        if kind == NO_PRODUCE:
            return NoFruitError(said)
        said += f" {_looks_like(kind)}."
        return WrongCropError(f"{said} Leave the crop out, or insist on it (--insist).", said, kind)


def commonest_crop(photos: Sequence[Path], folders: Iterable[Path] | None = None) -> Path:
    """The weights for a data set, by a vote of a few of its photos."""
    offered, votes, refusals = folders and list(folders), [], []
    for photo in photos[:: max(1, len(photos) // 9)]:
        try:
            votes.append(Sight(photo).crop(offered))
        except InputError as error:
            refusals.append(error)
    if len(refusals) > len(votes):
        raise refusals[len(refusals) // 2]
    return max(votes, key=votes.count)


def _shows(scores: Scores, kind: str, least: float) -> bool:
    """In a heap of pears a few will pass for avocados, so a kind in the minority has to be sure."""
    sure = (
        (scores.names == kind) & (scores.of(kind) >= least) & (scores.areas >= np.median(scores.areas) / 10)
    )
    return scores.main == kind or bool(sure.any())


def _looks_like(kind: str) -> str:
    return f"These look like {plural(kind).replace('-', ' ')}" if kind else "These are of an unknown kind"


def _shipped() -> list[Crop]:
    return list(_read(sorted(config.parent for config in paths.CHECKPOINTS.glob("*/config.json"))).values())


def _read(folders: Iterable[Path]) -> dict[Path, Crop]:
    crops = {}
    for folder in folders:
        with suppress(InputError, OSError):  # other tasks' weights, or a run that is being deleted
            if crop := _crop(folder, (folder / "config.json").stat().st_mtime_ns):
                crops[folder] = crop
    return crops


@lru_cache(256)
def _crop(folder: Path, _saved_at: int) -> Crop | None:
    config = checkpoints.read_config(folder)
    return crop_of(folder) if config.task == "ripenessgan" and not config.comparison_of else None
