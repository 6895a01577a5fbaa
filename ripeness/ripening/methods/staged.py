"""A model that knows stages and not days, behind the interface of RipenessGAN's CropModel."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ripeness.days import LAST_DAY
from ripeness.nn.pooling import average_to
from ripeness.ripening.augment import Camera
from ripeness.ripening.dataset import FruitDataset
from ripeness.ripening.options import Crop

LAMPS = 0.5  # the share of fruits fitted in another light. With none, a black avocado can read as green


class ColourEstimator(nn.Module):
    """A fruit's day from the percentiles of its colours. It is solved, so it takes none of the budget."""

    weights: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("weights", torch.zeros(19))

    def forward(self, fruits: Tensor) -> Tensor:
        return self._features(fruits) @ self.weights

    def fit(self, dataset: FruitDataset) -> None:
        parts = np.array_split(np.arange(len(dataset)), len(dataset) // 64 + 1)
        batches = (dataset.batch(part, torch.device("cpu"))[0] for part in parts)
        features = torch.cat([self._features(Camera(fruits, LAMPS).shoot(fruits)) for fruits in batches])
        features, days = features.double(), torch.from_numpy(dataset.days).double()
        ridge = features.T @ features + 1e-6 * len(dataset) * torch.eye(features.shape[1])
        self.weights.copy_(torch.linalg.solve(ridge, features.T @ days))

    @staticmethod
    def _features(fruits: Tensor) -> Tensor:
        colours, alpha = average_to(fruits, 24).flatten(2).split(3, 1)
        values = torch.cat([colours, colours / (colours.sum(1, keepdim=True) + 0.1)], 1)
        skin = values.masked_fill(alpha < 0.8 * alpha.amax(2, keepdim=True), torch.nan)
        levels = skin.nanquantile(fruits.new_tensor([0.15, 0.5, 0.85]), 2)
        return F.pad(levels.transpose(0, 1).flatten(1), (0, 1), value=1)


class StagedModel(nn.Module):
    """The base of the methods that step. A subclass gives `translate`."""

    BY_STAGE: str  # how the names end of the weights that have a row for each stage

    def __init__(self, config: Crop) -> None:
        super().__init__()
        self.config = config
        self.estimator = ColourEstimator()

    def translate(self, fruits: Tensor, own: Tensor, stages: Tensor) -> Tensor:
        """The colours of N x 4 x S x S fruits, each taken from its own stage to one other."""
        raise NotImplementedError

    def generator(self, fruits: Tensor, own: Tensor, days: Tensor) -> Tensor:
        """A day means its stage, so each fruit is translated once for each stage that its days touch."""
        count = len(self.config.stages)
        own, stages = ((day * count / LAST_DAY).long().clamp(0, count - 1) for day in (own, days))
        rows = torch.arange(len(fruits), device=fruits.device)[:, None]
        jobs, places = (rows * count + stages).unique(return_inverse=True)
        made = [self.translate(fruits[j // count], own[j // count], j % count) for j in jobs.split(16)]
        return torch.cat(made).float()[places]
