"""How often a visitor may ask, and how errors reach them. No server listens: the app is called in process."""

import gradio as gr
import pytest
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.testclient import TestClient

from pages.server import api, gate, internals, owner_key, rate
from pages.server.errors import plain_errors
from ripeness.errors import InputError


@pytest.fixture
def waiting(monkeypatch):
    monkeypatch.setattr(rate, "PER_MINUTE", 3)
    monkeypatch.setattr(internals, "waiting_requests", lambda app: requests)
    return (requests := [])


def gated(public):
    route = Route("/", lambda request: Response(), methods=["POST"])
    return Starlette(routes=[route], middleware=[Middleware(gate.Gate, public=public)])


def ask(app, host, times=1, headers=None):
    client = TestClient(app, client=(host, 1), headers=headers)
    return [client.post("/").status_code for _ in range(times)]


def test_one_visitor_is_refused_for_a_minute_and_others_are_served(waiting, monkeypatch):
    app = gated(public=True)
    assert ask(app, "192.0.2.1", 4) == [200, 200, 200, 429]
    assert ask(app, "192.0.2.1", headers={"X-Forwarded-For": "192.0.2.9"}) == [429]
    assert ask(app, "192.0.2.1", headers={owner_key.HEADER: owner_key.current()}) == [200]
    assert ask(app, "192.0.2.2") == [200]
    assert ask(app, "2001:db8::1", 3) + ask(app, "2001:db8::2") == [200, 200, 200, 429]
    app.middleware_stack.app.rate.began -= 60
    assert ask(app, "192.0.2.1") == [200]


@pytest.mark.parametrize(("public", "last"), [(False, 200), (True, 429)])
def test_this_computer_is_limited_only_on_a_public_launch(waiting, public, last):
    assert ask(gated(public), "127.0.0.1", 4)[-1] == last


def test_one_visitor_cannot_fill_the_queue(waiting):
    waiting += [Request({"type": "http", "client": ("192.0.2.1", 1)})] * rate.WAITING
    assert ask(gated(True), "192.0.2.1") + ask(gated(True), "192.0.2.2") == [429, 200]


def test_on_a_space_the_visitor_is_the_last_public_hop(monkeypatch):
    monkeypatch.setattr(rate, "is_space", lambda: True)
    hops = [(b"x-forwarded-for", b"forged, 100.1.1.1, 100.2.2.2, 10.0.0.7")]
    assert (
        rate.visitor_of(Request({"type": "http", "headers": hops, "client": ("10.0.0.8", 1)})) == "100.2.2.2"
    )


def test_a_page_gets_its_own_words_as_html_and_a_program_gets_text(tmp_path):
    with pytest.raises(gr.Error, match="Stage order &lt;b&gt;"), plain_errors():
        raise InputError("Give --stages", on_page="Type the Stage order <b>")
    (photo := tmp_path / "Tom's & co.jpg").write_text("no photo")
    for call in (lambda: api.grade_photo(str(photo), 0.5), lambda: api.ripen_photo(str(photo), "avocado", 9)):
        with pytest.raises(gr.Error) as refusal:
            call()
        assert photo.name in refusal.value.message
