import os
import time
from pathlib import Path

import pytest

from benchmarks.browser import running_app
from benchmarks.visitor import Visitor
from pages.server import upkeep
from ripeness.errors import InputError
from ripeness.paths import ROOT

OFTEN = f"""
import sys
sys.path.insert(0, {str(ROOT)!r})
import app
app.upkeep.SWEEP_SECONDS = 0.1
app.launch()
"""


def make_old(*paths):
    for path in paths:
        os.utime(path, (long_ago := time.time() - upkeep.KEEP_SECONDS - 1, long_ago))


def test_the_running_app_goes_on_deleting_old_uploads(tmp_path, until):
    """Each sweep reaches into Gradio, and one that fails there is the last."""
    with running_app("-c", OFTEN) as address:
        visitor = Visitor(address)
        for number in range(2):
            (file := tmp_path / f"{number}.jpg").write_text(f"upload {number}")
            visitor.upload("Ripen", file)
            upload = Path(visitor.shown("Ripen", "uploadbutton")[0]["path"])
            assert upload.exists()
            make_old(upload, upload.parent)
            until(lambda folder=upload.parent: not folder.exists(), 30)


def test_files_expire_an_hour_after_their_last_use(tmp_path, monkeypatch):
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path))
    files = [tmp_path / name for name in ("old/a.jpg", "used/a.jpg", "logo/a.jpg", "broken-off")]
    for file in files:
        file.parent.mkdir(exist_ok=True)
        file.touch()
    make_old(*tmp_path.rglob("*"))
    upkeep.kept(files[1])
    upkeep.expire(tmp_path, {tmp_path / "logo"})
    assert sorted(path.name for path in tmp_path.iterdir()) == ["logo", "used"]
    with pytest.raises(InputError, match="Upload the photo again"):
        upkeep.kept(files[0])
