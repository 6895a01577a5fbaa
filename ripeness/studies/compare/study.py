"""The comparison: train every method at one budget, then score them all on the same photos."""

import copy
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ripeness import checkpoints
from ripeness.data.staged import read_staged
from ripeness.evaluation.stages import BACKBONE, StageClassifier
from ripeness.files import write_text
from ripeness.nn import pretrained as networks
from ripeness.nn.grids import grid
from ripeness.ripening.methods.registry import TASK_OF, Model, crop_of, load_method, weights_for
from ripeness.studies.compare import costs, tables
from ripeness.studies.compare.cases import Cases
from ripeness.studies.compare.options import CompareOptions
from ripeness.studies.compare.scores import Scorer
from ripeness.studies.study import Study
from ripeness.training import devices
from ripeness.training.registry import options_for
from ripeness.training.run import Run
from ripeness.urls import data_url

EQUAL_BATCH = 8  # for the memory of all methods at the lowest size


class Comparison(Study[CompareOptions]):
    def conduct(self) -> dict[str, Any]:
        options, self.staged = self.options, read_staged(self.spec.data, self.spec.stages)
        devices.keep_freed_memory()
        self.pieces = len(options.presets) * (3 + len(options.snapshots)) + 4
        for row, preset in options.presets.items():  # refuse a bad option before any training
            options_for(TASK_OF[row], preset, self._changes(row))
        self.split = options.split if self.staged.test else "val"
        self.once("downloads", _download)  # so that no network fails the study after hours of training
        if options.crop:
            weights = {row: weights_for(options.crop, row) for row in options.presets}
            rows = {row: partial(self._existing, row, folder) for row, folder in weights.items()}
        else:
            runs = {
                row: self.part(row, TASK_OF[row], preset, options=self._changes(row))
                for row, preset in options.presets.items()
            }
            weights = {row: run.checkpoint for row, run in runs.items()}
            rows = {row: partial(self._row, row, run) for row, run in runs.items()}
        sizes = [crop_of(folder).size for folder in weights.values()]
        self.sizes = sorted({max(sizes), max(sizes) if options.crop else min(sizes)}, reverse=True)
        # It finds the fruit for every row, and gives the tint its day estimator.
        self.first = weights.get("ripenessgan", next(iter(weights.values())))
        findings = {
            "stages": self.staged.stages,
            "split": self.split,
            "sizes": self.sizes,
            **({"crop": crop_of(self.first).crop} if options.crop else {}),
            **self.once("real photos", self._real),
            "rows": {row: scores() for row, scores in rows.items()} | {"tint": self.once("tint", self._tint)},
        }
        write_text(self.run.folder / "table.md", tables.markdown(findings))
        return findings

    @cached_property
    def scorer(self) -> Scorer:
        items = self.staged.test if self.split == "test" else self.staged.val
        cases = Cases(self.staged, items, self.first, self.sizes[0], self.options.samples)
        return Scorer(cases, StageClassifier(self.staged), self.sizes, self.options, self.device)

    def _changes(self, row: Any) -> dict[str, Any]:
        # Processor time stays fair when other programs take their share of the machine.
        shared = {"clock": "cpu", "validate_seconds": 240, "snapshots": self.options.snapshots}
        return shared | self.options.changes.get(row, {})

    def _real(self) -> dict[str, Any]:
        count, options = self.scorer.cases.count, self.options
        return {
            "paired": self.scorer.cases.paired,
            "samples": count,
            "lpips_samples": min(count, options.lpips_samples),
            "curve_samples": min(count, options.curve_samples),
            "networks": {"fid": networks.INCEPTION, "lpips": networks.VGG, "stage_accuracy": BACKBONE},
            "real": self.scorer.floor(),
        }

    def _row(self, row: str, run: Run) -> dict[str, Any]:
        curve = [self.once(f"{row} at step {int(f.name)}", partial(self._point, f)) for f in run.snapshots()]
        scores = self.once(f"{row} scores", lambda: self.scorer.row(self._model(run.checkpoint)))
        curve.append(self._point(run.checkpoint, scores["curve_fid"]))
        return scores | self.once(f"{row} costs", partial(self._costs, run)) | {"curve": curve}

    def _existing(self, row: str, folder: Path) -> dict[str, Any]:
        def measure() -> dict[str, Any]:
            model, runs = self._model(folder), checkpoints.read_config(folder).training
            spent = {key: round(sum(run[key] for run in runs), 1) for key in ("steps", "minutes")}
            about = {"size": model.config.size, "parameters": costs.parameters(model)}
            return self.scorer.row(model) | self._times(model) | about | spent

        return self.once(f"{row} scores", measure)

    def _point(self, folder: Path, fid: float | None = None) -> dict[str, Any]:
        model, record = self._model(folder), checkpoints.read_config(folder).training[-1]
        point = {key: record[key] for key in ("steps", "minutes")}
        if sample := getattr(model, "sample", None):
            with torch.inference_mode():
                stages = torch.arange(len(self.staged.stages), device=self.device)
                point["from_noise"] = data_url(np.asarray(grid([sample(stages)])))
        return point | {"fid": self.scorer.curve_fid(model) if fid is None else fid}

    def _costs(self, run: Run) -> dict[str, Any]:
        model, options, lowest = self._model(run.checkpoint), run.spec.options, self.sizes[-1]
        return {
            "preset": run.spec.preset,
            "size": options["size"],
            "widths": options.get("widths") or [options["width"] << level for level in range(3)],
            "batch_size": options["batch_size"],
            "parameters": costs.parameters(model),
            **self._times(model),
            "training_mb": costs.training_mb(run, self.device),
            "training_mb_lowest": costs.training_mb(run, self.device, size=lowest, batch_size=EQUAL_BATCH),
        }

    def _tint(self) -> dict[str, Any]:
        model = self._model(self.first, "tint")
        return self.scorer.row(model) | self._times(model) | {"size": model.config.size, "parameters": 0}

    def _times(self, model: Model) -> dict[str, float]:
        sizes = {"image_ms": model.config.size, "image_ms_lowest": self.sizes[-1]}
        return {name: costs.image_ms(model, size, self.device) for name, size in sizes.items()}

    def _model(self, folder: Path, method: str | None = None) -> Model:
        return copy.deepcopy(load_method(folder, method)).to(self.device)


def _download() -> None:
    for name in (networks.INCEPTION, networks.VGG, BACKBONE):
        networks.pretrained(name)
