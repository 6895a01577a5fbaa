"""Failed downloads of pretrained weights, in plain words."""

from collections.abc import Iterator
from contextlib import contextmanager

from ripeness.errors import InputError


@contextmanager
def downloading(what: str) -> Iterator[None]:
    """Around a call that may fetch weights."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # the HTTP library, and so its errors, change with the Hub client's version
        raise InputError(f"{what} could not be downloaded: {error}") from None
