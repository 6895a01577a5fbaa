"""What the two baselines' tasks share."""

from collections.abc import Callable
from typing import Any

import torch

from ripeness import checkpoints
from ripeness.errors import InputError
from ripeness.ripening.methods.staged import StagedModel
from ripeness.ripening.task import OptionsT, StagedTask


class BaselineTask(StagedTask[OptionsT]):
    def adopt(self, model: StagedModel, task: str, build: Callable[[dict[str, Any]], StagedModel]) -> None:
        """Make this the model to train, from the start checkpoint if there is one."""
        if self.setup.start:
            earlier = checkpoints.load_model(self.setup.start, task, build)
            # Each stage starts as the earlier crop's stage that is as far along.
            rows = torch.linspace(0, len(earlier.config.stages) - 1, len(model.config.stages)).round().long()
            weights = {
                key: value[rows] if key.endswith(model.BY_STAGE) else value
                for key, value in earlier.state_dict().items()
            }
            try:
                model.load_state_dict(weights)
            except RuntimeError:
                raise InputError("The start checkpoint does not fit this run's widths and layers.") from None
        model.estimator.fit(self.train)
        self.model = model
