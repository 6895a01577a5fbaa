"""The manual's figures are those of the measured files."""

import json
import re

import pytest

from docs import results


@pytest.mark.parametrize("page", results.PAGES, ids=lambda page: page.name)
def test_no_table_is_stale(page):
    text = page.read_text("utf-8")
    assert text == results.filled(text), "Run `python -m docs.results`."


def test_every_block_is_on_one_page():
    names = re.findall(r"<!--(?!end)([\w-]+)-->", "".join(page.read_text("utf-8") for page in results.PAGES))
    assert sorted(names) == sorted(results.BLOCKS)


def test_a_table_follows_its_file_and_says_when_an_aim_is_missed(tmp_path, monkeypatch):
    monkeypatch.setattr(results, "MEASURED", tmp_path)
    page = "<!--avocado-->\n| Day error | 9 |\n<!--end-->"
    assert "|" not in results.filled(page)
    (tmp_path / "ripening-avocado.json").write_text(json.dumps({"day_error": 3.6, "fid": 80}))
    assert "| Day error | 3.60 | ≤3.60 |\n| FID | 80.0 | ≤76.0, **missed** |\n" in results.filled(page)
