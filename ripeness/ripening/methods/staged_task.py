"""What the two baselines' tasks share."""

from ripeness import checkpoints
from ripeness.errors import InputError
from ripeness.ripening.methods.staged import StagedModel
from ripeness.ripening.task import OptionsT, StagedTask


class BaselineTask(StagedTask[OptionsT]):
    def adopt(self, model: StagedModel, task: str) -> None:
        """Make this the model to train, from the start checkpoint if there is one."""
        if self.setup.start:
            try:
                model.load_state_dict(checkpoints.load(self.setup.start, task)[1])
            except RuntimeError:
                raise InputError("The start checkpoint has other widths, or other stages.") from None
        model.estimator.fit(self.train)
        self.model = model
