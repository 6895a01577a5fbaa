"""Charts of class counts and of a classifier study. Class names are the user's text, and are escaped."""

from html import escape
from typing import Any

import numpy as np
from plotly import graph_objects as go

from pages.shared import look
from ripeness.ripening.methods.registry import METHODS
from ripeness.studies.classifier.scores import ROWS
from ripeness.studies.classifier.tables import rows_of

PLAIN = "#9a948d"
FIXED = {"fixedrange": True, "automargin": True}


def counts(before: dict[str, int], after: dict[str, int]) -> go.Figure:
    names = [escape(name) for name in before]
    added = [after[name] - count for name, count in before.items()]
    bars = [go.Bar(x=names, y=list(before.values()), name="Before", marker_color=PLAIN)]
    if any(added):
        bars.append(go.Bar(x=names, y=added, name="Synthetic", marker_color=METHODS["ripenessgan"].colour))
    layout = {
        "barmode": "stack",
        "hovermode": "x",
        "xaxis": FIXED | {"type": "category"},
        "yaxis": FIXED | {"title": "Training images"},
    }
    return look.styled(go.Figure(bars, layout), 250)


def accuracy(findings: dict[str, Any]) -> go.Figure:
    """Points and not bars, since the axis does not start at zero."""
    rows, points = rows_of(findings), []
    colours = [METHODS[key].colour if key in METHODS else PLAIN for key in ROWS if key in findings["rows"]]
    for score, symbol in [("balanced_accuracy", "circle"), ("accuracy", "diamond-open")]:
        mean, spread = ([100 * row[score][part] for row in rows.values()] for part in ("mean", "spread"))
        points.append(
            go.Scatter(
                x=mean,
                y=[name.replace(", ", ",<br>") for name in rows],
                error_x={"array": spread, "color": PLAIN, "thickness": 1, "visible": symbol == "circle"},
                marker={"symbol": symbol, "size": 11, "color": colours},
                mode="markers",
                name=score.replace("_", " ").capitalize(),
                hovertemplate="%{x:.1f}%",
            )
        )
    layout = {"xaxis": FIXED | {"ticksuffix": "%"}, "yaxis": FIXED | {"autorange": "reversed"}}
    return look.styled(go.Figure(points, layout), 110 + 32 * len(rows))


def confusion(findings: dict[str, Any], name: str) -> go.Figure:
    stages = [escape(stage) for stage in findings["stages"]]
    mean, spread = (np.array(rows_of(findings)[name]["confusion"][part]) for part in ("mean", "spread"))
    cells = go.Heatmap(
        x=stages,
        y=stages,
        z=(mean / mean.sum(1, keepdims=True)).tolist(),
        text=mean.tolist(),
        customdata=spread.tolist(),
        texttemplate="%{text:.0f}",
        textfont_color="#052e16",
        hovertemplate="%{y} taken for %{x}: %{text:.1f} ± %{customdata:.1f}<extra></extra>",
        colorscale=["#f0fdf4", "#22c55e"],
        zmin=0,
        zmax=1,
        showscale=False,
        xgap=2,
        ygap=2,
    )
    axis = FIXED | {"type": "category", "showgrid": False}
    layout = {
        "xaxis": axis | {"title": "Classifier's answer"},
        "yaxis": axis | {"title": "True stage", "autorange": "reversed"},
    }
    return look.styled(go.Figure(cells, layout), 320)
