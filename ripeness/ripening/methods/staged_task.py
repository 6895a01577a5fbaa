"""What the two baselines' tasks share."""

from ripeness import checkpoints
from ripeness.ripening.methods.staged import StagedModel
from ripeness.ripening.task import OptionsT, StagedTask


class BaselineTask(StagedTask[OptionsT]):
    def adopt(self, model: StagedModel, task: str) -> None:
        """Make this the model to train, from the start checkpoint if there is one."""
        if self.setup.start:
            checkpoints.load_model(self.setup.start, task, lambda _: model, "this run's widths and stages")
        model.estimator.fit(self.train)
        self.model = model
