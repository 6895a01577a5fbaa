"""A comparison's charts. A method has the same colour in all of them."""

from html import escape
from typing import Any

from plotly import graph_objects as go

from pages.shared import look
from ripeness.ripening.methods.registry import METHODS
from ripeness.studies.compare.tables import REAL, SCORES, by_method

COLOURS = {method.label: method.colour for method in METHODS.values()}


def by_stage(findings: dict[str, Any], size: int, score: str) -> go.Figure:
    stages = [escape(stage) for stage in findings["stages"][1:]]
    rows = by_method(findings, size).items()
    lines = [_line(name, stages, row[score]) for name, row in rows if score in row]
    return _chart(lines, {"title": "Stage", "type": "category"}, SCORES[score][0])


def over_time(findings: dict[str, Any]) -> go.Figure:
    rows = by_method(findings, findings["sizes"][0])
    minutes = [point["minutes"] for row in rows.values() for point in row.get("curve", [])]
    ends = [{"minutes": end} for end in (min(minutes), max(minutes))]
    lines = []
    for name, row in rows.items():
        points = row.get("curve") or [end | {"fid": row["curve_fid"]} for end in ends]
        lines.append(_line(name, [point["minutes"] for point in points], [point["fid"] for point in points]))
    return _chart(lines, {"title": "Training minutes"}, f"FID ↓, of {findings['curve_samples']} a stage")


def _line(name: str, x: list, y: list) -> go.Scatter:
    line = {"color": COLOURS.get(name, "#888"), "dash": "dot" if name == REAL else "solid"}
    return go.Scatter(x=x, y=y, name=name, line=line, mode="lines+markers", hovertemplate="%{y:.3g}")


def _chart(lines: list[go.Scatter], across: dict[str, str], title: str) -> go.Figure:
    axes = {"xaxis": across | {"fixedrange": True}, "yaxis": {"title": title, "fixedrange": True}}
    return look.styled(go.Figure(lines, axes | {"hovermode": "x"}), 360)
