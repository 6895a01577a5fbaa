"""A run's cache of decoded photos, which is right only for the photos that it was made from."""

import hashlib
import os
import shutil

from ripeness.files import write_text
from ripeness.photos import photos_in
from ripeness.training.session import Session


def open_cache(session: Session) -> None:
    """Make the cache folder, and empty it if photos were added, removed or replaced since it was filled."""
    run, digest = session.run, hashlib.sha256()
    for path in photos_in(run.spec.data):
        digest.update(os.fsencode(f"{path}:{path.stat().st_size}\n"))
    stamp = run.cache / "photos.sha256"
    if stamp.exists() and stamp.read_text() != digest.hexdigest():
        session.say("The photos have changed since this run began. It goes on with those that are there now.")
        shutil.rmtree(run.cache)
    write_text(stamp, digest.hexdigest())
