"""A visitor without a browser: it fires the page's own events, as Gradio's script would."""

import json
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import httpx


class Refused(Exception):
    """The app answered with an error message."""


class Visitor:
    def __init__(self, address: str, headers: dict[str, str] | None = None) -> None:
        self.http = httpx.Client(base_url=address, headers=headers, timeout=300, trust_env=False)
        config = self.http.get("/config").json()
        self.events, self.layout = config["dependencies"], config["layout"]
        self.parts = {part["id"]: part for part in config["components"]}
        self.tabs = [part["props"]["label"] for part in self.parts.values() if part["type"] == "tabitem"]
        self.reload()

    def reload(self) -> None:
        self.session = secrets.token_hex(8)
        self.values = {number: part["props"].get("value") for number, part in self.parts.items()}

    def find(self, tab: str, name: str) -> int:
        """A tab's first component with this type, elem_id, label or caption."""
        root = next(node for node in _walk(self.layout) if self._is(node, "tabitem") and self._is(node, tab))
        return next(node["id"] for node in _walk(root) if self._is(node, name))

    def shown(self, tab: str, name: str) -> Any:
        return self.values[self.find(tab, name)]

    def open(self, tab: str) -> None:
        self.fire(tab, "tabitem", "select")

    def upload(self, tab: str, *photos: Path) -> None:
        files = [("files", (photo.name, photo.read_bytes())) for photo in photos]
        paths = self.http.post("/gradio_api/upload", files=files).raise_for_status().json()
        sent = [{"path": path, "meta": {"_type": "gradio.FileData"}} for path in paths]
        button = self.find(tab, "uploadbutton")
        self.values[button] = sent if self.parts[button]["props"]["file_count"] == "multiple" else sent[0]
        self.fire(tab, "uploadbutton", "upload")

    def download(self, tab: str, button: str, holder: str = "file") -> tuple[str, bytes]:
        self.fire(tab, button, "click")
        file = self.shown(tab, holder)
        return file["orig_name"], self.http.get(f"/gradio_api/file={file['path']}").raise_for_status().content

    def fire(self, tab: str, name: str, kind: str, detail: dict | None = None) -> None:
        target = [self.find(tab, name), kind]
        for event in self.events:
            if target in event["targets"]:
                self._run(event, detail)

    def _is(self, node: dict, name: str) -> bool:
        part = self.parts.get(node["id"], {"type": "", "props": {}})
        return name in (part["type"], *map(part["props"].get, ("elem_id", "label", "value")))

    def _run(self, event: dict, detail: dict | None) -> None:
        if event["backend_fn"]:
            asked = {"fn_index": event["id"], "session_hash": self.session, "event_data": detail}
            asked["data"] = [self.values.get(number) for number in event["inputs"]]
            self.http.post("/gradio_api/queue/join", json=asked).raise_for_status()
            self.last_answer = self._answer()
            for number, value in zip(event["outputs"], self.last_answer, strict=False):
                is_update = isinstance(value, dict) and value.get("__type__") == "update"
                self.values[number] = value.get("value", self.values.get(number)) if is_update else value
        for later in self.events:
            if later["trigger_after"] == event["id"]:
                self._run(later, None)

    def _answer(self) -> list:
        stream = self.http.get("/gradio_api/queue/data", params={"session_hash": self.session}).text
        messages = (json.loads(line[5:]) for line in stream.split("\n") if line.startswith("data:"))
        done = next(message for message in messages if message["msg"] == "process_completed")
        if done["success"]:
            return done["output"]["data"]
        if message := done["output"].get("error"):
            raise Refused(message)
        raise RuntimeError("The event failed, and gave no reason.")


def _walk(node: dict) -> Iterator[dict]:
    yield node
    for child in node.get("children", []):
        yield from _walk(child)
