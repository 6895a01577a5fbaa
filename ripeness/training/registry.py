"""Every task and study that can be trained. The command and the page both read this list."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, Literal

from pydantic import ValidationError

from ripeness.errors import InputError

Data = Literal["stages", "classes", "boxes"]


@dataclass(frozen=True)
class Entry:
    """A task or a study that can be trained, named so that listing it imports no torch."""

    summary: str
    data: Data
    task: str  # "module:Class", imported on first use
    presets: str  # "module:NAME", a dict of Options by preset name, in a module that does not import torch
    study: bool = False  # a run made of other runs, which gives results and no weights
    shown_in: str = ""  # the tab that the Train tab points to for its results

    def load_presets(self) -> dict[str, Any]:
        return resolve_name(self.presets)


def _apple_study(about: str, data: Data, study: str, presets: str) -> Entry:
    folder = "ripeness.studies.apples"
    return Entry(f"Study: {about}", data, f"{folder}.{study}", f"{folder}.options:{presets}", True, "Grade")


# Tasks are built on this folder, so all of them, the ripening methods too, are named here and not imported.
_METHODS = "ripeness.ripening.methods"
TASKS = {
    **{
        each.task: Entry(
            each.summary, "stages", f"{_METHODS}.{each.trainer}", f"{_METHODS}.{each.task}.options:PRESETS"
        )
        for each in resolve_name(f"{_METHODS}.registry:METHODS").values()
        if each.trainer
    },
    "matte": Entry(
        "The fruit matte alone, for one crop or several",
        "stages",
        "ripeness.seeing.task:MatteTask",
        "ripeness.seeing.options:PRESETS",
    ),
    "grader": Entry(
        "Grades a cropped apple unripe, ripe or defective",
        "classes",
        "ripeness.apples.grader_task:GraderTask",
        "ripeness.apples.options:GRADER",
    ),
    "finder": Entry(
        "Finds each apple in a photo",
        "boxes",
        "ripeness.apples.detector_task:FinderTask",
        "ripeness.apples.options:FINDER",
    ),
    "defects": Entry(
        "Boxes the defects on an apple",
        "boxes",
        "ripeness.apples.detector_task:DefectTask",
        "ripeness.apples.options:DEFECTS",
    ),
    "damage": Entry(
        "Draws damage on sound apples",
        "boxes",
        "ripeness.apples.gan.task:DamageTask",
        "ripeness.apples.gan.options:PRESETS",
    ),
    "peer-grader": Entry(
        "A published classifier, to compare with the grader",
        "classes",
        "ripeness.apples.peers.tasks:PeerGraderTask",
        "ripeness.apples.peers.options:GRADER",
    ),
    "peer-defects": Entry(
        "A torchvision detector, to compare with the defect detector",
        "boxes",
        "ripeness.apples.peers.tasks:PeerDefectTask",
        "ripeness.apples.peers.options:DEFECTS",
    ),
    "study-graders": _apple_study(
        "the apple grader against published classifiers", "classes", "paper:GraderStudy", "GRADERS"
    ),
    "study-detectors": _apple_study(
        "the defect detector against published detectors", "boxes", "paper:DetectorStudy", "DETECTORS"
    ),
    "study-pruning": _apple_study(
        "ways to prune the defect detector", "boxes", "paper:PruningStudy", "PRUNING"
    ),
    "study-attention": _apple_study(
        "the defect detector's attention modules", "boxes", "paper:AttentionStudy", "ATTENTION"
    ),
    "study-gan-grader": _apple_study(
        "the apple grader with and without generated apples",
        "classes",
        "generated:GanGraderStudy",
        "GAN_GRADER",
    ),
    "study-gan-defects": _apple_study(
        "the defect detector with and without generated damage",
        "boxes",
        "generated:GanDefectStudy",
        "GAN_DEFECTS",
    ),
    "study-classifier": Entry(
        "Study: whether generated images make a stage classifier better",
        "stages",
        "ripeness.studies.classifier.study:ClassifierStudy",
        "ripeness.studies.classifier.options:PRESETS",
        study=True,
        shown_in="Balance",
    ),
    "compare": Entry(
        "A study: trains and scores two RipenessGANs, CycleGAN and DDPM, each for the whole budget",
        "stages",
        "ripeness.studies.compare.study:Comparison",
        "ripeness.studies.compare.options:PRESETS",
        study=True,
        shown_in="Compare",
    ),
}


def options_for(task: str, preset: str, changes: dict[str, Any]) -> Any:
    if task not in TASKS:
        raise InputError(f"There is no task '{task}'. Choose from: {', '.join(TASKS)}.")
    presets = TASKS[task].load_presets()
    if preset not in presets:
        raise InputError(f"'{task}' has no preset '{preset}'. Choose from: {', '.join(presets)}.")
    try:
        return type(presets[preset]).model_validate(presets[preset].model_dump() | changes)
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, item['loc']))}: {item['msg']}" for item in error.errors())
        raise InputError(f"Bad option for '{task}'. {'; '.join(problems)}.") from None
