"""Builds the pages and launches them. A Hugging Face Space runs this file."""

import gradio as gr

from pages import access, grade, look, ripen, train

TABS = {"Ripen": ripen, "Grade": grade, "Train": train}


def build() -> gr.Blocks:
    with gr.Blocks(title="Ripeness Lab", analytics_enabled=False, delete_cache=(600, 3600)) as demo:
        gr.HTML(look.HEADER)
        with gr.Tabs():
            for name, page in TABS.items():
                with gr.Tab(name) as tab:
                    page.build(demo, tab)
    return demo


def launch(
    host: str | None = None, port: int | None = None, share: bool = False, browser: bool = False
) -> None:
    access.owner_key()  # refuse a weak one before listening
    demo = build()
    demo.launch(
        server_name=host,
        server_port=port,
        share=share,
        inbrowser=browser,
        theme=look.THEME,
        css_paths=look.STYLES,
        max_file_size="2gb",
        footer_links=["api", "settings"],
        run_history=False,  # it would keep a Hub token in the browser
        prevent_thread_lock=True,
    )
    access.announce(demo)
    demo.block_thread()


if __name__ == "__main__":
    launch()
