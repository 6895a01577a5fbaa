import csv
import io
import json
from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from typer.testing import CliRunner

import ripeness
from ripeness import checkpoints, cli
from ripeness.data.examples import examples
from ripeness.data.render import write_practice_set
from ripeness.data.staged import Item, StagedSet
from ripeness.evaluation.calendar import add_calendar, evaluate_calendar
from ripeness.ripening.ages import Age, FruitAge, to_csv
from ripeness.ripening.calendar import in_words
from ripeness.ripening.calendar_fit import fit_calendar, ripe_stages
from ripeness.ripening.methods.registry import crop_of

AVOCADO = examples("avocado")[0].path
STAGES = ["green", "turning", "ripe", "overripe"]


def series(name, celsius, stage_days, last=None):
    """A fruit photographed daily, which spends `stage_days` in each stage."""
    return [
        Item(
            Path(f"{name}-{day}"),
            day // stage_days,
            name,
            14 * (day + 0.5) / stage_days,
            day,
            celsius=celsius,
        )
        for day in range(last or 4 * stage_days)
    ]


def fitted(storages, more=()):
    train, val = (
        [
            item
            for celsius, days in storages.items()
            for n in range(4)
            for item in series(f"{split}{celsius}{n}", celsius, days)
        ]
        for split in "tv"
    )
    staged = StagedSet("plum", STAGES, [*train, *more], val, [])
    return fit_calendar(staged, {item.path: item.growth_day for item in val})


def test_a_known_pace_is_found_again_and_lies_between_for_other_temperatures():
    calendar = fitted({10: 8, 20: 2})
    for celsius, days in ((10, (13, 21)), (20, (3, 5))):
        ripe, overripe = calendar.forecast(7 if celsius == 10 else 10.5, celsius)
        assert (ripe[1], overripe[1]) == pytest.approx(days, abs=1)
    assert calendar.forecast(8, 20)[0][1] < calendar.forecast(8, 15)[0][1] < calendar.forecast(8, 10)[0][1]
    assert calendar.days_between(28, 14, 10) == pytest.approx(-8, abs=0.1)
    assert calendar.ripe_score.mean_error < 0.5 and calendar.ripe_score.coverage >= 0.8


@pytest.mark.parametrize("celsius", [4, 30, float("nan"), float("inf")])
def test_a_temperature_far_outside_is_refused(celsius):
    with pytest.raises(ripeness.InputError, match="from 7 to 23"):
        ripeness.age_all([], "avocado", celsius=celsius)


def test_fruit_that_never_ripened_lengthens_the_forecast():
    slow = [item for n in range(6) for item in series(f"slow{n}", 20, 8, last=10)]
    slow += series("slowest", 20, 8)
    assert fitted({20: 2}).forecast(3, 20)[0][1] <= 4
    assert fitted({20: 2}, slow).forecast(3, 20)[0][1] > 8


def test_no_calendar_or_temperature_is_invented():
    undated = [replace(item, calendar_day=None) for n in "abcd" for item in series(n, 20, 2)]
    for train in (undated, series("alone", 20, 2)):
        assert fit_calendar(StagedSet("plum", STAGES, train, train, []), {}) is None
    unstated = fitted({None: 2})
    assert unstated.forecast(3, None)[0][1] == pytest.approx(4, abs=0.5)
    with pytest.raises(ripeness.InputError, match="state no temperature"):
        unstated.forecast(3, 20)
    tomato = ripeness.age(examples("tomato")[0].path, celsius=20)
    assert "no calendar" in tomato.note and "days_to_ripe" not in tomato.as_json()["fruits"][0]


@pytest.mark.parametrize(
    ("names", "stages"),
    [
        ("underripe,breaking,ripe firm,ripe soft,overripe", (2, 4)),
        ("green,half ripe,ripe", (2, None)),
        ("green,turning,red,overripe", (2, 3)),
        ("Unripe,semi-ripe,fully_ripe,Over ripe,rotten", (2, 3)),
        ("green,yellow,spotted,brown", (1, 2)),
        ("green,red", (1, None)),
    ],
)
def test_the_ripe_and_overripe_stages_are_known_by_name(names, stages):
    assert ripe_stages(names.split(",")) == stages


@given(st.floats(0, 56), st.floats(0, 56), st.floats(7, 23))
def test_the_shipped_forecast_is_in_order_and_agrees_with_the_sliders_dates(day, other, celsius):
    calendar = crop_of(checkpoints.find("avocado")).calendar
    ripe, overripe = calendar.forecast(day, celsius)
    assert 0 <= ripe[0] <= ripe[1] <= ripe[2] <= overripe[2] and ripe[1] <= overripe[1]
    assert (ripe[2] == 0, overripe[2] == 0) == (day >= 22.4, day >= 44.8)
    assert calendar.days_between(day, other, celsius) * (other - day) >= 0
    if day < 22:
        assert calendar.days_between(day, 22.4, celsius) == pytest.approx(ripe[1])


@pytest.mark.parametrize(
    ("ripe", "overripe", "words"),
    [
        ((2, 3, 4), (6, 7, 9), "Ready on Thursday (Wednesday to Friday); use by Sunday"),
        ((1, 1, 1), None, "Ready tomorrow"),
        ((0, 0, 0), (6, 8, 9), "Ready now; use by Monday 11 May"),
        ((0, 0, 0), (1, 1, 2), "Ready now; use today"),
        ((0, 0, 0), (0, 0, 0), "Overripe"),
        (None, None, ""),
    ],
)
def test_a_forecast_in_words(ripe, overripe, words):
    assert in_words(FruitAge((0, 0, 1, 1), 0, "", ripe, overripe), date(2026, 5, 4)) == words


def test_the_command_gives_each_fruit_of_a_mixed_tray_its_own_days(tmp_path):
    hard, soft = ripeness.Ripening(AVOCADO).frames([3, 56], 500)
    tray = Image.fromarray(np.hstack([hard, soft]))
    tray.save(photo := tmp_path / "tray.png")

    def run(*options):
        return CliRunner().invoke(cli.app, ["age", str(photo), "gone.jpg", "--celsius", "10", *options])

    result = run("--json", "--out", str(tmp_path / "out"))
    found, gone = json.loads(result.stdout)
    assert result.exit_code == 1 and set(gone) == {"file", "error"}
    left, _, _, right = sorted(found["fruits"], key=lambda fruit: fruit["box"])
    assert list(left) == ["box", "growth_day", "stage", "days_to_ripe", "days_to_overripe"]
    assert left["box"][2] <= 500 <= right["box"][0]
    assert left["days_to_ripe"][1] > 3 and right["days_to_ripe"] == [0, 0, 0]
    assert Image.open(tmp_path / "out/tray_aged.jpg").size == tray.size
    rows = list(csv.DictReader(io.StringIO(run("--csv").stdout)))
    assert [float(row["days_to_ripe"]) for row in rows[:4]] == [f["days_to_ripe"][1] for f in found["fruits"]]
    assert "does not exist" in rows[4]["note"] and "Ready on" in run().stdout


def test_names_stay_text_in_a_spreadsheet():
    age = Age(1, "=a", "@b", [FruitAge((0, 0, 1, 1), 1, "=a")], "+c.jpg")
    (row,) = csv.DictReader(io.StringIO(to_csv([age])))
    assert (row["stage"], row["crop"], row["file"]) == ("'=a", "'@b", "'+c.jpg")


def test_training_on_dated_series_gives_a_calendar_with_its_error(tmp_path):
    data = write_practice_set(tmp_path / "berry", photos_per_stage=5)
    rows = [
        f"{photo.relative_to(data).as_posix()},{photo.stem},{3 * int(photo.parent.name[0])},15\n"
        for photo in data.glob("*/*/*.jpg")
    ]
    (data / "metadata.csv").write_text("file_name,fruit,calendar_day,celsius\n" + "".join(rows))
    weights = ripeness.train("ripenessgan", data, tmp_path / "run", steps=1, size=32, batch_size=2)
    calendar = crop_of(weights).calendar
    assert calendar.temperatures == [15] and "mean error" in calendar.summary()
    # The true wait is 9 days. The errors of an estimator of one step blur it toward riper fruit's.
    assert 4 < calendar.forecast(7, 15)[0][1] <= 9 and "ripe means 'dark'" in calendar.summary()
    assert add_calendar(weights, data) == crop_of(weights).calendar
    scores = evaluate_calendar(weights, data, "val")["until_ripe"]["15 C"]
    assert scores["mean_error"] == crop_of(weights).calendar.ripe_score.mean_error
    assert scores["constant_guess_error"] == 2
