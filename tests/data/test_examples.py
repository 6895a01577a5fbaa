import functools
import hashlib
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from ripeness.data.examples import examples, get_examples
from ripeness.errors import InputError


@pytest.fixture
def listing(tmp_path, monkeypatch):
    """Makes a listing of one photo on a local server."""
    monkeypatch.delenv("RIPENESS_DATA", raising=False)
    content = examples("tomato")[0].path.read_bytes()
    (tmp_path / "a.jpg").write_bytes(content)
    server = HTTPServer(("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()

    def make(name="a.jpg", sha256=None):
        sha256 = sha256 or hashlib.sha256(content).hexdigest()
        row = f"a.jpg,avocado,http://127.0.0.1:{server.server_port}/{name},{sha256}"
        (tmp_path / "list.csv").write_text(f"file,crop,url,sha256\n{row}\n")
        return tmp_path / "list.csv"

    yield make
    server.shutdown()
    server.server_close()


def test_downloaded_examples_join_the_gallery(listing):
    get_examples(listing=listing())
    assert [example.label for example in examples("avocado")] == ["Synthetic", "Real photo"]


@pytest.mark.parametrize(
    ("change", "cause"), [({"sha256": "0" * 64}, "SHA-256"), ({"name": "gone"}, "not be downloaded")]
)
def test_a_bad_download_leaves_nothing(listing, home, change, cause):
    with pytest.raises(InputError, match=cause):
        get_examples(listing=listing(**change))
    assert not [path for path in home.rglob("*") if path.is_file()]


def test_real_data_adds_test_photos(real_data):
    assert any(example.path.is_relative_to(real_data / "avocado" / "test") for example in examples("avocado"))
