"""With this folder on PYTHONPATH, every process that a test starts knows the toy task."""

from ripeness.training.registry import TASKS, Entry

TASKS["toy"] = Entry("A toy", "stages", "toy_task:ToyTask", "toy_options:PRESETS")
