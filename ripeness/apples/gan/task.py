"""Trains the damage generator: each real lesion is wiped from its skin, and has to be drawn again."""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor, nn

from ripeness.apples.datasets import defect_data
from ripeness.apples.gan.generator import DamageConfig, DamageGenerator, darkness, load_generator, parts
from ripeness.apples.gan.options import DamageOptions
from ripeness.apples.gan.patches import patch_of, square_around
from ripeness.apples.store import Samples
from ripeness.data.splits import shuffled
from ripeness.days import LAST_DAY
from ripeness.errors import InputError
from ripeness.nn.grids import as_tensor, grid
from ripeness.ripening.methods.ripenessgan.discriminator import Discriminator
from ripeness.ripening.methods.ripenessgan.losses import hinge
from ripeness.training.task import Setup, Step, Task

CROP = 352
LARGEST = 0.6  # of the crop's side: a larger lesion leaves too little skin to wipe it with
FAINTEST = 0.12  # a paler one cannot be told from the skin, so a copy of it would be a wrong label
MAX_LESIONS = 6000


class DamageTask(Task[DamageOptions]):
    model: DamageGenerator

    def __init__(self, options: DamageOptions, setup: Setup) -> None:
        super().__init__(options, setup)
        train, val = defect_data(setup.data, CROP, setup.cache, options.finder)
        self.train, lesions = _lesions(train)
        if not len(lesions):
            raise InputError(
                "The damage generator needs boxed defects that are darker than the skin around them."
            )
        self.val = _lesions(val)[0][:96]
        self.val = self.val if len(self.val) else self.train[:96]
        # Specks are many and all alike, so larger lesions are drawn more often.
        self.chances = lesions[:, :2].mean(1) ** 0.5 / (lesions[:, :2].mean(1) ** 0.5).sum()
        start = load_generator(setup.start) if setup.start else None
        widths = start.config.widths if start else options.widths
        self.model = DamageGenerator(DamageConfig(widths=widths, lesions=lesions[:200].round(3).tolist()))
        if start:
            self.model.load_state_dict(start.state_dict())
        self.critic = self.auxiliary["critic"] = Discriminator(2, [24, 48, 96], paper=False)
        self.optimizers = [
            torch.optim.Adam(self.model.parameters(), options.learning_rate, (0.5, 0.99)),
            torch.optim.Adam(self.critic.parameters(), options.learning_rate, (0.0, 0.99)),
        ]

    def step(self, step: Step) -> dict[str, Tensor | float]:
        chosen = self.train[step.rng.choice(len(self.train), self.options.batch_size, p=self.chances)]
        turned = [np.rot90(patch[:: step.rng.choice([-1, 1])], int(step.rng.integers(4))) for patch in chosen]
        patches = as_tensor(turned).to(self.setup.device)
        real, made = parts(patches)[0], self._redraw(self.model, patches)
        day = (darkness(patches) / 1.5).clamp(0, 1) * LAST_DAY  # the critic's day axis stands for darkness
        scores = self.critic(2 * torch.cat([real, made.detach()]) - 1, day.repeat(2))
        step.update(self.optimizers[1], critic := hinge(*scores.chunk(2)))
        adversarial, likeness = -self.critic(2 * made - 1, day).mean(), _error(made, patches)
        step.update(self.optimizers[0], 0.3 * adversarial + self.options.likeness * likeness)
        return {"critic": critic, "adversarial": adversarial, "likeness": likeness}

    def validate(self, model: nn.Module) -> dict[str, float]:
        patches = as_tensor(self.val).to(self.setup.device)
        return {"colour_error": float(_error(self._redraw(model, patches), patches))}

    def samples(self, model: nn.Module) -> Image.Image:
        """Rows of validation lesions: real, wiped, and drawn again twice."""
        patches = as_tensor(self.val[:16]).to(self.setup.device)
        real, _, skin, _ = parts(patches)
        return grid([real, skin, self._redraw(model, patches), self._redraw(model, patches)])

    def describe(self, model: nn.Module) -> dict[str, Any]:
        return self.model.config.model_dump()

    def _redraw(self, model: nn.Module, patches: Tensor) -> Tensor:
        return parts(patches)[2] * model(patches, darkness(patches))


def _lesions(crops: Samples) -> tuple[np.ndarray, np.ndarray]:
    """Each clear lesion's patch, and its width, height and darkness, in a fixed random order."""
    every = ((number, box) for number, boxes in enumerate(crops.boxes) for box in boxes)
    found = [(number, box) for number, box in every if max(box[2:] - box[:2]) < LARGEST]
    patches, lesions = [], []
    for number, box in shuffled(found, np.random.default_rng(0))[:MAX_LESIONS]:
        patch = patch_of(crops[number].pixels, square_around(box, CROP))
        if (dark := float(darkness(as_tensor(patch[None])))) > FAINTEST:
            patches.append(patch)
            lesions.append([*(box[2:] - box[:2]), dark])
    return np.array(patches), np.array(lesions)


def _error(made: Tensor, patches: Tensor) -> Tensor:
    """Blurred, since no generator can know where each speck of a real lesion lay."""
    real, _, _, hole = parts(patches)
    return F.avg_pool2d(made - real, 4).abs().mean() / (hole.mean() + 1e-6)
