"""How an error reaches the visitor."""

import html
from collections.abc import Iterator
from contextlib import contextmanager

import gradio as gr

from ripeness.errors import InputError


@contextmanager
def plain_errors() -> Iterator[None]:
    """Show what the user can fix as a message. Also works as a decorator: `@plain_errors()`."""
    try:
        yield
    except InputError as error:
        raise gr.Error(html.escape(error.on_page), print_exception=False) from None


@contextmanager
def api_errors() -> Iterator[None]:
    """The same for a program, which reads the message as text and not as HTML."""
    try:
        yield
    except InputError as error:
        raise gr.Error(str(error), print_exception=False) from None
