"""Who may train and see runs: anyone on a loopback launch, otherwise only the signed-in owner.

Call these inside a handler. Hiding a component or an endpoint restricts nothing.
"""

import functools
import ipaddress
import os
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import ParamSpec, TypeVar
from urllib.parse import unquote, urlsplit

import gradio as gr
from gradio.context import LocalContext
from gradio.helpers import special_args

from pages.shared.look import plain_errors
from ripeness import checkpoints, paths
from ripeness.errors import InputError
from ripeness.studies import results

COOKIE = "ripeness_owner"
SHORTEST_KEY = 16  # nothing limits guesses, so the key has to be too long to guess
_LAUNCH_KEY = secrets.token_urlsafe(24)
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def is_owner() -> bool:
    """Whether the visitor behind the current event may train. False outside a handler."""
    demo, request = LocalContext.blocks.get(None), LocalContext.request.get(None)
    return demo is not None and request is not None and request.request is not None and owns(demo, request)


def owns(demo: gr.Blocks, request: gr.Request) -> bool:
    return (_is_private(demo) and _is_direct(request)) or _has_key(request) or _owns_space(request)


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
    return (
        found
        if is_owner()
        else {name: path for name, path in found.items() if path.parent == paths.CHECKPOINTS}
    )


def crops(task: str) -> dict[str, Path]:
    """`weights` for a crop picker: less the shipped rows of a comparison, such as `avocado-paper`."""
    return {
        label: folder
        for label, folder in weights(task).items()
        if folder.parent != paths.CHECKPOINTS
        or not label.startswith(f"{checkpoints.read_config(folder).model['crop']}-")
    }


def studies(study: str) -> dict[str, results.Results]:
    """`results.available`, less the runs when the visitor is not the owner."""
    return results.available(study, runs=is_owner())


def owner_key() -> str:
    key = os.environ.get("RIPENESS_OWNER_KEY") or _LAUNCH_KEY
    if len(key) < SHORTEST_KEY:
        raise InputError(f"RIPENESS_OWNER_KEY needs at least {SHORTEST_KEY} characters.")
    return key


def announce(demo: gr.Blocks) -> None:
    """Give whoever launched a public app its key. A Space's log is no place for one."""
    if owner_key() == _LAUNCH_KEY and not _is_private(demo) and not demo.space_id:
        print(f"* To train, sign in on the Train tab with this key: {_LAUNCH_KEY}", flush=True)


def _is_private(demo: gr.Blocks) -> bool:
    return _is_loopback(demo.server_name) and not demo.share and not demo.space_id


def _is_direct(request: gr.Request) -> bool:
    """False for what reaches a loopback port through a proxy, a tunnel or another site's page."""
    headers = request.request.headers if request.request else {}
    addresses = f"//{headers.get('host', '')}", headers.get("origin", "//localhost")
    forwarded = any(name in headers for name in ("forwarded", "x-forwarded-for", "x-forwarded-host"))
    return not forwarded and all(_is_loopback(urlsplit(address).hostname) for address in addresses)


def _is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address((host or "").strip("[]")).is_loopback
    except ValueError:
        return False


def _has_key(request: gr.Request) -> bool:
    given = unquote(request.request.cookies.get(COOKIE, "")) if request.request else ""
    return secrets.compare_digest(given.encode(), owner_key().encode())


def _owns_space(request: gr.Request) -> bool:
    def visitor(profile: gr.OAuthProfile | None) -> None: ...

    # Gradio hands out the signed-in profile only as an argument, so ask what it would pass.
    (profile,) = special_args(visitor, [], request)[0]
    return profile is not None and profile.username == os.environ.get("SPACE_AUTHOR_NAME")
