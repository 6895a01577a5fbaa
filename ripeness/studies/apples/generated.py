"""Do generated apples help? The same runs with and without them, from ImageNet and as fine-tuning."""

import shutil
from abc import abstractmethod
from pathlib import Path
from typing import Any, TypeVar

from ripeness import checkpoints
from ripeness.apples import names
from ripeness.apples.config import SHIPPED_WEIGHTS
from ripeness.apples.gan.generate import generate_apples
from ripeness.apples.gan.task import CROP
from ripeness.errors import InputError
from ripeness.studies.apples.base import AppleStudy, Candidate
from ripeness.studies.apples.findings import GENERATED_ROWS
from ripeness.studies.apples.options import GanGraderSettings, GanSettings
from ripeness.studies.apples.subjects import Defects, Grades

SettingsT = TypeVar("SettingsT", bound=GanSettings)


class GanStudy(AppleStudy[SettingsT]):
    runtime = ""

    @abstractmethod
    def generators(self) -> dict[str, Any]:
        """Train them, and return `generate_apples`' arguments."""

    def candidates(self) -> list[Candidate]:
        options, folder = self.options, self.run.folder / "generated"
        self.pieces = 4 * (options.seeds + options.tuning_seeds) + 3
        arguments = self.generators()

        def generate() -> dict[str, int]:
            shutil.rmtree(folder, ignore_errors=True)  # left by a stop
            return generate_apples(out=folder, task=self.subject.task, count=options.count, **arguments)

        counts = self.once("generated", generate)
        note = "adds " + ", ".join(f"{count} {grade}" for grade, count in counts.items() if count)
        arms = [("real", "", ""), ("generated", str(folder), note)]
        rows = []
        for labels, tuned in zip(GENERATED_ROWS, (False, True), strict=True):
            for label, (name, extra, note) in zip(labels, arms, strict=True):
                if runs := self._tuned(name, extra) if tuned else self.seeded(name, extra=extra):
                    rows.append(self.scored(label, runs, note))
        return [*rows, self.shipped()] if options.tuning_seeds else rows

    def _tuned(self, name: str, extra: str) -> list[Path]:
        start = checkpoints.find(SHIPPED_WEIGHTS[self.subject.task])
        size = checkpoints.read_config(start).model["size"]
        changes = {"size": size, "learning_rate": 2e-4, "extra": extra}
        seeds = range(self.options.tuning_seeds)
        return [self.train(f"tuned-{name}-{seed}", start=start, seed=seed, **changes) for seed in seeds]


class GanDefectStudy(GanStudy[GanSettings]):
    about = Defects

    def generators(self) -> dict[str, Any]:
        crops = self.subject.request(CROP)
        steps = self.options.generator_steps
        run = self.part("damage", "damage", data=crops["data"], steps=steps, options={"finder": ""})
        return crops | {"damage": run.folder}


class GanGraderStudy(GanStudy[GanGraderSettings]):
    about = Grades

    def generators(self) -> dict[str, Any]:
        data, damage = self.subject.set, checkpoints.find(self.options.damage)
        folders = dict(zip(data.grades, data.data.classes, strict=True))
        if data.boxed:
            raise InputError("This study needs a folder of crops for each grade, not boxes.")
        arguments = {"data": self.spec.data, "damage": damage}
        if not {names.UNRIPE, names.RIPE} <= folders.keys():
            self.session.say("Without both unripe and ripe apples, only damaged ones are generated.")
            return arguments
        stages, steps = [folders[names.UNRIPE], folders[names.RIPE]], self.options.generator_steps
        options = {"size": 64, "max_photos": 500, "unripe_first": 1, "estimator_batch": 8}
        run = self.part("ripener", "ripenessgan", stages=stages, steps=steps, options=options)
        return arguments | {"ripener": run.folder}
