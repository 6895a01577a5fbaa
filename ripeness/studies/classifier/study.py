"""Do generated images make a better stage classifier? RipenessGAN's Table 2, with the usual remedies too."""

import shutil
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.torch import save_file

from ripeness import checkpoints, paths
from ripeness.balance.synthesis import Synthesizer
from ripeness.data.splits import SPLITS
from ripeness.data.staged import Item
from ripeness.errors import InputError
from ripeness.files import atomic
from ripeness.ripening.methods.registry import METHODS, load_method, weights_for
from ripeness.studies.classifier import head, scores
from ripeness.studies.classifier.data import read_study_set, thinned, write_for_generators
from ripeness.studies.classifier.features import BACKBONE, Backbone, Views
from ripeness.studies.classifier.options import ClassifierSettings
from ripeness.studies.study import Study
from ripeness.training import devices

Recipes = Callable[[], list[head.Recipe]]


class ClassifierStudy(Study[ClassifierSettings]):
    def conduct(self) -> dict[str, Any]:
        options = self.options
        self._prepare()
        devices.keep_freed_memory()
        rows: dict[str, Recipes] = {
            scores.ORIGINAL: lambda: head.as_it_is(self._real()),
            "oversampling": lambda: head.oversampled(self._real()),
            "weights": lambda: head.weighted(self._real()),
        }
        few = [min(need, options.ddpm_images) for need in self.needs]
        made = {m: (m, few if METHODS[m].slow else self.needs) for m in options.methods}
        if "ripenessgan" in made and any(counts != self.needs for _, counts in made.values()):
            made[scores.MATCHED] = "ripenessgan", few  # shows what a slow method's cap alone costs
        self.pieces = len(rows) + len(made) + bool(options.keep) + (0 if self.crop else len(options.methods))
        weights: dict[str, Path] = {method: self._weights(method) for method in options.methods}
        for key, (method, counts) in made.items():
            rows[key] = partial(self._with_images, key, weights[method], counts)
        if options.keep:
            rows[scores.FULL] = self._with_all_photos
        runs = {key: self.once(key, partial(self._train, recipes)) for key, recipes in rows.items()}
        findings = self._findings(runs)
        for key, (method, counts) in made.items():
            findings["rows"][key] |= {"images": counts, "generator": self._describe(weights[method])}
        for line in scores.verdicts(findings):
            self.session.say(line)
        return findings

    def _prepare(self) -> None:
        options, self.crop = self.options, self.options.crop
        self.backbone = Backbone(options.side, self.device)  # first, in case it cannot be downloaded
        config = load_method(self.crop).config if self.crop else None
        self.data = read_study_set(self.spec.data, self.spec.stages, config)
        if self.crop and not self.data.own_splits and checkpoints.find(self.crop).parent != paths.CHECKPOINTS:
            self.session.say("Those weights may have seen the photos held out here, so new ones are trained.")
            self.crop = ""
        self.staged = staged = self.data.staged
        if options.keep:
            self.staged = replace(staged, train=thinned(staged.train, options.keep))
        counts = _counts(self.staged.train)
        self.needs = [max(0, (options.per_class or max(counts)) - count) for count in counts]
        if options.methods and not any(self.needs):
            raise InputError("No stage is short. Ask for more images in each, with per_class.")

    def _weights(self, method: str) -> Path:
        if self.crop:
            return weights_for(self.crop, method)
        folder = self.scratch / "photos" / self.staged.name
        write_for_generators(self.staged, folder)
        options = {"clock": "cpu"}
        return self.part(method, method, data=folder, stages=None, options=options).checkpoint

    def _describe(self, checkpoint: Path) -> dict[str, Any]:
        runs = checkpoints.read_config(checkpoint).training
        spent = {unit: round(sum(run.get(unit, 0) for run in runs), 1) for unit in ("steps", "minutes")}
        return {"weights": checkpoints.name_of(checkpoint) if self.crop else None} | spent

    def _views(self, name: str, make: Callable[[], Views]) -> Views:
        file = self.scratch / f"{name}.safetensors"
        if not file.exists():
            with atomic(file) as unfinished:
                save_file(asdict(make()), unfinished)
        return Views(**checkpoints.read_tensors(file))

    def _real(self) -> Views:
        photos = _pairs(self.staged.train)
        return self._views("real", lambda: self.backbone.augmented(photos, self.options.views))

    def _with_all_photos(self) -> list[head.Recipe]:
        views = self.backbone.augmented(_pairs(self.data.staged.train), self.options.views)
        return head.as_it_is(views) + head.oversampled(views)

    def _with_images(self, key: str, weights: Path, counts: list[int]) -> list[head.Recipe]:
        def make() -> Views:
            folder, train, stages = self.scratch / key, self.staged.train, self.staged.stages
            photos = {name: [i.path for i in train if i.stage == n] for n, name in enumerate(stages)}
            synthesizer = Synthesizer(photos, weights, None, check_order=bool(self.crop))
            images = synthesizer.fill(counts, lambda _, __, number: folder / f"{number}.jpg")
            views = self.backbone.augmented([(image.file, image.stage) for image in images], 1)
            shutil.rmtree(folder)
            return views

        return head.filled(self._real(), self._views(key, make), self.needs)

    def _train(self, recipes: Recipes) -> list[dict[str, Any]]:
        val = self._views("val", partial(self.backbone.plain, _pairs(self.staged.val)))
        test = self._views("test", partial(self.backbone.plain, _pairs(self.staged.test))).features
        choices, real, steps = recipes(), self._real(), self.options.classifier_steps
        return [head.best_of(choices, real, val, test, seed, steps) for seed in range(self.options.seeds)]

    def _findings(self, runs: dict[str, list[dict[str, Any]]]) -> dict[str, Any]:
        staged, truth = self.staged, np.array([item.stage for item in self.staged.test])
        answers = {key: np.array([run["answers"] for run in own]) for key, own in runs.items()}
        rows = {key: scores.score(truth, answers[key], len(staged.stages)) for key in runs}
        for key, own in runs.items():
            rows[key]["validation"] = round(float(np.mean([run["validation"] for run in own])), 4)
            rows[key]["settings"] = [run["setting"] for run in own]
        rival, fruits = answers[scores.best_rival(rows)], self.data.test_fruits
        for key in rows.keys() - scores.RIVALS.keys():
            rows[key]["gain_interval"] = scores.gain_interval(truth, fruits, answers[key], rival)
        return {
            "stages": staged.stages,
            "photos": {name: _counts(getattr(staged, name)) for name in SPLITS},
            "own_splits": self.data.own_splits,
            "backbone": BACKBONE,
            **self.options.model_dump(include={"keep", "seeds", "side", "views", "classifier_steps"}),
            "rows": rows,
        }


def _pairs(items: list[Item]) -> list[tuple[Path, int]]:
    return [(item.path, item.stage) for item in items]


def _counts(items: list[Item]) -> list[int]:
    return np.bincount([item.stage for item in items]).tolist()
