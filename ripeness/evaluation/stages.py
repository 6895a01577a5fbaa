"""Does a ripened photo land in the requested stage? The judge is a classifier trained on real photos."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor
from torch.nn import functional as F
from tqdm import tqdm

from ripeness import checkpoints
from ripeness.data.splits import SPLITS, photos_of
from ripeness.data.staged import Item, StagedSet, read_staged
from ripeness.days import middle_day
from ripeness.nn.features import pooled_features
from ripeness.nn.pretrained import RESNET, pretrained
from ripeness.nn.probe import LinearProbe
from ripeness.photos import open_photo
from ripeness.ripening.crops import NoFruitError
from ripeness.ripening.methods.registry import crop_of
from ripeness.ripening.ripener import Ripening

BACKBONE, SIDE = RESNET, 96
PENALTIES = (1e-3, 1e-2, 1e-1, 1.0)
MISSED = -1

Ripener = Callable[[Path, Sequence[float]], Iterable[Image.Image]]  # a photo, on each of some days


class StageClassifier:
    """Logistic regression on a frozen ImageNet network. The feature critic reads the same network."""

    def __init__(self, staged: StagedSet, backbone: Any = None) -> None:
        self.backbone: Any = backbone or pretrained(BACKBONE)
        self.backbone.to(memory_format=torch.channels_last)
        self.stages = staged.stages
        train, val = (self._features(_photos(items)) for items in (staged.train, staged.val))
        stages, truth = _stages(staged.train), _stages(staged.val)
        probes = [LinearProbe(train, stages, 1 / stages.bincount(), penalty) for penalty in PENALTIES]
        self.probe = min(probes, key=lambda probe: float(F.cross_entropy(probe(val), truth)))

    def predict(self, images: Iterable[Image.Image]) -> np.ndarray:
        return self.probe(self._features(images)).argmax(1).numpy()

    def _features(self, images: Iterable[Image.Image]) -> Tensor:
        squares = (ImageOps.fit(image, (SIDE, SIDE)) for image in images)
        return pooled_features(self.backbone, squares, mean=0.45 * 255, spread=0.225 * 255)


def stage_accuracy(ripener: Ripener, judge: StageClassifier, items: list[Item]) -> dict[str, Any]:
    """Ripen every photo to the middle day of every stage. One with no fruit found misses them all."""
    count = len(judge.stages)
    days = [middle_day(stage, count) for stage in range(count)]
    seen = np.full((len(items), count), MISSED)
    for row, item in enumerate(tqdm(items, "Ripening", leave=False, disable=None)):
        with suppress(NoFruitError):
            seen[row] = judge.predict(ripener(item.path, days))
    own, asked = _stages(items).numpy()[:, None], np.arange(count)
    right = seen == asked
    return {
        "accuracy": float(right.mean()),
        "accuracy_to_other_stages": float(right[own != asked].mean()),
        "by_requested_stage": dict(zip(judge.stages, right.mean(0).tolist(), strict=True)),
        # A row for each requested stage, and a column for each stage that the classifier saw.
        "confusion": [[int((seen[:, row] == column).sum()) for column in asked] for row in asked],
        "accuracy_on_real_photos": float((judge.predict(_photos(items)) == own[:, 0]).mean()),
        "photos": len(items),
        "no_fruit_found": int((seen[:, 0] == MISSED).sum()),
    }


def evaluate_stages(crop: str | Path, data: Path, split: str = "test") -> dict[str, Any]:
    """Score a crop's weights on one split of a staged set, with a judge trained on its training split."""
    staged = read_staged(data, crop_of(checkpoints.find(crop)).stages)
    items, judge = photos_of(staged, split, SPLITS), StageClassifier(staged)
    return stage_accuracy(lambda photo, days: Ripening(photo, crop).frames(days, 4 * SIDE), judge, items)


def _photos(items: list[Item]) -> Iterator[Image.Image]:
    return (open_photo(item.path, 4 * SIDE) for item in items)


def _stages(items: list[Item]) -> Tensor:
    return torch.tensor([item.stage for item in items])
