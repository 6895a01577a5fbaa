"""Keeps a long-running app small: visitors' files expire, and freed memory goes back to the system."""

import contextlib
import ctypes
import os
import platform
import shutil
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import gradio as gr
from gradio.utils import get_upload_folder

KEEP_SECONDS = 3600
SWEEP_SECONDS = 20
SESSIONS = 200  # Gradio keeps each page's last results, even once it is closed, until this many push it out
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


@contextlib.contextmanager
def private_folder() -> Iterator[None]:
    """Gradio serves all that is in its folder, and by default every Gradio app on a computer shares one."""
    with tempfile.TemporaryDirectory(prefix="ripeness-", ignore_cleanup_errors=True) as folder:
        os.environ["GRADIO_TEMP_DIR"] = str(Path(folder).resolve())
        yield


def skip_gpu_tools() -> None:
    """torch loads these wherever they are installed, for 150 MB. Only a training process can use them."""
    for name in ("triton", "cuda.bindings"):
        sys.modules.setdefault(name, None)  # type: ignore[arg-type]


def start(demo: gr.Blocks) -> None:
    """Call this before the launch: the files that are there by then belong to the page itself."""
    folder = Path(get_upload_folder())
    own = set(folder.iterdir())
    if _GLIBC:
        arena_max = -8
        _GLIBC.mallopt(arena_max, 2)  # otherwise each of Gradio's 40 threads holds on to its own peak

    def keep_up() -> None:
        while True:
            time.sleep(SWEEP_SECONDS)
            expire(folder, own)
            for files in demo.temp_file_sets:
                files -= {file for file in files.copy() if not Path(file).exists()}
            if _GLIBC:
                _GLIBC.malloc_trim(0)

    threading.Thread(target=keep_up, daemon=True).start()


def expire(folder: Path, spared: set[Path]) -> None:
    """Gradio's own `delete_cache` misses folders, broken-off uploads and files that it never sent."""
    for entry in set(folder.glob("*")) - spared:
        with contextlib.suppress(OSError):
            changed = max(path.stat().st_mtime for path in [entry, *entry.glob("*")])
            if time.time() - changed > KEEP_SECONDS:
                (shutil.rmtree if entry.is_dir() else os.remove)(entry)
