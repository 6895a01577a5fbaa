"""The public sets and the Hub, against local servers that answer as the real ones do."""

import base64
import hashlib
import io
import json
import threading
import zipfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from huggingface_hub import constants

import ripeness
from ripeness import checkpoints
from ripeness.data import archives, public
from ripeness.data.report import describe
from ripeness.data.staged import read_staged
from ripeness.errors import InputError
from ripeness.training import catalog, hub


@contextmanager
def server(answer):
    """`answer(method, path, body)` gives bytes, something to send as JSON, or None for not found."""

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            found = answer(self.command, self.path.partition("?")[0], body)
            content = found if isinstance(found, bytes) else json.dumps(found).encode()
            self.send_response(404 if found is None else 200)
            self.send_header("Content-Length", len(content))
            self.send_header("ETag", f'"{hashlib.sha1(content).hexdigest()}"')
            self.send_header("X-Repo-Commit", "c" * 40)
            if found is None:
                self.send_header("X-Error-Code", "RepoNotFound")
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(content)

        do_GET = do_HEAD = do_POST = respond

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}"
        running.shutdown()


@pytest.fixture
def github(monkeypatch):
    """Publishes a repository's files as GitHub's archive of it."""
    zips = {}

    def publish(name, files):
        source = public.SOURCES[name]
        with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
            for path, content in files.items():
                archive.writestr(f"{Path(source.repository).name}-{source.commit}/{path}", content)
        zips[f"/{source.repository}/archive/{source.commit}.zip"] = buffer.getvalue()

    with server(lambda _, path, __: zips.get(path)) as address:
        monkeypatch.setattr(public, "GITHUB", address)
        yield publish


def test_jujube_loads_as_published(github, photo, tmp_path, command):
    files = {"README.md": b"", "figures/result.png": photo(tmp_path / "p.png").read_bytes()}
    for folder in ("data/train_jpg", "data/validation_jpg", "iResNet_50/image_label/test_jpg"):
        names = [(f"{serial}_{label}.jpg", label) for label in range(5) for serial in (1, 571)]
        files |= {f"{folder}/{name}": photo(tmp_path / "p.jpg").read_bytes() for name, _ in names}
        files[f"{folder}.txt"] = "".join(f"{name} {label}\r\n" for name, label in names)
    for copy in ("ResNet_50", "improved iResNet_50"):
        files |= {path.replace("iResNet_50", copy): files[path] for path in files if path.startswith("iRes")}
    github("jujube", files)
    folder = Path(command("data", "get", "jujube").stdout.strip())
    with zipfile.ZipFile(tmp_path / "clone.zip", "w") as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    for place in (folder, archives.import_zip(tmp_path / "clone.zip")):
        found = read_staged(place, ["green", "white ripe", "semi-red", "fully red"])
        assert [len(split) for split in (found.train, found.val, found.test)] == [8, 8, 8]
        assert all(item.path.stem.endswith(f"_{item.stage}") for item in found.train + found.test)
    report = describe(folder, "stages")
    assert report.rows[4].name == "softened" and "guess" in report.notes[0]


def test_avocado_loads_as_published_with_days_and_a_split_by_fruit(github, photo, tmp_path):
    names = [
        f"{storage}_d{day:02d}_{fruit:03d}_{side}_{stage}.jpg"
        for fruit, storage in enumerate(["T10", "T20", "Tam"] * 2)
        for day, stage in enumerate([1, 1, 2, 3, 4, 5], 1)
        for side in "ab"
    ]
    files = {f"Datasets/detection/Images/{name}": photo(tmp_path / "p.jpg").read_bytes() for name in names}
    github("avocado", files | {f"Datasets/other/{names[0]}": b"x"})
    seen = []
    found = read_staged(public.get_dataset("avocado", lambda done, total: seen.append(done / total)))
    assert seen[-1] == 1
    assert found.stages == ["underripe", "breaking", "ripe firm", "ripe soft", "overripe"]
    assert (len(found.train), len(found.val)) == (60, 12)
    assert len({item.fruit for item in found.val}) == 1
    assert [item.growth_day for item in found.val[::2]] == pytest.approx([2.8, 8.4, 16.8, 28, 39.2, 50.4])


def test_a_failed_download_leaves_nothing_and_offers_the_practice_set(github, command):
    with pytest.raises(InputError, match="practice set"):
        public.get_dataset("jujube")
    assert not list(archives.datasets_folder().iterdir())
    folder = command("data", "get", "practice").stdout.strip()
    assert [line.split()[0] for line in command("data", "check", folder).stdout.splitlines()[1:5]] == [
        "green",
        "yellow",
        "red",
        "dark",
    ]


@pytest.fixture
def models(monkeypatch, tmp_path):
    """A Hub. Gives its models: each one's files, and whether it is private."""
    repos = {}

    def answer(method, path, body):
        parts = path.strip("/").split("/")
        if path == "/api/repos/create":
            request = json.loads(body)
            private = request.get("private") or request.get("visibility") == "private"
            repos["lab/" + request["name"]] = {"private": private, "files": {}}
            return {"url": f"{address}/lab/{request['name']}"}
        if path == "/api/validate-yaml":
            return {}
        name = "/".join(parts[2:4] if parts[0] == "api" else parts[:2])
        if name not in repos:
            return None
        files = repos[name]["files"]
        if "preupload" in parts:
            asked = json.loads(body)["files"]
            return {"files": [{**file, "uploadMode": "regular", "shouldIgnore": False} for file in asked]}
        if "commit" in parts:
            added = [line["value"] for line in map(json.loads, body.splitlines()) if line["key"] == "file"]
            files.update({file["path"]: base64.b64decode(file["content"]) for file in added})
            return {"commitUrl": f"{address}/{name}/commit/c", "commitOid": "c" * 40}
        return files.get(parts[-1])

    with server(answer) as address:
        monkeypatch.setattr(constants, "ENDPOINT", address)
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        monkeypatch.setattr(constants, "HF_TOKEN_PATH", str(tmp_path / "no token"))
        monkeypatch.setenv("HF_TOKEN", "hf_made_up")
        yield repos


def test_weights_go_to_the_hub_and_come_back_as_a_run(toy, tmp_path, models, command):
    checkpoint = ripeness.train("toy", toy, tmp_path / "mine", steps=2)
    assert command("runs", "push", "mine", "lab/cherry").stdout.strip().endswith("/lab/cherry")
    assert models["lab/cherry"]["private"]
    assert sorted(models["lab/cherry"]["files"]) == sorted(catalog.CHECKPOINT_FILES)
    assert not any(str(tmp_path).encode() in content for content in models["lab/cherry"]["files"].values())
    run = hub.pull("lab/cherry")
    assert run.status.state == "finished"
    weights = checkpoints.available("toy")["cherry (run)"] / "model.safetensors"
    assert weights.read_bytes() == (checkpoint / "model.safetensors").read_bytes()


def test_the_hub_s_refusals_are_plain(models):
    models["lab/other"] = {"files": {"config.json": b'{"architectures": []}'}}
    for repo, words in (("lab/absent", "no model"), ("lab/other", "no weights"), ("not a name", "Repo id")):
        with pytest.raises(InputError, match=words):
            hub.pull(repo)
    assert not catalog.list_runs()
