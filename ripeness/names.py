"""Names for new runs and data sets."""

import itertools
import os
import re
import unicodedata
from pathlib import Path


def free_name(wish: str, folder: Path) -> str:
    """A plain name like `wish` that nothing in `folder` has."""
    stem = re.sub(r"[^\w.]+", "-", unicodedata.normalize("NFC", wish))[:60].strip("-.") or "unnamed"
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(name for name in names if not os.path.lexists(folder / name))
