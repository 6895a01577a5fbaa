"""Letting go of memory-mapped files. Windows cannot replace or delete one while it is mapped."""

import gc
import traceback
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def unmapping() -> Iterator[None]:
    """Around a call that maps a run's cache: however it ends, the objects that it made are freed."""
    try:
        yield
    except BaseException as error:
        traceback.clear_frames(error.__traceback__)  # or its variables live as long as the error does
        raise
    finally:
        gc.collect()
