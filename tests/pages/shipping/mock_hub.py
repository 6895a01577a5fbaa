"""A stand-in for the Hub on loopback, with as much of its protocol as a deployment uses."""

import base64
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

TOKEN = "hf_made_up"


class Hub:
    """The token's user is `grower`. Unless `paid`, only ZeroGPU is on offer."""

    def __init__(self):
        self.spaces, self.blobs, self.requests, self.paid = {}, {}, [], True

    def add(self, name, files=(), private=False, hardware="cpu-basic"):
        files = {".gitattributes": b"", "README.md": b"", **dict(files)}
        self.spaces[name] = {"files": files, "private": private, "hardware": hardware}

    def answer(self, path, token, body):
        self.requests.append(path)
        parts = path.replace(".git/", "/").removeprefix("/api").strip("/").split("/")
        if parts[0] == "blob":
            self.blobs[parts[1]] = body
            return 200, {}
        if parts[0] == "startup-report":  # where a ZeroGPU Space reports its GPU functions
            return 200, {}
        if token != f"Bearer {TOKEN}":
            return 401, {"error": "Invalid credentials in Authorization header"}
        if parts[0] == "validate-yaml":
            return 200, {}
        if parts == ["repos", "create"]:
            return self.create(json.loads(body))
        if (name := "/".join(parts[1:3])) not in self.spaces:
            return 404, {"error": "Repository not found"}
        return 200, self.use(name, [*parts, ""][3], body)

    def create(self, asked):
        name, hardware = f"{asked['organization']}/{asked['name']}", asked.get("hardware", "cpu-basic")
        assert (asked["type"], asked["sdk"]) == ("space", "gradio")
        if asked["organization"] != "grower":
            return 403, {"error": "You don't have the rights to create a space under this namespace"}
        if not self.paid and hardware != "zero-a10g":
            return 402, {"error": "Payment required"}
        self.add(name, private=asked.get("visibility") == "private", hardware=hardware)
        return 200, {"url": f"{self.address}/spaces/{name}"}

    def use(self, name, action, body):
        space = self.spaces[name]
        if action == "tree":
            return [{"type": "file", "path": path, "size": 0, "oid": "0"} for path in space["files"]]
        if action == "preupload":
            return {"files": [file | _upload_mode(file) for file in json.loads(body)["files"]]}
        if action == "info":
            return {"objects": [each | self._upload_to(each["oid"]) for each in json.loads(body)["objects"]]}
        if action == "commit":
            for line in map(json.loads, body.splitlines()):
                self._apply(space["files"], line["key"], line["value"])
            return {"commitUrl": f"{self.address}/spaces/{name}/commit/c", "commitOid": "c" * 40}
        if action == "settings":
            space["private"] = json.loads(body)["visibility"] == "private"
        if action == "hardware":
            space["hardware"] = json.loads(body)["flavor"]
        return {"id": name, "stage": "RUNNING", "hardware": {"requested": space["hardware"]}}

    def _upload_to(self, oid):
        return {"actions": {"upload": {"href": f"{self.address}/blob/{oid}"}}}

    def _apply(self, files, kind, change):
        if kind == "file":
            files[change["path"]] = base64.b64decode(change["content"])
        elif kind == "lfsFile":
            files[change["path"]] = self.blobs[change["oid"]]
        elif kind == "deletedFile":
            del files[change["path"]]


def _upload_mode(file):
    binary = b"\0" in base64.b64decode(file["sample"])
    return {"uploadMode": "lfs" if binary else "regular", "shouldIgnore": False}


@contextmanager
def running_hub():
    """Start one, and point huggingface_hub at it."""
    hub = Hub()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, reply = hub.answer(self.path.split("?")[0], self.headers.get("Authorization"), body)
            self.send_response(status)
            if status == 404:
                self.send_header("X-Error-Code", "RepoNotFound")
            if status == 401:
                self.send_header("X-Error-Message", reply["error"])
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

        do_POST = do_PUT = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server, pytest.MonkeyPatch.context() as patch:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        hub.address = f"http://127.0.0.1:{server.server_port}"
        patch.setattr(constants, "ENDPOINT", hub.address)
        patch.setattr(constants, "HF_HUB_OFFLINE", False)
        patch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        patch.setattr(constants, "HF_HUB_DISABLE_XET", True)  # binaries go by Git LFS instead
        patch.setattr(constants, "HF_TOKEN_PATH", "/no/such/token")
        patch.setenv("HF_TOKEN", TOKEN)
        yield hub
        server.shutdown()
