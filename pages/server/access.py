"""Who may train and see runs: only the owner, proved by the key or by a Space's sign-in.

Call these inside a handler. Hiding a component or an endpoint restricts nothing.
"""

import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import ParamSpec, TypeVar

import gradio as gr

from pages.server import internals, owner_key
from pages.server.errors import plain_errors
from ripeness import checkpoints, paths
from ripeness.errors import InputError
from ripeness.studies import results

FIRST_CROP = "avocado"
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def is_owner() -> bool:
    """Whether the visitor behind the current event may train. False outside a handler."""
    request = internals.current_request()
    return request is not None and owns(request)


def owns(request: gr.Request) -> bool:
    if request.request is None:
        return False
    author = os.environ.get("SPACE_AUTHOR_NAME")
    return owner_key.is_in(request.request) or (bool(author) and internals.hub_username(request) == author)


def require_owner() -> None:
    if not is_owner():
        raise gr.Error("Only this app's owner may do that. Sign in on the Train tab.", print_exception=False)


def owner_only(handler: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """A handler that checks its visitor first, and shows what the owner can fix as a message."""

    @functools.wraps(handler)
    def checked(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        require_owner()
        with plain_errors():
            try:
                return handler(*args, **kwargs)
            except OSError as error:  # such as a full disk
                raise InputError(str(error)) from None

    return checked


def weights(task: str) -> dict[str, Path]:
    """`checkpoints.available`, less the runs when the visitor is not the owner."""
    found = checkpoints.available(task)
    shipped = {name: folder for name, folder in found.items() if folder.parent == paths.CHECKPOINTS}
    return found if is_owner() else shipped


def crops(task: str = "ripenessgan") -> dict[str, Path]:
    """`weights` for a crop picker: less the shipped rows of a comparison."""
    return {
        label: folder
        for label, folder in weights(task).items()
        if folder.parent != paths.CHECKPOINTS or not checkpoints.read_config(folder).comparison_of
    }


def crop_folder(crop: str | None, offered: dict[str, Path]) -> Path:
    """A name from the browser is only ever looked up, never taken as a path."""
    if crop not in offered:
        raise InputError(f"Choose a crop from the list: {', '.join(offered)}.")
    return offered[crop]


def studies(study: str) -> dict[str, results.Results]:
    """`results.available`, less the runs when the visitor is not the owner."""
    return results.available(study, runs=is_owner())
