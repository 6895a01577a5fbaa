"""Fetch one file, whole or not at all."""

import hashlib
from collections.abc import Callable
from http.client import HTTPException
from pathlib import Path
from urllib.error import URLError
from urllib.request import urlopen

from ripeness.errors import InputError
from ripeness.files import atomic

Progress = Callable[[int, int | None], None]  # done, and the total if it is known


def download(url: str, target: Path, sha256: str | None = None, progress: Progress | None = None) -> Path:
    digest, done = hashlib.sha256(), 0
    try:
        with urlopen(url, timeout=30) as response, atomic(target) as partial, partial.open("wb") as file:
            total = response.length
            while chunk := response.read(1 << 18):
                file.write(chunk)
                digest.update(chunk)
                done += len(chunk)
                if progress:
                    progress(done, total)
            if total is not None and done < total:
                raise ConnectionError("the connection closed early")
            if sha256 and digest.hexdigest() != sha256:
                raise InputError(
                    f"{target.name} is not the expected file: its SHA-256 differs. It was not kept."
                )
    except (URLError, HTTPException, ConnectionError, TimeoutError) as error:
        raise InputError(f"{url} could not be downloaded: {getattr(error, 'reason', error)}.") from None
    return target
