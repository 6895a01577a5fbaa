"""What every tab shares: theme, header and static files."""

from pathlib import Path

import gradio as gr
from plotly.graph_objects import Figure

PAGES = Path(__file__).parents[1]
STYLES = sorted(PAGES.glob("*/*.css"), key=lambda file: file.parent.name != "shared")  # a tab's own come last
HEADER = """<header class="masthead">
<h1>Ripeness Lab</h1><p>Ripen fruit, grade apples, train on your own photos.</p>
</header>"""
# System fonts: the page asks no other server for anything.
THEME = gr.themes.Base(
    primary_hue="green",
    neutral_hue="stone",
    radius_size="lg",
    font=["system-ui", "sans-serif"],
    font_mono=["ui-monospace", "monospace"],
).set(
    body_text_color_subdued="*neutral_500",
    body_text_color_subdued_dark="*neutral_400",
    color_accent="*primary_600",
    button_primary_background_fill="*primary_700",
    button_primary_background_fill_dark="*primary_700",
    button_primary_background_fill_hover="*primary_800",
    button_primary_background_fill_hover_dark="*primary_600",
)


def static(name: str) -> str:
    return (PAGES / name).read_text(encoding="utf-8")


def viewer(tab: str) -> gr.HTML:
    """A picture that the browser draws itself, from the HTML and the script named after the tab."""
    page, script = static(f"{tab}/{tab}.html"), static("shared/days.js") + static(f"{tab}/{tab}.js")
    return gr.HTML(page, js_on_load=script, apply_default_css=False, elem_id=f"{tab}-viewer")


def styled(figure: Figure, height: int = 300) -> Figure:
    """Make a chart readable on the light and the dark page."""
    grid = {"gridcolor": "rgba(128,128,128,.2)", "zeroline": False}
    figure.update_xaxes(**grid).update_yaxes(**grid)
    return figure.update_layout(
        template="none",
        height=height,
        margin={"l": 50, "r": 12, "t": 30, "b": 42},
        paper_bgcolor="rgba(0,0,0,0)",
        plot_bgcolor="rgba(0,0,0,0)",
        font={"color": "#85807a", "family": "system-ui, sans-serif"},
        legend={"orientation": "h", "y": 1.02, "yanchor": "bottom"},
    )
