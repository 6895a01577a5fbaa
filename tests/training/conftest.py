import pytest
from typer.testing import CliRunner

from ripeness.cli import app


@pytest.fixture
def command():
    return lambda *words, **extra: CliRunner().invoke(app, [str(word) for word in words], **extra)
