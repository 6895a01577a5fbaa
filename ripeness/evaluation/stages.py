"""Does a ripened photo land in the requested stage? The judge is a classifier trained on real photos."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor, nn
from torch.nn import functional as F
from tqdm import tqdm

from ripeness import checkpoints
from ripeness.data.staged import Item, StagedSet, read_staged
from ripeness.days import middle_day
from ripeness.errors import InputError
from ripeness.nn.pretrained import RESNET, pretrained
from ripeness.photos import open_photo
from ripeness.ripening.ripener import NoFruitError, Ripening

BACKBONE, SIDE = RESNET, 96
PENALTIES = (1e-3, 1e-2, 1e-1, 1.0)
MISSED = -1

Ripener = Callable[[Path, Sequence[float]], Iterable[Image.Image]]  # a photo, on each of some days


class StageClassifier:
    """Logistic regression on a frozen ImageNet network. It shares nothing with the models that it judges."""

    def __init__(self, staged: StagedSet, backbone: Any = None) -> None:
        self.backbone: Any = backbone or pretrained(BACKBONE)
        self.backbone.to(memory_format=torch.channels_last)
        self.stages = staged.stages
        train, val = (self._features(_photos(items)) for items in (staged.train, staged.val))
        self.mean, self.spread = train.mean(0), train.std(0) + 1e-3
        heads = [self._fit(self._scaled(train), _stages(staged.train), penalty) for penalty in PENALTIES]
        self.head = min(heads, key=lambda head: F.cross_entropy(head(self._scaled(val)), _stages(staged.val)))

    def predict(self, images: Iterable[Image.Image]) -> np.ndarray:
        return self.head(self._scaled(self._features(images))).argmax(1).numpy()

    @torch.no_grad()
    def _features(self, images: Iterable[Image.Image]) -> Tensor:
        """The mean of every level's channels: the early ones carry colour, and the late ones texture."""
        squares, rows = (np.asarray(ImageOps.fit(image, (SIDE, SIDE))) for image in images), []
        while batch := list(islice(squares, 32)):
            pixels = (torch.from_numpy(np.stack(batch)).permute(0, 3, 1, 2) / 255 - 0.45) / 0.225
            levels = self.backbone.forward_intermediates(pixels, intermediates_only=True)
            rows.append(torch.cat([level.mean((2, 3)) for level in levels], 1))
        return torch.cat(rows)

    def _scaled(self, features: Tensor) -> Tensor:
        return (features - self.mean) / self.spread

    def _fit(self, features: Tensor, stages: Tensor, penalty: float) -> nn.Module:
        head = nn.Linear(features.shape[1], len(self.stages))
        nn.init.zeros_(head.weight)
        nn.init.zeros_(head.bias)
        optimizer = torch.optim.LBFGS(head.parameters(), max_iter=100, line_search_fn="strong_wolfe")
        balance = 1 / stages.bincount().float()

        def loss() -> Tensor:
            optimizer.zero_grad()
            value = F.cross_entropy(head(features), stages, balance) + penalty * head.weight.square().sum()
            value.backward()
            return value

        optimizer.step(loss)
        return head.requires_grad_(False)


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
    stages = checkpoints.read_config(checkpoints.find(crop), "ripenessgan").model["stages"]
    staged = read_staged(data, stages)
    items = {"train": staged.train, "val": staged.val, "test": staged.test}.get(split)
    if not items:
        raise InputError(f"{data} has no '{split}' photos.")
    return stage_accuracy(
        lambda photo, days: Ripening(photo, crop).frames(days, 4 * SIDE), StageClassifier(staged), items
    )


def _photos(items: list[Item]) -> Iterator[Image.Image]:
    return (open_photo(item.path, 4 * SIDE) for item in items)


def _stages(items: list[Item]) -> Tensor:
    return torch.tensor([item.stage for item in items])
