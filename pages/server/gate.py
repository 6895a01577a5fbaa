"""What every request passes first: a stranger's upload limit, and the wait for the networks to load."""

import asyncio
import shutil
import threading
from typing import Any, NoReturn

import gradio as gr
from gradio import processing_utils
from gradio.utils import get_upload_folder
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from pages.server import access

OWNER_FILE = "2gb"  # a zip of training photos
VISITOR_MB = 200  # all the files of one upload together
SPARE_BYTES = 2 * 10**9  # strangers cannot fill the disk beyond this


class Gate:
    def __init__(self, app: ASGIApp, demo: gr.Blocks) -> None:
        self.app, self.demo = app, demo
        self.limited = RequestBodyLimitMiddleware(app, VISITOR_MB * 10**6)  # for a body of unstated length
        # Gradio would fetch a photo given as an address, whatever its size. It has no switch for that.
        processing_utils.async_ssrf_protected_download = _refuse_address

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        handler = self._choose(Request(scope)) if scope["type"] == "http" else self.app
        await handler(scope, receive, send)

    def _choose(self, request: Request) -> ASGIApp:
        path = request.scope["path"]
        if "/file=" in path and "://" in path:
            return PlainTextResponse("This app serves only its own files.", 403)
        if request.method != "POST":
            return self.app
        if access.owns(self.demo, gr.Request(request)):
            return self.app
        if int(request.headers.get("content-length", 0)) > VISITOR_MB * 10**6:
            return PlainTextResponse(f"An upload takes up to {VISITOR_MB} MB in all.", 413)
        if path.endswith("/upload") and shutil.disk_usage(get_upload_folder()).free < SPARE_BYTES:
            return PlainTextResponse("The server's disk is full. Try again in an hour.", 507)
        return self.limited


def hold_events(demo: gr.Blocks) -> threading.Event:
    """Events wait until the returned one is set: two threads that import torch can each see it half made."""
    ready, process = threading.Event(), demo.process_api

    async def process_when_ready(*args: Any, **kwargs: Any) -> Any:
        while not ready.is_set():
            await asyncio.sleep(0.02)
        return await process(*args, **kwargs)

    demo.process_api = process_when_ready  # type: ignore[method-assign]
    return ready


async def _refuse_address(url: str, cache_dir: str) -> NoReturn:
    raise gr.Error("Upload the photo itself: this app fetches no addresses.", print_exception=False)
