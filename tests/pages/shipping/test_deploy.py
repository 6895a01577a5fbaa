import subprocess

import pytest
import yaml
from huggingface_hub import SpaceCard
from mock_hub import running_hub
from packaging.requirements import Requirement
from typer.testing import CliRunner

from ripeness import cli, paths
from ripeness.cli.deploy import deploy, space_files
from ripeness.errors import InputError
from ripeness.training import space


@pytest.fixture
def hub():
    with running_hub() as hub:
        yield hub


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """A tiny one."""
    for name, value in {"ROOT": tmp_path, "PACKAGE": tmp_path / "ripeness"}.items():
        monkeypatch.setattr(paths, name, value)

    def write(*names):
        for name in names:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(name)

    write("requirements.txt", "ripeness/__init__.py")
    return write


def test_the_readme_and_requirements_make_a_valid_space():
    card = yaml.safe_load((paths.ROOT / "README.md").read_text("utf-8").split("---")[1])
    assert SpaceCard.load(paths.ROOT / "README.md").data.sdk == "gradio"
    assert (card["app_file"], card["python_version"], card["hf_oauth"]) == ("app.py", "3.12", True)
    assert len(card["short_description"]) <= 60
    # A line such as `.` or `-r other.txt` does not parse, and would fail on a Space.
    lines = (paths.ROOT / "requirements.txt").read_text().splitlines()
    versions = {each.name: each.specifier for each in map(Requirement, lines)}
    assert card["sdk_version"] in versions["gradio"]
    assert "2.11.0" in versions["torch"] and "0.26.0" in versions["torchvision"]


@pytest.mark.skipif(not (paths.ROOT / ".git").exists(), reason="Not a git checkout")
def test_every_committed_file_that_the_app_needs_goes_up():
    listing = ["git", "ls-files", "app.py", "ripeness", "pages", "checkpoints", ":!*.sh"]
    assert not set(subprocess.check_output(listing, cwd=paths.ROOT, text=True).splitlines()) - set(
        space_files()
    )


def test_runs_data_and_tokens_stay_behind(checkout, tmp_path, hub):
    checkout("checkpoints/plum/model.safetensors", "ripeness/studies/measured/study.json")
    checkout(
        ".env", "token", "plums/green/a.jpg", "plum-run/checkpoint/model.safetensors", "pages/.secret.py"
    )
    checkout("checkpoints/plum/log.txt", "ripeness/examples/apple/mine.jpg", "ripeness/studies/measured/.env")
    (tmp_path / "ripeness/studies/measured/link.json").symlink_to(tmp_path / "token")
    deploy("grower/lab")
    assert {name for name, content in hub.spaces["grower/lab"]["files"].items() if content} == {
        *("requirements.txt", "ripeness/__init__.py"),
        *("checkpoints/plum/model.safetensors", "ripeness/studies/measured/study.json"),
    }


def test_a_dry_run_needs_no_token_and_asks_the_hub_nothing(hub, monkeypatch):
    monkeypatch.delenv("HF_TOKEN")
    result = CliRunner().invoke(cli.app, ["deploy", "grower/lab", "--dry-run"])
    assert "checkpoints/avocado/model.safetensors" in result.stdout.splitlines()
    assert "lost when it restarts" in result.stderr and not hub.requests


def test_an_update_drops_old_code_and_keeps_zero_gpus_torch(checkout, hub):
    hub.paid = False
    result = CliRunner().invoke(cli.app, ["deploy", "grower/lab", "--hardware", "ZERO-A10G"])
    assert result.stdout.strip().endswith("/spaces/grower/lab") and "cannot run on ZeroGPU" in result.stderr
    there = hub.spaces["grower/lab"]
    assert not there["private"]
    there["files"] |= {"pages/old.py": b"", "checkpoints/theirs/config.json": b""}
    deploy("grower/lab", private=True)
    assert there["private"] and there["files"]["requirements.txt"].endswith(b"torch<2.12\n")
    assert "pages/old.py" not in there["files"] and "checkpoints/theirs/config.json" in there["files"]
    deploy("grower/lab", hardware="t4-small")
    assert there["private"] and there["hardware"] == "t4-small"
    assert b"torch<" not in there["files"]["requirements.txt"]


@pytest.mark.parametrize(
    ("repo", "hardware", "token", "words"),
    [
        ("grower/lab", None, "", "needs a Hugging Face token"),
        ("grower/lab", None, "hf_revoked", "does not accept your token"),
        ("grower/lab", None, None, "needs a paid plan"),
        ("neighbour/lab", None, None, "write access"),
        ("grower/shop", "t4-small", None, "taken by another app"),
        ("lab", None, None, "USER/NAME"),
        ("grower/lab", "abacus", None, "Choose from: cpu-basic"),
    ],
)
def test_refusals_are_plain_and_change_nothing(checkout, hub, monkeypatch, repo, hardware, token, words):
    hub.paid = False
    hub.add("grower/shop", {"app.py": b"a shop"})
    before = repr(hub.spaces)
    if token is not None:
        monkeypatch.setenv("HF_TOKEN", token)
    with pytest.raises(InputError, match=words):
        deploy(repo, private=True, hardware=hardware)
    assert repr(hub.spaces) == before


def test_a_space_says_where_training_cannot_run_or_is_not_kept(monkeypatch, home):
    assert not space.training_note()
    monkeypatch.setenv("SYSTEM", "spaces")
    monkeypatch.setattr("os.path.ismount", lambda path: False)
    assert space.training_note() == space.NOT_KEPT
    monkeypatch.setattr("os.path.ismount", lambda path: path == home.parent)
    assert not space.training_note()
    monkeypatch.setenv("SPACES_ZERO_GPU", "true")
    assert space.training_note() == space.NO_TRAINING
    with pytest.raises(InputError, match="ZeroGPU"):
        space.require_training()
