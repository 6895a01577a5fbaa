"""The Train tab's pushing and pulling of weights."""

import html
from typing import Any

import gradio as gr

from pages.server.access import owner_only
from pages.train.runs import named
from ripeness.training import hub


def build(selected: gr.Textbox) -> None:
    with gr.Accordion("Share weights on the Hugging Face Hub", open=False):
        with gr.Row():
            repo = gr.Textbox(label="Model", placeholder="owner/name", max_lines=1)
            token = gr.Textbox(label="Token", type="password", placeholder="Empty uses this computer's login")
        public = gr.Checkbox(label="Make a new model public")
        with gr.Row():
            pushing = gr.Button("Push the selected run's weights", size="md")
            pulling = gr.Button("Load as a run", size="md")
    slow: dict[str, Any] = {"api_visibility": "undocumented", "show_progress_on": repo}
    pushing.click(push, [selected, repo, public, token], repo, api_name="train_push", **slow)
    pulling.click(pull, [repo, token], [selected, repo], api_name="train_pull", **slow)


@owner_only
def push(name: str, repo: str, public: bool, token: str | None) -> Any:
    address = hub.push(named(name), repo.strip(), public, token or None)
    gr.Info(f"Pushed to {html.escape(address)}", duration=30)
    return gr.skip()


@owner_only
def pull(repo: str, token: str | None) -> tuple[str, Any]:
    return hub.pull(repo.strip(), token or None).name, gr.skip()
