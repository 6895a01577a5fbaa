"""What every tab shares: theme, header, static files and the way errors are shown."""

import html
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import gradio as gr
from plotly.graph_objects import Figure

from ripeness.errors import InputError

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


@contextmanager
def plain_errors() -> Iterator[None]:
    """Show what the user can fix as a message. Also works as a decorator: `@plain_errors()`."""
    try:
        yield
    except InputError as error:
        raise gr.Error(html.escape(str(error)), print_exception=False) from None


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
