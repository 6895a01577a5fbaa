"""The Train tab's HTML and charts. Every name in them is the user's text, and is escaped."""

from dataclasses import replace
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import plotly.graph_objects as go
from plotly.colors import qualitative
from tqdm import tqdm

from pages.shared import look
from ripeness.data import order
from ripeness.data.report import DatasetReport
from ripeness.data.splits import SPLITS
from ripeness.errors import InputError
from ripeness.photos import open_photo
from ripeness.training.options import as_text, parse_stages
from ripeness.training.registry import TASKS, options_for
from ripeness.training.run import Run, Status
from ripeness.urls import data_url

QUIET: dict[str, Any] = {"show_progress": "hidden", "api_visibility": "undocumented"}
LAYOUT_HINT = """<p class="hint">For a slider, make a folder for each stage, such as <code>green</code>,
<code>turning</code> and <code>red</code>, with one fruit in the middle of each photo, and zip them.
For the apple tasks, use a folder for each grade, or YOLO, COCO or VOC boxes.</p>"""
MOST_LISTED = 50
RESUMABLE = ("stopped", "failed")


def notice(text: str, kind: str = "warning") -> str:
    return f'<p class="notice {kind}">{escape(text)}</p>'


def task_label(task: str) -> str:
    """A run may be of a task that this version does not know."""
    return (task in TASKS and TASKS[task].label) or task


def sheet(report: DatasetReport, stages: str) -> str:
    """Counts and a contact sheet, in the typed order, and whatever is wrong with the data."""
    rows, warnings = report.rows, list(report.warnings)
    if typed := parse_stages(stages):
        by_label = {row.label: row for row in rows}
        try:
            labels = order.stated_order(list(by_label), typed)
            named = zip(labels, order.stated_names(labels, typed), strict=True)
            rows = [replace(by_label[label], name=name) for label, name in named]
        except InputError as error:
            warnings.insert(0, error.on_page)
    most = max((row.counts["train"] for row in rows), default=0) or 1
    parts = [notice(text) for text in warnings]
    for row in rows:
        counts = " · ".join(f"{row.counts[split]:,} {split}" for split in SPLITS if row.counts[split])
        parts.append(
            f'<div class="class-row"><b>{escape(row.name)}</b><span>{counts}</span>'
            f'{_bar(row.counts["train"] / most)}<div class="thumbs">'
            + "".join(f'<img alt="" src="{data_url(np.asarray(image))}">' for image in row.thumbnails)
            + "</div></div>"
        )
    copies = [
        " is a copy of ".join(str(p.relative_to(report.folder)) for p in pair) for pair in report.duplicates
    ]
    fate = "" if report.kind == "boxes" else ", left out of the later split"
    parts += [f'<p class="hint">{escape(note)}</p>' for note in report.notes]
    parts += [
        _listing("Unreadable files", ", left out", report.unreadable),
        _listing("Duplicates across splits", fate, copies),
    ]
    return "".join(parts)


def option_fields(task: str, preset: str) -> str:
    options = options_for(task, preset, {})
    schema = type(options).model_json_schema()["properties"]
    fields = []
    for name, value in options.model_dump(mode="json").items():
        text = as_text(value)
        choices = schema[name].get("enum", [True, False] if isinstance(value, bool) else [])
        attributes = f'name="{name}" data-preset="{escape(text)}"'
        field = f'<input {attributes} value="{escape(text)}">'
        if choices:
            items = (f"<option{' selected' if c == value else ''}>{escape(as_text(c))}" for c in choices)
            field = f"<select {attributes}>{''.join(items)}</select>"
        about = escape(schema[name].get("description", ""))
        fields.append(f"<label><span>{name}<small>{about}</small></span>{field}</label>")
    return "".join(fields)


def table(statuses: dict[Run, Status], selected: Run) -> str:
    rows = "".join(
        f'<tr data-run="{escape(run.name)}" aria-selected="{str(run == selected).lower()}">'
        f"<td><button>{escape(run.name)}</button></td>"
        f"<td class='wide'>{escape(task_label(run.spec.task))}</td>"
        f'<td><span class="state {status.state}">{status.state}</span></td><td>{_bar(status.progress)}</td>'
        f"<td class='wide'>{_time_left(status)}</td><td class='wide'>{_score(status)}</td></tr>"
        for run, status in statuses.items()
    )
    return (
        "<table><tr><th>Run</th><th class='wide'>Task</th><th>State</th><th>Progress</th>"
        f"<th class='wide'>Time left</th><th class='wide'>Validation</th></tr>{rows}</table>"
    )


def summary(run: Run, status: Status) -> str:
    figures = {
        "progress": f"{status.progress:.0%}",
        "time left": _time_left(status),
        "step": f"{status.step:,}",
        "last saved step": f"{status.saved_step:,}",
        "images a second": status.images_per_second and f"{status.images_per_second:g}",
        "memory": status.memory_mb and f"{status.memory_mb:,} MB",
        "GPU memory": status.gpu_memory_mb and f"{status.gpu_memory_mb:,} MB",
        "device": escape(status.device),
    }
    cells = "".join(
        f"<div><b>{value}</b><small>{name}</small></div>" for name, value in figures.items() if value
    )
    tab = TASKS[run.spec.task].shown_in if run.spec.task in TASKS else ""
    listed = f"The {tab} tab lists these results" if tab else "The other tabs list these weights"
    message = status.message or {
        "preparing": "Reading the photos and building the networks.",
        "stopping": "Saving, then stopping.",
        "finished": f"Ready. {listed} under the run's name.",
    }.get(status.state)
    note = notice(message, "warning" if status.state == "failed" else "") if message else ""
    if status.state in RESUMABLE and not run.spec.data.is_dir():
        note += notice(data_gone(run))
    return f'<h3>{escape(run.name)}</h3><div class="figures">{cells}</div>{note}'


def data_gone(run: Run) -> str:
    return f"{run.name} cannot be resumed: its data set is no longer at {run.spec.data}."


def curves(runs: list[tuple[str, list[dict[str, Any]]]], kind: str) -> go.Figure:
    """A line for each loss or score. A second run's lines are dotted, in the same colours."""
    figure = go.Figure()
    names = list(dict.fromkeys(name for _, rows in runs for row in rows for name in row.get(kind, {})))
    for (run, rows), dash in zip(runs, ("solid", "dot"), strict=False):
        for number, name in enumerate(names):
            if points := [(row["step"], row[kind][name]) for row in rows if name in row.get(kind, {})]:
                figure.add_scatter(
                    x=[step for step, _ in points],
                    y=[value for _, value in points],
                    name=escape(name if dash == "solid" else f"{name} ({run})"),
                    legendgroup=name,
                    showlegend=all(trace.legendgroup != name for trace in figure.data),
                    mode="lines+markers" if len(points) < 20 else "lines",
                    line={"dash": dash, "color": qualitative.T10[number % len(qualitative.T10)]},
                )
    if not names:
        figure.add_annotation(text="Nothing yet", showarrow=False, xref="paper", yref="paper")
        figure.update_xaxes(visible=False).update_yaxes(visible=False)
    return look.styled(figure, 320).update_layout(
        xaxis_title="step" + "".join(f" (dotted: {escape(run)})" for run, _ in runs[1:]),
        yaxis_title=kind,
        showlegend=True,
        uirevision=runs[0][0],
    )


def samples(latest: list[Path]) -> str:
    """Inline, because a file that Gradio serves can be fetched without signing in."""
    return "".join(
        f'<p class="hint">Samples at step {int(path.stem):,}</p>'
        f'<img alt="Samples" src="{data_url(np.asarray(open_photo(path)))}">'
        for path in latest
    )


def log(run: Run) -> str:
    return f"<pre>{escape(tail)}</pre>" if (tail := run.log_tail(10)) else ""


def _time_left(status: Status) -> str:
    return tqdm.format_interval(status.seconds_left) if status.seconds_left else ""


def _score(status: Status) -> str:
    return next((escape(f"{name} {value:.3g}") for name, value in status.validation.items()), "")


def _bar(share: float) -> str:
    return f'<div class="bar" title="{share:.0%}"><div style="width:{share:.1%}"></div></div>'


def _listing(title: str, fate: str, lines: list[str]) -> str:
    if not lines:
        return f'<p class="hint">{title}: none.</p>'
    items = "".join(f"<li>{escape(line)}</li>" for line in lines[:MOST_LISTED])
    heading = f"<summary>{title}: {len(lines):,}{fate}</summary>"
    return f'<details class="notice warning">{heading}<ul>{items}</ul></details>'
