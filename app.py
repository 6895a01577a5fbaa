"""Builds the pages and launches them. A Hugging Face Space runs this file."""

import gradio as gr

from pages import look

TABS: dict = {}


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
    build().launch(
        server_name=host,
        server_port=port,
        share=share,
        inbrowser=browser,
        theme=look.THEME,
        css_paths=look.STYLES,
        max_file_size="2gb",
        footer_links=["api", "settings"],
    )


if __name__ == "__main__":
    launch()
