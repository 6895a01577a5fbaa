"""The paper's Tables 1 to 4. As in the paper, 3 and 4 are about the defect detector."""

from pathlib import Path
from typing import Any, get_args

from ripeness.apples.peers.options import Backbone, Classifier, Detector
from ripeness.errors import InputError
from ripeness.evaluation.apple_boxes import score_predictions
from ripeness.files import unique_stems
from ripeness.studies.apples.base import AppleStudy, Candidate
from ripeness.studies.apples.findings import Row
from ripeness.studies.apples.options import DefectSettings, DetectorSettings, GraderSettings, PruningSettings
from ripeness.studies.apples.subjects import Defects, Grades

NOT_RUN = "not run"


class GraderStudy(AppleStudy[GraderSettings]):
    about, runtime = Grades, "PyTorch"

    def candidates(self) -> list[Candidate]:
        options, classes = self.options, self.subject.set.classes
        if "ZFNet" in options.peers and options.weights == "imagenet":
            raise InputError("ZFNet has no ImageNet weights. Leave it out, or set weights=random for all.")
        self.pieces = 2 * options.seeds * (1 + len(options.peers)) + 2
        rows = [self.scored("Ours", self.seeded("ours"))]
        for name in get_args(Classifier):
            if name in options.peers:
                rate = {"trunk_rate": 0.5} if options.weights == "random" else {}
                rows.append(self.scored(name, self.seeded(_slug(name), "peer-grader", network=name, **rate)))
            else:
                config = {"network": name, "classes": classes, "size": options.size}
                rows.append(Candidate(Row(name=name, note=NOT_RUN), config))
        return [*rows, self.shipped()]


class DetectorStudy(AppleStudy[DetectorSettings]):
    about, runtime = Defects, "PyTorch"

    def candidates(self) -> list[Candidate]:
        options = self.options
        self.pieces = 2 * options.seeds * (1 + len(options.peers) * len(options.backbones)) + 2
        others = self._other_tools()  # first, so that a bad file is refused at once
        rows = [self.scored("Ours", self.seeded("ours"))]
        for backbone in get_args(Backbone):
            for network in get_args(Detector):
                name, config = f"{network}, {backbone}", {"network": network, "backbone": backbone}
                if network in options.peers and backbone in options.backbones:
                    rows.append(self.scored(name, self.seeded(_slug(name), "peer-defects", **config)))
                else:
                    rows.append(Candidate(Row(name=name, note=NOT_RUN), config | {"size": options.size}))
        return [*rows, *others, self.shipped()]

    def _other_tools(self) -> list[Candidate]:
        options, rows = self.options, []
        ids = Path(options.ids) if options.ids else None
        for file, name in zip(options.predictions, unique_stems(options.predictions), strict=True):
            scores = score_predictions(file, self.spec.data, self.subject.reported, options.threshold, ids)
            rows.append(Candidate(Row(name=name, runs=[scores], note="another tool's predictions")))
        return rows


class PruningStudy(AppleStudy[PruningSettings]):
    """Each row trains for the budget, is pruned, and trains for half as long again. So does the unpruned."""

    about = Defects

    def candidates(self) -> list[Candidate]:
        options, rows = self.options, []
        self.pieces = 10 * options.seeds + 1
        plain, sparse = self.seeded("cbam"), self.seeded("penalised", sparsity=options.sparsity)
        for name, method, starts in [
            ("No pruning", "none", plain),
            ("Random pruning", "random", plain),
            ("Sparse pruning", "sparsity", sparse),
            ("Distillation pruning", "distillation", plain),
        ]:
            changes: dict[str, Any] = {"pruning": method, "prune_share": options.prune_share, "alpha": 0.2}
            numbered = enumerate(starts)
            runs = [self.train(f"{method}-{n}", start=run, seed=100 + n, **changes) for n, run in numbered]
            rows.append(self.scored(name, runs))
        return rows


class AttentionStudy(AppleStudy[DefectSettings]):
    about = Defects

    def candidates(self) -> list[Candidate]:
        self.pieces = 8 * self.options.seeds + 1
        kinds = {"CBAM": "cbam", "SAM": "sam", "BAM": "bam", "No attention": "none"}
        return [self.scored(name, self.seeded(kind, attention=kind)) for name, kind in kinds.items()]


def _slug(name: str) -> str:
    return name.lower().replace(",", "").replace(" ", "-")
