"""What every request passes first: signing in and out, and a visitor's limits."""

import shutil

import gradio as gr
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from pages.server import access, internals, owner_key
from pages.server.rate import RateLimit

OWNER_FILE = "2gb"  # a zip of training photos
VISITOR_MB = 200  # all the files of one upload together
SPARE_BYTES = 2 * 10**9  # strangers cannot fill the disk beyond this


class Gate:
    """ASGI middleware that answers what must not reach Gradio."""

    def __init__(self, app: ASGIApp, public: bool = False) -> None:
        self.app, self.rate = app, RateLimit(public)
        self.limited = RequestBodyLimitMiddleware(app, VISITOR_MB * 10**6)  # for a body of unstated length

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        handler = self._choose(Request(scope)) if scope["type"] == "http" else self.app
        await handler(scope, receive, send)

    def _choose(self, request: Request) -> ASGIApp:
        path = request.scope["path"]
        if "/file=" in path and "://" in path:
            return PlainTextResponse("This app serves only its own files.", 403)
        if path == "/" and "key" in request.query_params:
            return owner_key.sign_in(request)
        if path == "/" and "sign-out" in request.query_params:
            return owner_key.sign_out(request)
        if request.method != "POST" or access.owns(gr.Request(request)):
            return self.app
        if refusal := self.rate.refusal(request):
            return JSONResponse({"error": refusal}, 429, {"Retry-After": "60"})
        if int(request.headers.get("content-length", 0)) > VISITOR_MB * 10**6:
            return PlainTextResponse(f"An upload takes up to {VISITOR_MB} MB in all.", 413)
        if path.endswith("/upload") and shutil.disk_usage(internals.upload_folder()).free < SPARE_BYTES:
            return PlainTextResponse("The server's disk is full. Try again in an hour.", 507)
        return self.limited
