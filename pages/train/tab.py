"""The Train tab: the owner's gate, the runs, and the form for a new one."""

import os
from typing import Any

import gradio as gr

from pages.server import access
from pages.shared import events, look
from pages.train import hub
from pages.train.form import Form
from pages.train.runs import Runs
from pages.train.views import QUIET, notice
from ripeness.training import space

POLL_SECONDS = 2
# Another tab's button names a task in `window.trainTask`, then opens this one.
_ASKED_TASK = "task => { const asked = window.trainTask; window.trainTask = null; return asked ?? task; }"
# The reload takes the owner's runs off every tab.
_SIGN_OUT = "async () => { await fetch('?sign-out', { method: 'POST' }); location.reload(); }"


def build(demo: gr.Blocks, tab: gr.Tab) -> None:
    if note := space.training_note():
        gr.HTML(notice(note), elem_classes="train", padding=False)
    with gr.Column(visible=False) as gate:
        gr.Markdown(
            "Training uses this server's disk and processor, so only its owner may start or see runs."
        )
        if hub_sign_in := demo.space_id and os.environ.get("OAUTH_CLIENT_ID"):
            gr.LoginButton()
        key = gr.Textbox(
            label="Owner's key",
            type="password",
            info="Open the link that the app printed at its launch, or type what follows its key=.",
        )
        sign_in = gr.Button("Sign in with the key", variant="primary")
    with gr.Column(visible=False, elem_classes="train") as workspace:
        timer = gr.Timer(POLL_SECONDS, active=False)
        runs = Runs(timer)
        form = Form(runs)
        hub.build(runs.selected)
        with gr.Row():
            gr.Button("Sign out", size="md", scale=0).click(None, js=_SIGN_OUT)
            if hub_sign_in:
                gr.LoginButton(size="md", scale=0, logout_value="Sign out of Hugging Face ({})")

    def enter(task: str) -> dict[Any, Any]:
        owner = access.is_owner()
        shown = {
            gate: gr.update(visible=not owner),
            workspace: gr.update(visible=owner),
            timer: gr.Timer(active=owner),
        }
        return shown | (form.choices(task) if owner else {})

    def check_key(task: str) -> dict[Any, Any]:
        if not access.is_owner():
            raise gr.Error("That is not the owner's key.", print_exception=False)
        return enter(task)

    outputs = [gate, workspace, timer, form.data.choice, form.start_from, form.device]
    entered = tab.select(enter, form.task, outputs, api_name="train_enter", **QUIET)
    runs.refresh_after(entered)
    entered.then(None, form.task, form.task, js=_ASKED_TASK)
    keeping = gr.on([sign_in.click, key.submit], None, key, key, js=look.static("train/sign-in.js"))
    runs.refresh_after(keeping.then(check_key, form.task, outputs, api_name="train_sign_in", **QUIET))
    events.stop_on_leaving(tab, timer)
