import pytest
from PIL import Image

from ripeness.data.examples import examples


@pytest.fixture(scope="session")
def shared_home(tmp_path_factory):
    """One for every app started here, so that the apple models are exported once."""
    return str(tmp_path_factory.mktemp("home"))


@pytest.fixture
def photos(tmp_path, monkeypatch):
    """A working folder with the photos that the manual's examples name."""
    (tmp_path / "work/photos").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "work")
    avocado = Image.open(examples("avocado")[0].path).resize((480, 360))
    for name in ("photo.jpg", "photo.heic", "photos/a.jpg"):
        avocado.save(name)
    Image.open(examples("apple")[0].path).save("crate.jpg")
    return tmp_path / "work"
