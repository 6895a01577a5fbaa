import shutil

import pytest

from ripeness.data.render import PRACTICE_STAGES, write_practice_set


@pytest.fixture(scope="session")
def rendered(tmp_path_factory):
    """Berries that the coffee weights accept: 12, 6, 4 and 3 to train on, 2 a stage in val and 2 in test."""
    folder = write_practice_set(tmp_path_factory.mktemp("rendered") / "berries", 17)
    for stage, count in zip(PRACTICE_STAGES, (12, 6, 4, 3), strict=True):
        for photo in sorted((folder / "train" / stage).iterdir())[count:]:
            photo.unlink()
        (folder / "test" / stage).mkdir(parents=True)
        for photo in sorted((folder / "val" / stage).iterdir())[2:]:
            photo.rename(folder / "test" / stage / photo.name)
    return folder


@pytest.fixture
def data(rendered, tmp_path):
    return shutil.copytree(rendered, tmp_path / "berries")
