"""Uploaded lots, kept while their photos are, so that a reloaded page gets its own back."""

import secrets
import threading
from dataclasses import replace

from pages.grade.lot import Lot
from pages.server import upkeep

# The browser keeps the key for this one tab of its own. It may forbid that, in a frame.
KEEP_KEY = "key => { try { sessionStorage.gradeLot = key; } catch {} }"
WITH_KEY = """(lot, key, ...models) => {
    try { key = sessionStorage.gradeLot ?? ""; } catch {}
    return [lot, key, ...models];
}"""
_lots: dict[str, Lot] = {}  # the oldest first
_lock = threading.Lock()


def keep(lot: Lot, earlier: Lot) -> Lot:
    """`lot` with a new key. It takes the place of the page's `earlier` one."""
    lot = replace(lot, key=secrets.token_hex(16))
    with _lock:
        _lots.pop(earlier.key, None)
        _lots[lot.key] = lot
        for key, each in list(_lots.items()):
            if len(_lots) > upkeep.SESSIONS or not each.files[0].exists():
                del _lots[key]
    return lot


def update(lot: Lot) -> Lot:
    with _lock:
        if lot.key in _lots:
            _lots[lot.key] = lot
    return lot


def find(key: str | None) -> Lot | None:
    lot = _lots.get(key or "")
    return lot if lot and all(file.exists() for file in lot.files) else None
