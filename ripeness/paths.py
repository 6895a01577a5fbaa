"""Where shipped files and the user's own files live."""

import os
from pathlib import Path

from platformdirs import user_data_path

PACKAGE = Path(__file__).resolve().parent
# A wheel carries the checkout's top level (app.py, pages/, checkpoints/) inside the package.
BUNDLED = PACKAGE / "bundled"
ROOT = BUNDLED if BUNDLED.is_dir() else PACKAGE.parent
CHECKPOINTS = ROOT / "checkpoints"


def home() -> Path:
    """The user's data folder: runs, data sets and downloaded examples."""
    return Path(os.environ.get("RIPENESS_HOME") or user_data_path("ripeness-lab"))


def cache() -> Path:
    """Networks made ready to run. All of it can be made again."""
    return Path(os.environ.get("RIPENESS_CACHE") or home() / "cache")


def runs_folder() -> Path:
    return home() / "runs"


def real_data() -> Path | None:
    """The folder of real data sets that RIPENESS_DATA names, if it is set."""
    folder = os.environ.get("RIPENESS_DATA")
    return Path(folder) if folder else None
