"""Settings and wiring that every tab's events share."""

from typing import Any

import gradio as gr

PRIVATE: dict[str, Any] = {"api_visibility": "private"}
QUIET: dict[str, Any] = PRIVATE | {"show_progress": "hidden"}
# For `.success(None, hidden_file, js=SAVE_FILE)`: hand the browser a file that a click has just made.
SAVE_FILE = """file => {
    const link = document.createElement("a");
    if (file) Object.assign(link, { href: file.url, download: file.orig_name }).click();
}"""


def stop_on_leaving(tab: gr.Tab, timer: gr.Timer) -> None:
    """The other tabs make no requests while they are used, so polling ends with this one."""

    def leave(event: gr.SelectData) -> Any:
        return gr.skip() if event.value == tab.label else gr.Timer(active=False)

    assert isinstance(tab.parent, gr.Tabs)
    tab.parent.select(leave, None, timer, **QUIET)
