"""Builds the pages and launches them. A Hugging Face Space runs this file."""

import gc
import os
import signal
import threading

import gradio as gr
from starlette.middleware import Middleware

from pages.balance import tab as balance
from pages.compare import tab as compare
from pages.grade import tab as grade
from pages.ripen import tab as ripen
from pages.server import api, gate, internals, owner_key, upkeep, zero_gpu
from pages.shared import look
from pages.train import tab as train


def build() -> gr.Blocks:
    with gr.Blocks(title="Ripeness Lab", analytics_enabled=False) as demo:
        gr.HTML(look.HEADER)
        with gr.Tabs():
            with gr.Tab("Ripen") as tab:
                picked = ripen.build(demo, tab)
            with gr.Tab("Compare") as tab:
                compare.build(tab, picked)
            for name, page in {"Balance": balance, "Grade": grade, "Train": train}.items():
                with gr.Tab(name) as tab:
                    page.build(demo, tab)
        api.build()
        zero_gpu.build()
    return demo.queue(max_size=500)  # on ZeroGPU, Gradio would let only one event wait


def launch(
    host: str | None = None, port: int | None = None, share: bool = False, browser: bool = False
) -> None:
    owner_key.current()  # refuse a weak one before listening
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that visitors' files are still deleted
    upkeep.skip_gpu_imports()
    internals.turn_off_extras()
    with upkeep.private_folder():
        demo = build()
        listening = host or os.environ.get("GRADIO_SERVER_NAME", "127.0.0.1")
        public = share or listening not in ("127.0.0.1", "localhost", "::1", "[::1]")
        ready = internals.hold_events(demo)
        _, address, _ = demo.launch(
            server_name=host,
            server_port=port,
            share=share,
            theme=look.THEME,
            css_paths=look.STYLES,
            max_file_size=gate.OWNER_FILE,
            app_kwargs={"middleware": [Middleware(gate.Gate, public=public)], "lifespan": upkeep.running},
            state_session_capacity=upkeep.SESSIONS,
            ssr_mode=False,  # a Space's default, whose proxy would take uploads past the gate
            footer_links=["api", "settings"],
            run_history=False,  # it would keep a Hub token in the browser
            prevent_thread_lock=True,
        )
        # A browser in a terminal would hold this thread until it is closed.
        threading.Thread(target=owner_key.announce, args=(address, browser), daemon=True).start()
        ripen.warm_up()  # while the browser loads the page
        gc.freeze()  # or every full collection walks through all that the libraries hold
        gc.enable()
        ready.set()
        demo.block_thread()


if __name__ == "__main__":
    launch()
