"""All that reaches past Gradio's public API. Check each function here on moving to another Gradio."""

import asyncio
import os
import threading
from pathlib import Path
from typing import Any, NoReturn

import gradio as gr
from gradio import context, helpers, processing_utils, utils


def upload_folder() -> Path:
    """Gradio serves all that is in this folder."""
    return Path(utils.get_upload_folder())


def current_request() -> gr.Request | None:
    """The request behind the event that is being handled."""
    request = context.LocalContext.request.get(None)
    # A component's server function gets Starlette's own.
    return request if request is None or isinstance(request, gr.Request) else gr.Request(request)


def hub_username(request: gr.Request) -> str | None:
    """Gradio hands out the signed-in profile only as an argument, so ask what it would pass."""

    def handler(profile: gr.OAuthProfile | None) -> None: ...

    (profile,) = helpers.special_args(handler, [], request)[0]
    return profile.username if profile else None


def waiting_requests(app: Any) -> list[Any]:
    """The request behind each event that waits in a queue."""
    queues = app.get_blocks()._queue.event_queue_per_concurrency_id.values()
    return [event.request for queue in queues for event in queue.queue]


def set_api_example(file: gr.File, name: str) -> None:
    """Gradio's own sample on the API page is a PDF at a web address, and this app takes neither."""
    file.example_payload = lambda: gr.FileData(path=name, url=name).model_dump()  # type: ignore[method-assign]


def turn_off_extras() -> None:
    """Gradio would fetch a photo given as an address, and tabulate the last 10,000 events after each one."""

    async def refuse(url: str, cache_dir: str) -> NoReturn:
        raise gr.Error("Upload the photo itself: this app fetches no addresses.", print_exception=False)

    processing_utils.async_ssrf_protected_download = refuse
    os.environ.setdefault("GRADIO_ANALYTICS_CACHE_FREQUENCY", str(10**9))


def hold_events(demo: gr.Blocks) -> threading.Event:
    """Events wait until the returned one is set: two threads that import torch can each see it half made."""
    ready, process = threading.Event(), demo.process_api

    async def process_when_ready(*args: Any, **kwargs: Any) -> Any:
        while not ready.is_set():
            await asyncio.sleep(0.02)
        return await process(*args, **kwargs)

    demo.process_api = process_when_ready  # type: ignore[method-assign]
    return ready


def forget_outputs(app: Any) -> None:
    """Gradio keeps each visitor's last pictures for good, for deep links, which this app does not offer."""
    for session in list(app.state_holder.session_data.values()):
        session.config_values.clear()


def forget_deleted_files(app: Any) -> None:
    for files in app.get_blocks().temp_file_sets:
        files -= {file for file in files.copy() if not Path(file).exists()}
