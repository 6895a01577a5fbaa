"""The fruit's colour by day, over the range of the real fruits."""

from plotly import graph_objects as go

from pages.shared import look

AXES = {"Lightness L*": "140,140,150", "Green to red a*": "213,94,0", "Blue to yellow b*": "200,165,0"}


def colour_chart(
    key_days: list[int], lab: list[list[float]], real_range: list[list[list[float]]], own_day: float
) -> go.Figure:
    days, traces = list(range(len(real_range))), []
    for axis, (name, colour) in enumerate(AXES.items()):
        low, high = ([row[edge][axis] for row in real_range] for edge in (0, 2))
        band = {"fill": "toself", "fillcolor": f"rgba({colour},.18)", "mode": "none", "hoverinfo": "skip"}
        line = {"line": {"color": f"rgb({colour})", "width": 3}, "mode": "lines", "hovertemplate": "%{y:.1f}"}
        traces += [
            go.Scatter(x=days + days[::-1], y=low + high[::-1], legendgroup=name, showlegend=False, **band),
            go.Scatter(x=key_days, y=[row[axis] for row in lab], legendgroup=name, name=name, **line),
        ]
    mark = {"type": "line", "x0": own_day, "x1": own_day, "yref": "paper", "y0": 0, "y1": 1}
    layout = {
        "xaxis": {"title": "Growth day", "dtick": 7, "fixedrange": True},
        "yaxis": {"title": "CIELAB", "fixedrange": True},
        "shapes": [mark | {"line": {"dash": "dot", "color": "gray", "width": 1}}],
        "hovermode": "x",
    }
    return look.styled(go.Figure(traces, layout))
