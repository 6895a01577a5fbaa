from itertools import groupby

import gradio as gr
import pytest

from pages.server import access
from pages.train import runs
from ripeness.training import catalog
from ripeness.training.registry import TASKS
from ripeness.training.run import Status


def test_tasks_are_named_once_and_listed_by_group():
    labels = [entry.label for entry in TASKS.values()]
    assert len(set(labels)) == len(labels)
    assert [group for group, _ in groupby(each.split(":")[0] for each in labels)] == [
        "Ripening",
        "Apples",
        "Study",
    ]


def test_a_run_whose_data_is_gone_is_not_offered_to_resume(toy, monkeypatch):
    monkeypatch.setattr(access, "is_owner", lambda: True)
    catalog.create(catalog.folder_for("half"), catalog.plan("toy", toy)).write_status(Status(state="stopped"))
    with gr.Blocks():
        panel = runs.Runs(gr.Timer())
    assert panel.watch("half", runs.NO_OVERLAY, {})[panel.resume]["interactive"]
    toy.rmdir()
    shown = panel.watch("half", "deleted", {})
    assert not shown[panel.resume]["interactive"] and "cannot be resumed" in shown[panel.summary]
    assert shown[panel.overlay]["value"] == runs.NO_OVERLAY
    with pytest.raises(gr.Error, match="cannot be resumed"):
        runs.resume("half", None)
