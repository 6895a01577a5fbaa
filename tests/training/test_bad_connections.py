"""A Hub or a download that refuses, hangs or breaks off, played by a local server."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import huggingface_hub
import pytest
from huggingface_hub import constants, file_download
from huggingface_hub.utils import _http

import ripeness
from ripeness import checkpoints
from ripeness.data import download
from ripeness.errors import InputError
from ripeness.nn.mobilenet import mobilenet
from ripeness.nn.pretrained import RESNET, pretrained
from ripeness.training import catalog, hub
from ripeness.training.run import Run

PATIENCE = 0.05  # seconds, in place of every real time limit
TROUBLES = ["refuses", "is down", "hangs", "hangs up", "stalls", "breaks off"]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        site, name = self.server.site, self.path.rpartition("/")[2]
        trouble = site.trouble if site.only in (None, name) else None
        content = site.files.get(name, bytes(100) if trouble else None)
        if trouble == "hangs":
            site.over.wait()
        if trouble in ("hangs", "hangs up"):
            return
        self.send_response({"refuses": 403, "is down": 503}.get(trouble, 200 if content else 404))
        if not content:
            self.send_header("X-Error-Code", "EntryNotFound")
        content = content or b""
        self.send_header("Content-Length", len(content))
        self.send_header("ETag", f'"{hashlib.sha1(content).hexdigest()}"')
        self.send_header("X-Repo-Commit", "c" * 40)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content[: len(content) // 2] if trouble in TROUBLES[-2:] else content)
            if trouble == "stalls":
                site.over.wait()

    do_HEAD = do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def site(monkeypatch, tmp_path):
    """Serves `files` by name, as the Hub too. Its `trouble` strikes the file named `only`, or all."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        server.site = SimpleNamespace(url=address, files={}, trouble=None, only=None, over=threading.Event())
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        for name, value in {
            "ENDPOINT": address,
            "HUGGINGFACE_CO_URL_TEMPLATE": address + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "HF_TOKEN_PATH": str(tmp_path / "no token"),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_TELEMETRY": True,
        }.items():
            monkeypatch.setattr(constants, name, value)
        monkeypatch.setenv("HF_TOKEN", "hf_made_up")
        for module in (_http, file_download):  # no pauses between the client's retries
            monkeypatch.setattr(module, "time", SimpleNamespace(**vars(module.time) | {"sleep": abs}))
        yield server.site
        server.site.over.set()
        server.shutdown()
    huggingface_hub.close_session()


@pytest.fixture(params=TROUBLES)
def troubled(request, site, monkeypatch):
    site.trouble = request.param
    if request.param in ("hangs", "stalls"):
        monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", PATIENCE)
        monkeypatch.setattr(constants, "HF_HUB_DOWNLOAD_TIMEOUT", PATIENCE)
        monkeypatch.setattr(file_download, "_ETAG_RETRY_TIMEOUT", PATIENCE)
        monkeypatch.setattr("ripeness.hub.SILENT_SECONDS", PATIENCE)
        fetch = download.urlopen  # a call that sets no limit of its own is an error here
        monkeypatch.setattr(download, "urlopen", lambda url, timeout: fetch(url, timeout=PATIENCE))
    return site


def shipped_files():
    return {file.name: file.read_bytes() for file in checkpoints.find("apple-grader").iterdir()}


@pytest.mark.parametrize("name", ["config.json", "README.md"])
def test_a_failed_pull_says_so_and_leaves_no_run(troubled, name):
    troubled.files, troubled.only = shipped_files(), name
    with pytest.raises(InputError, match=r"The Hub (refused|cannot be reached)") as caught:
        hub.pull("lab/grader")
    assert "cache" not in str(caught.value) and not catalog.list_runs()


def test_a_pull_needs_a_config_but_no_model_card(site):
    with pytest.raises(InputError, match="holds no weights"):
        hub.pull("lab/grader")
    site.files = shipped_files()
    del site.files["README.md"]
    assert hub.pull("lab/grader").has_weights


def test_weights_load_by_their_hub_name(site, three_apples, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="holds no weights"):
        ripeness.Inspector(grader="lab/empty")
    site.files = shipped_files()
    assert ripeness.grade(three_apples, ripeness.Inspector(grader="lab/named")) == ripeness.grade(
        three_apples
    )
    (tmp_path / "mine").mkdir()
    for mistyped in ("mine/grader", "runs/grader", "./lab/named"):
        with pytest.raises(InputError, match="No weights at"):
            checkpoints.find(mistyped)


def test_a_failed_push_says_so_and_keeps_the_run(troubled, toy, tmp_path):
    ripeness.train("toy", toy, tmp_path / "run", steps=1)
    with pytest.raises(InputError, match=r"The Hub (refused|cannot be reached)"):
        hub.push(run := Run(tmp_path / "run"), "lab/toy")
    assert run.has_weights


@pytest.mark.parametrize("fetch", [lambda: mobilenet(True), lambda: pretrained(RESNET)], ids=["trunk", "any"])
def test_pretrained_weights_that_do_not_arrive_are_named(troubled, fetch):
    with pytest.raises(InputError, match=r"timm/\S+ could not be downloaded"):
        fetch()


def test_a_failed_download_keeps_the_earlier_file_and_leaves_no_part(troubled, tmp_path):
    target = tmp_path / "files" / "set.zip"
    target.parent.mkdir()
    target.write_bytes(b"earlier")
    with pytest.raises(InputError, match="could not be downloaded"):
        download.download(f"{troubled.url}/set.zip", target)
    assert [file.read_bytes() for file in target.parent.iterdir()] == [b"earlier"]
