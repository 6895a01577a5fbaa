"""Decoding every photo of a data set once, to find the unreadable ones and the copies."""

import hashlib
import json
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from ripeness import paths
from ripeness.data.download import Progress
from ripeness.files import write_text
from ripeness.photos import PhotoError, open_photo

SIDE = 8
# Of 255, in every cell of the thumbnail. A resized or re-saved copy stays within it; the next day's photo
# of the same fruit on the same backdrop does not.
COPY_TOLERANCE = 3


@dataclass(frozen=True)
class Screening:
    """Which photos cannot be read, and which show the same picture."""

    errors: dict[Path, str]
    thumbnails: dict[Path, np.ndarray]  # SIDE x SIDE x 3, for each readable photo
    pictures: dict[Path, int]  # copies of one picture share a number


def screen(photos: list[Path], progress: Progress | None = None) -> Screening:
    """Results are kept by size and time of change, so a second look at a large set is quick."""
    common = os.path.commonpath(photos)
    cache = paths.home() / "cache" / f"{hashlib.sha256(os.fsencode(common)).hexdigest()[:20]}.json"
    known: dict[str, dict[str, str]] = {}
    with suppress(OSError, ValueError):
        known = json.loads(cache.read_bytes())
    keys = {path: _key(path) for path in photos}
    new = [path for path in photos if keys[path] not in known]
    with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
        for start in range(0, len(new), 256):
            batch = new[start : start + 256]
            known.update(zip([keys[path] for path in batch], pool.map(_look, batch), strict=True))
            if progress:
                progress(start + len(batch), len(new))
    results = {path: known[key] for path, key in keys.items()}
    readable = {path: result for path, result in results.items() if "pixels" in result}
    if new:
        with suppress(OSError):  # errors are not kept: a file may become readable without changing
            write_text(cache, json.dumps({keys[path]: result for path, result in readable.items()}))
    pixels = {path: bytes.fromhex(result["pixels"]) for path, result in readable.items()}
    thumbnails = {path: np.frombuffer(own, np.uint8).reshape(SIDE, SIDE, 3) for path, own in pixels.items()}
    errors = {path: result["error"] for path, result in results.items() if "error" in result}
    pictures = _pictures([*thumbnails.values()])
    return Screening(errors, thumbnails, dict(zip(thumbnails, pictures, strict=True)))


def _key(path: Path) -> str:
    with suppress(OSError):
        stat = path.stat()
        return f"{path}:{stat.st_size}:{stat.st_mtime_ns}"
    return str(path)


def _look(path: Path) -> dict[str, str]:
    try:
        return {"pixels": open_photo(path, 96).resize((SIDE, SIDE), Image.Resampling.BOX).tobytes().hex()}
    except PhotoError as error:
        return {"error": str(error)}


def _pictures(thumbnails: list[np.ndarray]) -> list[int]:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial import KDTree

    if not thumbnails:
        return []
    unique, inverse = np.unique(np.reshape(thumbnails, (len(thumbnails), -1)), axis=0, return_inverse=True)
    tree = KDTree(unique)
    distances, nearest = tree.query(unique, k=4, p=np.inf, distance_upper_bound=COPY_TOLERANCE + 0.5)
    rows, ranks = np.nonzero(np.isfinite(distances))
    links = coo_array((np.ones(len(rows)), (rows, nearest[rows, ranks])), shape=(len(unique), len(unique)))
    return connected_components(links, directed=False)[1][inverse.ravel()].tolist()
