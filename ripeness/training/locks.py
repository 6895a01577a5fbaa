"""File locks say what is alive: the system frees one when its process dies, however it dies."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from ripeness import paths


def is_held(path: Path) -> bool:
    try:
        # The short wait lets another process that is only looking, like this one, finish.
        with FileLock(path, timeout=0.01, poll_interval=0.002):
            return False
    except Timeout:
        return True


@contextmanager
def place_in_queue(device: str) -> Iterator[Callable[[], int]]:
    """Join a device's queue. Yields a function that counts the living runs ahead."""
    folder = paths.home() / "queues" / device
    folder.mkdir(parents=True, exist_ok=True)
    gate = FileLock(folder / "gate")
    with gate:
        path = folder / f"{time.time_ns():020d}.ticket"
        ticket = FileLock(path)
        ticket.acquire()

    def ahead() -> int:
        with gate:
            for other in folder.glob("*.ticket"):
                if other < path and not is_held(other):
                    other.unlink(missing_ok=True)
            return sum(other < path for other in folder.glob("*.ticket"))

    try:
        yield ahead
    finally:
        ticket.release()
