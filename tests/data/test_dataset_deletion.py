import pytest

from ripeness.data import archives
from ripeness.errors import InputError
from ripeness.files import files_in


def test_only_the_files_that_we_put_in_a_data_set_are_deleted(staged):
    plain, noted = archives.copy_dataset(staged), archives.copy_dataset(staged)
    archives.delete_dataset(plain.name)
    assert not plain.exists()
    (noted / "red/notes.txt").write_text("mine")
    for words in ("are kept", "no list"):
        with pytest.raises(InputError, match=words):
            archives.delete_dataset(noted.name)
        assert [path.name for path in files_in(noted)] == ["notes.txt"]
