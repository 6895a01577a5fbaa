"""The lot report, and the commands that write it."""

import re
import shutil
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from ripeness.cli import app
from ripeness.data.examples import examples
from ripeness.errors import InputError
from ripeness.lots.ages import age_report, readiness_by_day, stage_counts
from ripeness.lots.report import check_report
from ripeness.ripening.ages import Age, FruitAge
from ripeness.ripening.calendar import in_words

MONDAY = date(2026, 6, 1)
STAGES = ["hard", "<b>ripe</b>", "soft"]
NOW = (0, 0, 0)


def fruit(stage, ripe=None, overripe=None):
    return FruitAge((10, 10, 200, 200), 10 + 18 * stage, STAGES[stage], ripe, overripe)


TRAY = [fruit(0, (1, 2, 3), (3, 4, 5))] * 6 + [fruit(1, NOW, (1, 1.2, 2))] * 2 + [fruit(2, NOW, NOW)] * 4


@pytest.fixture
def ages(tmp_path, photo):
    file = photo(tmp_path / "private" / "a&b.jpg", size=(300, 300))
    tray = Age(10, "hard", "pear", TRAY, str(file), (300, 300), STAGES, 10)
    return [tray, Age(file=str(file.with_name("gone.jpg")), error=f"{file.with_name('gone.jpg')} is gone.")]


def test_a_lot_is_counted_by_stage_and_by_day(ages):
    assert list(stage_counts(ages).values()) == [6, 2, 4]
    days = [(day["Not yet"], day["Ready"], day["Overripe"]) for day in readiness_by_day(TRAY)]
    assert days == [(6, 2, 4), (6, 0, 6), (0, 6, 6), (0, 6, 6), (0, 0, 12)]
    assert not readiness_by_day([fruit(0)])


@given(st.floats(0.1, 3), st.floats(0, 3))
def test_the_chart_and_the_words_give_the_same_last_day(ripe, longer):
    one = fruit(0, (ripe,) * 3, (ripe + longer,) * 3)
    last = max(day for day, counts in enumerate(readiness_by_day([one])) if counts["Ready"])
    names = ["today", "tomorrow", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
    assert in_words(one, MONDAY).endswith(names[last])


def test_the_report_stands_alone_keeps_text_as_text_and_names_no_folder(ages):
    page = age_report(ages, MONDAY).html("<script>alert(1)</script> Müller", MONDAY)
    assert "&lt;script&gt;alert(1)&lt;/script&gt; Müller" in page and "1 June 2026" in page
    assert "<script" not in page and "<b>ripe" not in page and "a&amp;b.jpg" in page
    assert re.findall(r'(?:src|href)="(.{15})', page) == ["data:image/jpeg"]
    assert "kept at 10 °C" in page and "Ready on Wednesday (tomorrow to Thursday); use by Thursday" in page
    assert "private" not in page and "gone.jpg is gone." in page and "Not counted: 1 of 2 photos" in page


def test_only_an_unchanged_report_is_replaced(ages, tmp_path):
    report, target = age_report(ages, MONDAY), tmp_path / "lot.html"
    assert report.save(target, "first") == report.save(target, "second") == target
    target.write_bytes(edited := target.read_bytes().replace(b"second", b"signed"))
    assert report.save(target) != target and target.read_bytes() == edited


def test_a_bad_request_is_refused(tmp_path):
    for target, name in [(None, "Lot 7"), (tmp_path, None), (tmp_path / "photo.png", None)]:
        with pytest.raises(InputError, match="--report"):
            check_report(target, name)


@pytest.mark.parametrize(
    ("command", "crop", "heading"), [("age", "avocado", "by stage: avocado"), ("grade", "apple", "by grade")]
)
def test_both_commands_write_it(command, crop, heading, tmp_path):
    photo, target = shutil.copy(examples(crop)[0].path, tmp_path / "tray.jpg"), tmp_path / "lot.html"
    done = CliRunner().invoke(app, [command, str(photo), "--report", str(target), "--lot", "Bay 4"])
    assert done.exit_code == 0, done.output
    page = target.read_text("utf-8")
    assert "<h1>Bay 4</h1>" in page and heading in page and page.count("<img") == 1
