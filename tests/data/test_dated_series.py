"""Dated series in one flat folder."""

import shutil
from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from ripeness.data.dates import parse_dates
from ripeness.data.labelling import labelling_of
from ripeness.data.patterns import NamePattern
from ripeness.data.report import describe
from ripeness.data.staged import read_staged
from ripeness.data.temperatures import parse_celsius
from ripeness.errors import InputError
from ripeness.training import background, catalog

COURSE = [("U", "green"), ("U", "green"), ("R", "red"), ("O", "overripe")]
PATTERN = "{fruit}_*_{date}_{stage}.png"
STAGES = ["U=unripe", "R=ripe", "O=overripe"]
DAYS = [0, 2, 4, 6]  # across the end of May
GROWTH = pytest.approx([56 / 3 * share for share in (0.25, 0.75, 1.5, 2.5)])


@pytest.fixture
def flat(tmp_path, photo):
    for fruit in range(6):
        for day, (letter, colour) in zip(DAYS, COURSE, strict=True):
            taken = date(2026, 5, 28) + timedelta(day + fruit)
            photo(tmp_path / "flat" / f"{fruit:02}_B_{taken}_{letter}.png", colour)
    return tmp_path / "flat"


def series(staged, fruit="03"):
    return sorted((i for i in staged.train + staged.val if i.fruit == fruit), key=lambda i: i.path.name)


def sheet_for(flat, header, cells):
    rows = [f"{p.name};{p.name[:2]};{p.stem[-1]};{cells(p)}" for p in sorted(flat.iterdir())]
    (sheet := flat.parent / "trial.csv").write_text("\n".join([f"File;Fruit;Stage;{header}", *rows]), "utf-8")
    return sheet


def test_a_pattern_gives_fruit_days_and_named_stages_and_changes_no_file(flat, photo):
    photo(flat / "colour chart.png")
    before = {path: path.read_bytes() for path in flat.iterdir()}
    staged = read_staged(flat, STAGES, labelling_of(PATTERN, None, None))
    assert staged.stages == ["unripe", "ripe", "overripe"]
    assert [item.calendar_day for item in series(staged)] == DAYS
    assert [item.growth_day for item in series(staged)] == GROWTH
    assert {item.fruit for item in staged.train}.isdisjoint(item.fruit for item in staged.val)
    assert before == {path: path.read_bytes() for path in flat.iterdir()}
    report = describe(flat, None, labelling=labelling_of(PATTERN, None, None))
    assert [row.name for row in report.rows] == ["U", "R", "O"]  # by their dates
    assert any("do not fit the pattern: 1, such as colour chart.png" in note for note in report.notes)


@pytest.mark.parametrize(
    ("header", "cell", "celsius"),
    [
        ("Temperature (°C)", "12,5", 12.5),
        ("Temp (°F)", "50", 10),
        ("storage", "T10", 10),
        ("storage", "Tam", 20),
        ("storage", "3", None),
        ("storage", "T1", None),
        ("celsius", "0", 0),
    ],
)
def test_a_sheet_outside_the_folder_gives_dates_and_temperatures(flat, header, cell, celsius):
    sheet = sheet_for(flat, f"Date;{header}", lambda p: f"{date.fromisoformat(p.name[5:15]):%d/%m/%Y};{cell}")
    own = series(read_staged(flat, STAGES, labelling_of(None, sheet, None)))
    assert [(item.calendar_day, item.celsius) for item in own] == [(day, celsius) for day in DAYS]
    assert [item.growth_day for item in own] == GROWTH


def test_exif_dates_a_series(flat):
    for path in flat.iterdir():
        exif = Image.Exif()
        taken = path.name[5:15].replace("-", ":") + " 09:30:00"
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = taken
        Image.open(path).copy().save(path, exif=exif.tobytes())
    staged = read_staged(flat, STAGES, labelling_of("{fruit}_B_*_{stage}", None, None))
    assert [item.calendar_day for item in series(staged)] == DAYS


def test_photos_without_dates_get_no_days(flat):
    staged = read_staged(flat, STAGES, labelling_of("{fruit}_B_*_{stage}", None, None))
    assert {(item.calendar_day, item.growth_day) for item in staged.train} == {(None, None)}


@given(
    st.dates(date(2000, 1, 1), date(2060, 1, 1)),
    st.sampled_from(["%Y-%m-%d", "%Y%m%d", "%Y/%m/%d 08:15", "%Y-%m-%dT10:00:00Z", "%d %B %Y", "%b %d, %Y"]),
)
def test_clear_dates_are_read_in_any_form(day, form):
    assert parse_dates([day.strftime(form)], "ymd") == {day.strftime(form): day}


def test_ambiguous_dates_are_refused_until_something_settles_them():
    with pytest.raises(InputError, match=r"may be 5 June 2026 or 6 May 2026\. .* --date-order dmy or mdy"):
        parse_dates(["05/06/2026", "06/06/2026"])
    assert parse_dates(["05/06/2026"], "mdy")["05/06/2026"] == date(2026, 5, 6)
    assert parse_dates(["05.06.2026", "28.05.2026"])["05.06.2026"] == date(2026, 6, 5)
    with pytest.raises(InputError, match="may be"):
        parse_dates(["26-05-28"])
    with pytest.raises(InputError, match="day first and some the month"):
        parse_dates(["28/05/2026", "05/29/2026"])
    with pytest.raises(InputError, match="'2026-02-30' is not a date"):
        parse_dates(["2026-02-30"])


def test_a_pattern_takes_folders_and_joins_a_fruits_parts(tmp_path):
    read = NamePattern("{celsius}/{fruit}-{fruit}_d{day}_{stage}").read(
        tmp_path / "T10/a-7_D03_half_ripe.JPG"
    )
    assert read == {"celsius": "T10", "fruit": "a_7", "day": "03", "stage": "half_ripe"}


@pytest.mark.parametrize("pattern", ["fruit_date", "{colour}", "{fruit", "{fruit}{stage}", "{date}_{date}"])
def test_a_bad_pattern_is_refused(pattern):
    with pytest.raises(InputError, match="name pattern"):
        labelling_of(pattern, None, None)


def test_bad_temperatures_and_names_are_refused(flat):
    with pytest.raises(InputError, match="line 2: the temperature is '68'"):
        parse_celsius("68", "line 2")
    with pytest.raises(InputError, match="No photo's name fits"):
        read_staged(flat, None, labelling_of("{date}+{stage}", None, None))
    with pytest.raises(InputError, match="same name"):
        read_staged(flat, ["U=a", "R=A"], labelling_of(PATTERN, None, None))


def test_one_number_for_fruits_in_two_storages_is_refused(flat, photo):
    for storage in ("T10", "T20"):
        photo(flat / f"{storage}_1_d2_U.png")
    with pytest.raises(InputError, match="Fruit 1 is at both 10 and 20 °C"):
        read_staged(flat, None, labelling_of("{celsius}_{fruit}_d{day}_{stage}", None, None))


def test_a_run_keeps_its_pattern_and_its_own_copy_of_the_sheet(flat, tmp_path):
    sheet = sheet_for(flat, "celsius", lambda _: 13)
    spec = catalog.plan("ripenessgan", flat, stages=STAGES, labelling=labelling_of(PATTERN, sheet, None))
    assert "--pattern '{fruit}_*_{date}_{stage}.png' --sheet" in background.command_for(
        spec, tmp_path / "run"
    )
    catalog.create(tmp_path / "run", spec)
    sheet.unlink()
    run = catalog.find(shutil.move(tmp_path / "run", tmp_path / "moved"))
    own = series(read_staged(run.spec.data, run.spec.stages, run.labelling))
    assert [(item.calendar_day, item.celsius) for item in own] == [(day, 13) for day in DAYS]
    catalog.delete(run)
    assert not run.folder.exists()
