"""Asking before something is deleted."""

from collections.abc import Callable
from typing import Any

import gradio as gr

from pages.train.views import QUIET, notice


class Question:
    """A hidden panel that asks whether to delete one named thing."""

    def __init__(self, elem_id: str) -> None:
        self.name = gr.Textbox(visible=False)  # what was asked about, whatever is selected by the answer
        with gr.Column(visible=False, variant="panel", elem_id=elem_id) as self.panel:
            text = gr.HTML()
            with gr.Row():
                self.yes = gr.Button("Delete for good", variant="stop", size="md")
                no = gr.Button("Keep it", size="md")
        self.parts = [self.name, text, self.panel]
        answers, close = [self.yes.click, no.click], f"{elem_id}_close"
        gr.on(answers, lambda: gr.update(visible=False), None, self.panel, api_name=close, **QUIET)

    @staticmethod
    def about(name: str, words: str) -> tuple[str, str, Any]:
        """The values for `parts` that put the question."""
        return name, notice(words), gr.update(visible=True)

    def on_yes(self, delete: Callable[[str], Any], outputs: list[Any], api_name: str) -> Any:
        return self.yes.click(delete, self.name, outputs, api_name=api_name, **QUIET)
