import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=25, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test gets its own user data folder."""
    monkeypatch.setenv("RIPENESS_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("RIPENESS_DATA"):
        pytest.skip("RIPENESS_DATA is not set")
    return Path(os.environ["RIPENESS_DATA"])
