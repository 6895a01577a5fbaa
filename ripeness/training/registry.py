"""Every task and study that can be trained. The command and the page both read this list."""

from dataclasses import dataclass, replace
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
    label: str = ""  # its group and its name, for people

    def load_presets(self) -> dict[str, Any]:
        return resolve_name(self.presets)


def _task(label: str, summary: str, data: Data, task: str, presets: str = "PRESETS") -> Entry:
    """`task` is a "module:Class" in this package. Its presets are in the options.py beside that module."""
    folder = task.rpartition(".")[0]
    return Entry(summary, data, f"ripeness.{task}", f"ripeness.{folder}.options:{presets}", label=label)


def _study(name: str, tab: str, summary: str, data: Data, study: str, presets: str = "PRESETS") -> Entry:
    return replace(
        _task(f"Study: {name}", summary, data, f"studies.{study}", presets), study=True, shown_in=tab
    )


def _apple_study(name: str, about: str, data: Data, study: str, presets: str) -> Entry:
    return _study(name, "Grade", f"Study: {about}", data, f"apples.{study}", presets)


# Tasks are built on this folder, so all of them, the ripening methods too, are named here and not imported.
_METHODS = resolve_name("ripeness.ripening.methods.registry:METHODS").values()
TASKS = {
    **{
        m.task: _task(f"Ripening: {m.label}", m.summary, "stages", f"ripening.methods.{m.trainer}")
        for m in _METHODS
        if m.trainer
    },
    "matte": _task(
        "Ripening: fruit outlines only",
        "The fruit matte alone, for one crop or several",
        "stages",
        "seeing.task:MatteTask",
    ),
    "grader": _task(
        "Apples: grader",
        "Grades a cropped apple unripe, ripe or defective",
        "classes",
        "apples.teach_task:grader_task",
        "GRADER",
    ),
    "finder": _task(
        "Apples: finder", "Finds each apple in a photo", "boxes", "apples.detector_task:FinderTask", "FINDER"
    ),
    "defects": _task(
        "Apples: defect detector",
        "Boxes the defects on an apple",
        "boxes",
        "apples.detector_task:DefectTask",
        "DEFECTS",
    ),
    "damage": _task(
        "Apples: damage generator", "Draws damage on sound apples", "boxes", "apples.gan.task:DamageTask"
    ),
    "peer-grader": _task(
        "Apples: a published classifier",
        "A published classifier, to compare with the grader",
        "classes",
        "apples.peers.tasks:PeerGraderTask",
        "GRADER",
    ),
    "peer-defects": _task(
        "Apples: a published detector",
        "A torchvision detector, to compare with the defect detector",
        "boxes",
        "apples.peers.tasks:PeerDefectTask",
        "DEFECTS",
    ),
    "study-graders": _apple_study(
        "apple graders",
        "the apple grader against published classifiers",
        "classes",
        "paper:GraderStudy",
        "GRADERS",
    ),
    "study-detectors": _apple_study(
        "defect detectors",
        "the defect detector against published detectors",
        "boxes",
        "paper:DetectorStudy",
        "DETECTORS",
    ),
    "study-pruning": _apple_study(
        "pruning", "ways to prune the defect detector", "boxes", "paper:PruningStudy", "PRUNING"
    ),
    "study-attention": _apple_study(
        "attention modules",
        "the defect detector's attention modules",
        "boxes",
        "paper:AttentionStudy",
        "ATTENTION",
    ),
    "study-gan-grader": _apple_study(
        "generated apples, for grading",
        "the apple grader with and without generated apples",
        "classes",
        "generated:GanGraderStudy",
        "GAN_GRADER",
    ),
    "study-gan-defects": _apple_study(
        "generated damage, for detecting",
        "the defect detector with and without generated damage",
        "boxes",
        "generated:GanDefectStudy",
        "GAN_DEFECTS",
    ),
    "study-classifier": _study(
        "does balancing help?",
        "Balance",
        "Study: whether generated images make a stage classifier better",
        "stages",
        "classifier.study:ClassifierStudy",
    ),
    "compare": _study(
        "ripening methods compared",
        "Compare",
        "A study: trains and scores two RipenessGANs, CycleGAN and DDPM, each for the whole budget",
        "stages",
        "compare.study:Comparison",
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
