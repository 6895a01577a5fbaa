"""The files that reached the Hub, started alone as a Space, and what its visitors can do."""

import http.client
import sys
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest
from mock_hub import running_hub
from playwright.sync_api import expect

import app
from benchmarks.browser import CHROMIUM, chromium, running_app
from benchmarks.crowd import ACTIONS, Stranger
from benchmarks.visitor import Refused, Visitor
from pages.server import gate
from ripeness.cli.deploy import deploy
from ripeness.data.examples import examples

Space = namedtuple("Space", "address folder hub")
KEY = "a key of ample length"


@pytest.fixture(scope="module")
def space(tmp_path_factory, shared_home):
    folder, temporary = tmp_path_factory.mktemp("space"), tmp_path_factory.mktemp("temporary")
    with running_hub() as hub:
        deploy("grower/lab")
        for name, content in hub.spaces["grower/lab"]["files"].items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        variables = {
            "SYSTEM": "spaces",
            "SPACE_ID": "grower/lab",
            "SPACE_AUTHOR_NAME": "grower",
            "GRADIO_SSR_MODE": "true",
            "GRADIO_ANALYTICS_ENABLED": "False",
            **dict.fromkeys(["OAUTH_CLIENT_ID", "OAUTH_CLIENT_SECRET", "OAUTH_SCOPES"], "made-up"),
            **dict.fromkeys(
                ["HF_ENDPOINT", "OPENID_PROVIDER_URL", "SPACES_ZERO_DEVICE_API_URL"], hub.address
            ),
            "RIPENESS_HOME": shared_home,
            "RIPENESS_OWNER_KEY": KEY,
            "RIPENESS_DATA": "",
            "TMPDIR": str(temporary),
        }
        with running_app(str(folder / "app.py"), **variables) as address:
            yield Space(address, folder, hub)
    assert not [path for path in temporary.rglob("*") if path.suffix in (".jpg", ".png", ".zip")]


@pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
def test_every_tab_works_in_a_browser(space):
    with chromium() as browser:
        page, errors = browser.new_page(viewport={"width": 390, "height": 800}), []
        page.set_default_timeout(120_000)
        page.route(lambda url: not url.startswith(space.address), lambda route: route.abort())
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(space.address)
        page.wait_for_selector(".viewer[data-state=ready]")
        page.keyboard.press("ArrowRight")
        expect(page.locator(".readout b")).to_have_text("Day 43")
        for tab, result in {
            "Compare": "#compare-viewer [data-method=ripenessgan]",
            "Balance": "#balance-run",
            "Grade": "#grade-headline :text('1 defective')",
            "Train": "button:has-text('Sign in with Hugging Face')",
        }.items():
            page.get_by_role("tab", name=tab).press("Enter")
            page.wait_for_selector(result)
            assert page.evaluate("document.documentElement.scrollWidth") <= 390
        page.get_by_label("Owner's key").fill(KEY)
        page.keyboard.press("Enter")
        page.get_by_role("button", name="Start training").wait_for()
        assert not errors and not page.locator(".toast-body.error").count()


def test_visitors_at_once_each_get_their_own_results_without_gps_tags(space, tmp_path):
    def visit(number):
        stranger = Stranger(space.address, number, tmp_path)
        for action in (action for action in ACTIONS if "ddpm" not in action.__name__):  # which is slow
            action(stranger)  # each checks its own answers
        return stranger.name

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(visit, [0, 1])) == ["visitor00", "visitor01"]


def test_only_the_apps_own_outputs_are_served(space, shared_home):
    visitor, asked = Visitor(space.address), len(space.hub.requests)
    (private := Path(shared_home, "private.jpg")).write_bytes(examples("avocado")[0].path.read_bytes())
    for path in (space.folder / "app.py", private, f"{space.hub.address}/photo.jpg"):
        assert visitor.http.get(f"/gradio_api/file={path}").status_code == 403
        visitor.values[visitor.find("Ripen", "uploadbutton")] = {
            "path": str(path),
            "meta": {"_type": "gradio.FileData"},
        }
        with pytest.raises((Refused, RuntimeError), match=r"fetches no addresses|no reason"):
            visitor.fire("Ripen", "uploadbutton", "upload")
    assert len(space.hub.requests) == asked


def test_a_visitors_large_upload_is_refused_before_it_is_read(space):
    def status(**headers):
        connection = http.client.HTTPConnection(space.address.removeprefix("http://"), timeout=120)
        length = {"Content-Length": str(gate.VISITOR_MB * 10**6 + 1)}
        connection.request("POST", "/gradio_api/upload", headers=length | headers)
        return connection.getresponse().status

    assert status() == 413
    assert status(Cookie=f"ripeness_owner={KEY.replace(' ', '%20')}") == 400  # let through, and is no form


def test_on_zero_gpu_there_is_a_gpu_function_and_room_in_the_queue(monkeypatch):
    decorated = []
    stand_in = SimpleNamespace(GPU=lambda function, duration: decorated.append(function) or function)
    monkeypatch.setitem(sys.modules, "spaces", stand_in)
    monkeypatch.setenv("SPACES_ZERO_GPU", "true")
    demo = app.build()
    assert decorated[0] in [event.fn for event in demo.fns.values()]
    assert demo._queue.max_size > 100
    assert "cannot run on ZeroGPU" in str(demo.get_config_file()["components"])
