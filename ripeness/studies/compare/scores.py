"""One method's row of the comparison. docs/results-studies.md defines each score."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ripeness.evaluation import metrics
from ripeness.evaluation.stages import StageClassifier
from ripeness.nn import pretrained as networks
from ripeness.nn.grids import grid
from ripeness.ripening.methods.registry import Model
from ripeness.studies.compare.cases import Cases
from ripeness.studies.compare.options import CompareOptions

COURSES = 12  # fruits followed over all days for the biggest step


class Scorer:
    """Scores each method's ripened photos against the same real ones."""

    def __init__(
        self,
        cases: Cases,
        judge: StageClassifier,
        sizes: list[int],
        options: CompareOptions,
        device: torch.device,
    ) -> None:
        self.cases, self.judge, self.sizes, self.options, self.device = cases, judge, sizes, options, device
        self.inception = networks.pretrained(networks.INCEPTION).to(device)
        self.lpips = networks.lpips_vgg().to(device)
        self.reference = cache(lambda size: self._features(cases.reference, size))

    def floor(self) -> dict[str, Any]:
        """The real held-out photos, scored as if a method had made them."""
        return self._scores(self.cases.real, pairs=False)

    def row(self, model: Model) -> dict[str, Any]:
        made = self.cases.ripened(model, self.cases.count)
        steps = [metrics.biggest_step(frames) for frames in self.cases.courses(model, COURSES)]
        errors = metrics.colour_errors(torch.cat(made), torch.cat(self.cases.real))
        extra = {"colour_error": float(errors.mean()), "biggest_step": float(np.mean(steps))}
        return self._scores(made, pairs=True) | extra

    def curve_fid(self, model: Model) -> float:
        made = self.cases.ripened(model, self.options.curve_samples)
        return self._curve_fid(self._features(made, self.sizes[0]))

    def _curve_fid(self, features: list[Tensor]) -> float:
        count, pairs = self.options.curve_samples, zip(features, self.reference(self.sizes[0]), strict=True)
        return float(np.mean([metrics.frechet_distance(one[:count], other[:count]) for one, other in pairs]))

    def _scores(self, images: list[Tensor], pairs: bool) -> dict[str, Any]:
        features = {size: self._features(images, size) for size in self.sizes}
        by_size = {}
        for size, own in features.items():
            scores = {
                "fid": list(map(metrics.frechet_distance, own, self.reference(size))),
                "kid": list(map(metrics.kernel_distance, own, self.reference(size))),
            }
            if pairs:
                scores["lpips"] = self._pairs(self._lpips, images, size, self.options.lpips_samples)
                scores["psnr"] = self._pairs(metrics.psnr, images, size, self.cases.count)
                scores["ssim"] = self._pairs(metrics.ssim, images, size, self.cases.count)
            by_size[str(size)] = scores
        seen = (self.judge.predict(grid([image[None]]) for image in own) for own in images)
        right = [float((own == stage).mean()) for stage, own in enumerate(seen, 1)]
        curve_fid = self._curve_fid(features[self.sizes[0]])
        return {"by_size": by_size, "stage_accuracy": right, "curve_fid": curve_fid}

    def _pairs(
        self, measure: Callable[[Tensor, Tensor], float], images: list[Tensor], size: int, count: int
    ) -> list[float]:
        return [
            float(np.mean(list(map(measure, _resized(made[:count], size), _resized(real[:count], size)))))
            for made, real in zip(images, self.cases.real, strict=True)
        ]

    def _lpips(self, one: Tensor, other: Tensor) -> float:
        return networks.lpips_distance(self.lpips, one.to(self.device), other.to(self.device))

    def _features(self, images: list[Tensor], size: int) -> list[Tensor]:
        shown = (_resized(own, size).to(self.device) for own in images)
        return [networks.inception_features(self.inception, own).cpu() for own in shown]


def _resized(images: Tensor, size: int) -> Tensor:
    return F.interpolate(images, (size, size), mode="bilinear", antialias=True)
