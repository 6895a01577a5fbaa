"""The key that proves who the owner is, and the link that signs them in."""

import os
import secrets
import tempfile
import webbrowser
from functools import cache
from html import escape
from pathlib import Path
from urllib.parse import quote, unquote

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from ripeness import paths
from ripeness.errors import InputError
from ripeness.training.space import is_space

VARIABLE, COOKIE, HEADER = "RIPENESS_OWNER_KEY", "ripeness_owner", "X-Owner-Key"
SHORTEST = 16  # nothing limits guesses, so the key has to be too long to guess
COOKIE_SECONDS = 365 * 24 * 3600


def current() -> str:
    key = os.environ.get(VARIABLE) or _stored(paths.home() / "owner-key")
    if len(key) < SHORTEST:
        raise InputError(f"{VARIABLE} needs at least {SHORTEST} characters.")
    return key


def is_in(request: Request) -> bool:
    # A browser also sends the cookie for a page on another port or subdomain, which is not the owner.
    own_page = request.headers.get("sec-fetch-site", "same-origin") == "same-origin"
    return own_page and _matches(unquote(request.headers.get(HEADER) or request.cookies.get(COOKIE, "")))


def sign_in(request: Request) -> RedirectResponse:
    """Move a right key into a cookie, and any key out of the address bar."""
    response = RedirectResponse("./", 303)
    if _matches(request.query_params["key"]) or is_in(request):
        secure = request.headers.get("x-forwarded-proto", request.url.scheme) == "https"
        response.set_cookie(
            COOKIE, quote(current(), safe=""), COOKIE_SECONDS, secure=secure, httponly=True, samesite="strict"
        )
    return response


def sign_out(request: Request) -> Response:
    response = Response(status_code=204)
    if is_in(request):  # so that no other site can sign the owner out
        response.delete_cookie(COOKIE)
    return response


def announce(address: str, browser: bool) -> None:
    """Print the owner's link, unless the output may be a log that should not hold the key."""
    link = f"{address}?key={quote(current(), safe='')}"
    if not is_space():
        shown = f"{address}?key=${VARIABLE}" if os.environ.get(VARIABLE) else link
        print(f"* To train and to use your runs, open this link. Keep it to yourself: {shown}", flush=True)
    if browser:  # through a file, because other users of this computer can read a browser's command line
        page = paths.home().resolve() / "owner-link.html"
        _write_private(page, f'<meta http-equiv="refresh" content="0; url={escape(link)}">')
        webbrowser.open(page.as_uri())


def _matches(given: str) -> bool:
    return secrets.compare_digest(given.encode(), current().encode())


@cache
def _stored(file: Path) -> str:
    if is_space():  # whose data folder may be a bucket that others can read
        return secrets.token_urlsafe(24)
    if not file.is_file() or len(file.read_text("utf-8").strip()) < SHORTEST:
        _write_private(file, secrets.token_urlsafe(24))
    file.chmod(0o600)  # a restored backup may have lost this
    return file.read_text("utf-8").strip()


def _write_private(file: Path, text: str) -> None:
    """A temporary file is the user's alone from the moment that it is made."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=file.parent, delete=False) as partial:
        partial.write(text)
    Path(partial.name).replace(file)
