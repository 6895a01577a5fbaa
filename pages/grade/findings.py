"""An apple study's findings as two charts and a line on the method."""

from html import escape

from plotly import graph_objects as go

from pages.shared import look
from ripeness.studies.apples import tables
from ripeness.studies.apples.findings import Findings, Row
from ripeness.studies.results import Results
from ripeness.words import counted

TRAINED, OTHERS = "#16a34a", "#a8a29e"  # grey rows did not have the study's budget


def method(results: Results, findings: Findings) -> str:
    ((unit, amount),) = results.budget.items()
    settings = findings.settings
    budget = f"{amount:g} steps" if unit == "steps" else f"{60 * amount:g} processor-seconds"
    count = settings["seeds"]
    seeds = f"the mean ± standard deviation of {count} seeds" if count > 1 else "of one seed"
    start = "ImageNet" if settings["weights"] == "imagenet" else "random"
    tuned = settings.get("tuning_seeds")
    notes = {f"{row.name}: {row.note}." for row in findings.rows if row.runs and row.note}
    lines = [
        f"Data: {results.data}, {counted(findings.photos, f'{findings.split} photo')}.",
        f"Scores are percentages, {seeds}.",
        f"A run has {budget} at {settings['size']} px from {start} weights, on {results.hardware}.",
        "It is then pruned, and trains for half as long again." if "prune_share" in settings else "",
        "A fine-tuned row starts from the shipped model, and gets half that." if tuned else "",
        "A short budget shows what learns soonest, not what ends best.",
        f"FPS is one crop at a time in {findings.runtime}." if findings.runtime else "",
        "Dots are single seeds." if count > 1 else "",
        "" if all(row.images for row in findings.rows) else "Grey bars did not train at this budget.",
    ]
    return " ".join(filter(None, [*lines, *sorted(notes)]))


def charts(findings: Findings) -> tuple[go.Figure, go.Figure]:
    """The headline score, and beside it the speed, or validation where the rows are one network."""
    title = tables.title(findings.score)
    scores = _scores(findings, findings.score, f"{title} on {findings.split} photos, %")
    if not findings.runtime:
        return scores, _scores(findings, "val", f"{title} on validation photos, %")
    timed = [row for row in findings.rows if row.ms]
    return scores, _bars(timed, [1000 / (row.ms or 1) for row in timed], "Frames a second", ".0f")


def _scores(findings: Findings, score: str, title: str) -> go.Figure:
    rows = [row for row in findings.rows if row.values(score)]
    figure = _bars(rows, [100 * (row.mean(score) or 0) for row in rows], title, ".1f")
    seeds = [
        (100 * value, escape(row.name)) for row in rows if len(row.runs) > 1 for value in row.values(score)
    ]
    return figure.add_scatter(
        x=[value for value, _ in seeds],
        y=[name for _, name in seeds],
        mode="markers",
        marker={"color": "white", "size": 7, "line": {"color": "#333", "width": 1}},
        hovertemplate="One seed: %{x:.1f}<extra></extra>",
    )


def _bars(rows: list[Row], values: list[float], title: str, form: str) -> go.Figure:
    labels = [escape(row.name) for row in rows]
    colours = [TRAINED if row.images else OTHERS for row in rows]
    figure = go.Figure(go.Bar(x=values, y=labels, orientation="h", marker_color=colours, hoverinfo="skip"))
    # Names go above the bars, where a phone has room for them.
    for label, value in zip(labels, values, strict=True):
        text = f"{label}: <b>{value:{form}}</b>"
        figure.add_annotation(text=text, x=0, y=label, xanchor="left", yshift=17, showarrow=False)
    figure.update_xaxes(title=title, fixedrange=True, rangemode="tozero")
    figure.update_yaxes(visible=False, fixedrange=True, type="category", range=[len(rows) - 0.6, -0.7])
    return look.styled(figure, 70 + 42 * len(rows)).update_layout(
        showlegend=False, bargap=0.64, margin={"l": 8, "t": 8}
    )
