"""The real app in real Chromium, for benchmarks and browser tests."""

import os
import secrets
import shutil
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import psutil
from playwright.sync_api import Browser, sync_playwright

CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
KEY = secrets.token_hex(16)  # of every app started here
FAKE_WEBCAM = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]


@contextmanager
def running_app(*command: str, **environment: str) -> Iterator[str]:
    """Start the app (or another Gradio program) on a free loopback port, and yield its address."""
    with app_process(*command, **environment) as (address, _):
        yield address


@contextmanager
def app_process(*command: str, **environment: str) -> Iterator[tuple[str, psutil.Popen]]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    process = psutil.Popen(
        [sys.executable, *(command or ("-m", "ripeness", "app", "--no-open"))],
        env=os.environ | {"RIPENESS_OWNER_KEY": KEY} | environment | {"GRADIO_SERVER_PORT": str(port)},
        stdout=2,  # to standard error, so that a benchmark prints its table alone
    )
    try:
        deadline = time.monotonic() + 180
        while not _listening(port):
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError("The app did not start.")
            time.sleep(0.02)
        yield f"http://127.0.0.1:{port}", process
    finally:
        process.terminate()
        process.wait()


def owner_link(address: str) -> str:
    return f"{address}/?key={KEY}"


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=CHROMIUM, args=["--disable-quic", "--disable-gpu", *FAKE_WEBCAM]
        )
        yield browser
        browser.close()


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
