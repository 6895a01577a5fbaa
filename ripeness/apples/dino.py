"""DINOv2 as the grader's teacher. It is too slow to run at every step, so it describes fixed views once."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import BinaryIO

import numpy as np
import torch
import torch.nn.functional as F
from numpy.lib.format import write_array_header_1_0
from torch import Tensor
from tqdm import tqdm

from ripeness.apples.augment import grader_view
from ripeness.apples.options import GraderOptions
from ripeness.apples.store import Samples
from ripeness.files import atomic
from ripeness.nn.downloads import downloading
from ripeness.nn.probe import LinearProbe
from ripeness.training.task import Setup

# The Hub's DINOv2 models. Any other teacher is a checkpoint of ours.
_FORMS = product(("", "with-registers-"), ("small", "base", "large", "giant"), ("", "-imagenet1k-1-layer"))
TEACHERS = {"facebook/dinov2-" + "".join(form) for form in _FORMS}
VIEWS, FEATURES = "views.npy", "features.npy"  # in the run's cache
PATCH = 14
BATCH = 8


class DinoViews:
    """Augmented views, with the teacher's features and the grades that a linear probe reads in them."""

    def __init__(self, crops: Samples, classes: int, options: GraderOptions, setup: Setup) -> None:
        count = min(options.views, 20 * len(crops))
        sources = np.random.default_rng(0).permutation(max(count, len(crops)))[:count] % len(crops)
        if not (setup.cache / FEATURES).exists():
            _describe(crops, sources, options, setup)
        self.pixels = np.load(setup.cache / VIEWS, mmap_mode="r")
        self.features = np.load(setup.cache / FEATURES, mmap_mode="r")
        self.labels = np.concatenate(crops.labels)[sources]
        summaries = [np.concatenate([row[0], row[1:].mean(0, dtype=np.float32)]) for row in self.features]
        seen = torch.tensor(np.array(summaries))
        # The penalty holds the probe back enough to overrule a wrong label.
        self.logits = LinearProbe(seen, torch.tensor(self.labels), torch.ones(classes), penalty=2e-3)(seen)
        self.mean = torch.tensor(self.features[:512].mean(0, dtype=np.float32))
        self.mean[1:] = self.mean[1:].mean(0)

    def draw(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, Tensor, Tensor]:
        """Pixels, labels, logits and centred features: first the whole view's, then each patch's."""
        chosen = rng.integers(len(self.labels), size=count)
        pixels, features = self.pixels[chosen], torch.from_numpy(self.features[chosen]) - self.mean
        if rng.random() < 0.5:
            side = pixels.shape[1] // 16
            features[:, 1:] = features[:, 1:].unflatten(1, (side, side)).flip(2).flatten(1, 2)
            pixels = pixels[:, :, ::-1]
        return pixels, self.labels[chosen], self.logits[chosen], features


@torch.no_grad()
def _describe(crops: Samples, sources: np.ndarray, options: GraderOptions, setup: Setup) -> None:
    from transformers import Dinov2Model

    with downloading(f"The teacher '{options.teacher}'"):
        teacher = Dinov2Model.from_pretrained(options.teacher, dtype=torch.bfloat16, use_safetensors=True)
    teacher.to(device := setup.device)  # type: ignore[arg-type]
    size, side = options.size, options.size // 16  # one patch for each cell of the student's middle stage
    rng = np.random.default_rng(0)
    mean, spread = torch.tensor([[124.0, 116, 104], [58, 57, 57]], device=device)
    with (
        _npy(setup.cache / FEATURES, "f2", len(sources), 1 + side**2, teacher.config.hidden_size) as features,
        _npy(setup.cache / VIEWS, "u1", len(sources), size, size, 3) as pixels,
    ):
        for start in tqdm(range(0, len(sources), BATCH), "Teacher", disable=None):
            rows = slice(start, start + BATCH)
            views = np.stack([grader_view(crops[n].pixels, size, rng) for n in sources[rows]])
            batch = ((torch.from_numpy(views).to(device) - mean) / spread).permute(0, 3, 1, 2)
            tokens = teacher(F.interpolate(batch, side * PATCH, mode="bilinear").bfloat16()).last_hidden_state
            pixels.write(views.tobytes())
            features.write(tokens.half().cpu().numpy().tobytes())


@contextmanager
def _npy(path: Path, dtype: str, *shape: int) -> Iterator[BinaryIO]:
    """An array's file, to write row by row. Were it mapped, Windows could not drop it when a run stops."""
    with atomic(path) as partial, partial.open("wb") as file:
        write_array_header_1_0(file, {"descr": dtype, "fortran_order": False, "shape": shape})
        yield file
