"""The owner's key, and the real app's link that carries it."""

import re
import stat

import httpx
import pytest
from playwright.sync_api import expect

from benchmarks.browser import CHROMIUM, chromium, running_app
from pages.server import owner_key
from ripeness.errors import InputError

ADDRESS = "http://127.0.0.1:7860/"


@pytest.fixture(autouse=True)
def no_key_set(monkeypatch):
    monkeypatch.delenv(owner_key.VARIABLE, raising=False)


def after_a_restart():
    owner_key._stored.cache_clear()
    return owner_key.current()


def test_the_key_is_private_and_outlives_a_restart(home):
    key, file = owner_key.current(), home / "owner-key"
    assert file.read_text() == key and stat.S_IMODE(file.stat().st_mode) == 0o600
    file.chmod(0o644)
    assert after_a_restart() == key and stat.S_IMODE(file.stat().st_mode) == 0o600
    file.write_text("")
    assert after_a_restart() not in ("", key)


def test_a_short_key_is_refused(monkeypatch):
    monkeypatch.setenv(owner_key.VARIABLE, "short")
    with pytest.raises(InputError, match="16 characters"):
        owner_key.current()


@pytest.mark.parametrize("variable", [("SYSTEM", "spaces"), (owner_key.VARIABLE, "a-key-of-ample-length")])
def test_a_spaces_or_a_set_key_is_neither_printed_nor_stored(variable, monkeypatch, capsys, home):
    monkeypatch.setenv(*variable)
    owner_key.announce(ADDRESS, browser=False)
    assert owner_key.current() not in capsys.readouterr().out and not home.exists()


@pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
def test_the_opened_link_signs_in_and_nothing_else_does(home, monkeypatch, capfd):
    opened, key = [], owner_key.current()
    monkeypatch.setattr(owner_key.webbrowser, "open", opened.append)
    with running_app(RIPENESS_OWNER_KEY="") as address, chromium() as browser:
        page = browser.new_page()
        page.set_default_timeout(120_000)
        page.goto(f"{address}/?key=wrong")
        page.get_by_role("tab", name="Train").click()
        page.get_by_label("Owner's key").wait_for()
        (printed,) = re.findall(r"http\S+key=\S+", capfd.readouterr().err)
        assert printed == f"{address}/?key={key}"
        cookie = httpx.get(printed, trust_env=False).headers["set-cookie"]
        assert "HttpOnly" in cookie and "SameSite=strict" in cookie

        owner_key.announce(f"{address}/", browser=True)
        assert key not in opened[0] and stat.S_IMODE((home / "owner-link.html").stat().st_mode) == 0o600
        page.goto(opened[0], wait_until="commit")
        page.get_by_role("tab", name="Train").click()
        page.get_by_role("button", name="Start training").wait_for()
        expect(page).to_have_url(f"{address}/")
