"""Keeps a long-running app small: visitors' files expire, and freed memory goes back to the system."""

import asyncio
import contextlib
import ctypes
import os
import platform
import shutil
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Iterator
from pathlib import Path

from gradio.routes import App
from gradio.utils import get_upload_folder

KEEP_SECONDS = 3600
SWEEP_SECONDS = 20
SESSIONS = 1000  # Gradio remembers a page, even a closed one, until this many others push it out
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


@contextlib.contextmanager
def private_folder() -> Iterator[None]:
    """Gradio serves all that is in its folder, and by default every Gradio app on a computer shares one."""
    with tempfile.TemporaryDirectory(prefix="ripeness-", ignore_cleanup_errors=True) as folder:
        os.environ["GRADIO_TEMP_DIR"] = str(Path(folder).resolve())
        yield


def skip_unused() -> None:
    # After every event, Gradio would tabulate the last 10,000 for a monitoring page.
    os.environ.setdefault("GRADIO_ANALYTICS_CACHE_FREQUENCY", str(10**9))
    # torch loads these wherever they are installed, for 150 MB. Only a training process can use them.
    for name in ("triton", "cuda.bindings"):
        sys.modules.setdefault(name, None)  # type: ignore[arg-type]


@contextlib.asynccontextmanager
async def running(app: App) -> AsyncIterator[None]:
    """The server's lifespan."""
    if _GLIBC:
        arena_max = -8
        _GLIBC.mallopt(arena_max, 2)  # otherwise each of Gradio's 40 threads holds on to its own peak
    task = asyncio.create_task(_keep_up(app))
    yield
    task.cancel()


async def _keep_up(app: App) -> None:
    folder = Path(get_upload_folder())
    own = set(folder.iterdir())  # what is there before any visitor belongs to the page itself
    while True:
        await asyncio.sleep(SWEEP_SECONDS)
        # Gradio keeps each visitor's last pictures for good, for deep links, which this app does not offer.
        for session in list(app.state_holder.session_data.values()):
            session.config_values.clear()
        if await asyncio.to_thread(expire, folder, own):
            for files in app.get_blocks().temp_file_sets:
                files -= {file for file in files.copy() if not Path(file).exists()}
        if _GLIBC:
            await asyncio.to_thread(_GLIBC.malloc_trim, 0)


def expire(folder: Path, spared: set[Path]) -> bool:
    """Gradio's own `delete_cache` misses folders, broken-off uploads and files that it never sent."""
    deleted = False
    for entry in set(folder.glob("*")) - spared:
        with contextlib.suppress(OSError):
            changed = max(path.stat().st_mtime for path in [entry, *entry.glob("*")])
            if time.time() - changed > KEEP_SECONDS:
                (shutil.rmtree if entry.is_dir() else os.remove)(entry)
                deleted = True
    return deleted
