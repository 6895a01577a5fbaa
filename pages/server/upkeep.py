"""Keeps a long-running app small: visitors' files expire, and freed memory goes back to the system."""

import asyncio
import contextlib
import ctypes
import os
import platform
import secrets
import shutil
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Iterator
from pathlib import Path

from pages.server import internals
from ripeness.errors import InputError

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


def output_folder() -> Path:
    """A new folder, with a name nobody can guess, that Gradio serves until it expires."""
    (folder := internals.upload_folder() / secrets.token_hex(16)).mkdir(parents=True)
    return folder


def kept(upload: str | Path) -> Path:
    """An upload that is used again, and so gets another hour. An example is left alone."""
    try:
        if Path(upload).is_relative_to(internals.upload_folder()):
            os.utime(upload)
    except FileNotFoundError:
        raise InputError("Uploads are deleted after an hour. Upload the photo again.") from None
    return Path(upload)


def skip_gpu_imports() -> None:
    # torch loads these wherever they are installed, for 150 MB. Only a training process can use them.
    for name in ("triton", "cuda.bindings"):
        sys.modules.setdefault(name, None)  # type: ignore[arg-type]


@contextlib.asynccontextmanager
async def running(app: object) -> AsyncIterator[None]:
    """The server's lifespan."""
    if _GLIBC:
        arena_max = -8
        _GLIBC.mallopt(arena_max, 2)  # otherwise each of Gradio's 40 threads holds on to its own peak
    task = asyncio.create_task(_keep_up(app))
    yield
    task.cancel()


async def _keep_up(app: object) -> None:
    folder = internals.upload_folder()
    own = set(folder.iterdir())  # what is there before any visitor belongs to the page itself
    while True:
        await asyncio.sleep(SWEEP_SECONDS)
        internals.forget_outputs(app)
        if await asyncio.to_thread(expire, folder, own):
            internals.forget_deleted_files(app)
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
