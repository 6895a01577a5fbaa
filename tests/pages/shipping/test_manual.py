"""The manual's own commands and links, and the wheel that it promises."""

import json
import re
import shlex
import shutil
import subprocess
import sys
import zipfile

import pytest
from gradio_client import handle_file
from gradio_client.exceptions import AppError
from PIL import Image
from typer.testing import CliRunner

from benchmarks.browser import running_app
from ripeness import checkpoints, cli
from ripeness.data.render import write_practice_set
from ripeness.paths import ROOT


def blocks(page, language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S))


def python(*arguments):
    return subprocess.check_output([sys.executable, *map(str, arguments)], text=True)


def test_the_readmes_commands_run(photos):
    practice = write_practice_set(photos / "practice", photos_per_stage=3)
    for name, stage in zip(["green", "blush", "purple"], sorted(practice.glob("train/*")), strict=False):
        shutil.copytree(stage, photos / "plums" / name)
    shutil.make_archive("plums", "zip", "plums")
    printed = {}
    for line in blocks("README.md", "sh").splitlines():
        launcher, name, *rest = shlex.split(line, comments=True)
        assert launcher == "./run"
        if name not in ("app", "test"):  # the wheel's test below, and this very run
            result = CliRunner().invoke(cli.app, [name, *rest, *["--steps", "1"] * (name == "train")])
            assert result.exit_code == 0, (line, result.output, result.exception)
            printed[name] = result.stdout
    exec(blocks("README.md", "python"), {})
    assert Image.open("ripened/photo_day42.png").size == Image.open("ripe.png").size == (480, 360)
    assert json.loads(printed["age"])[0]["stage"] == "underripe"
    assert len(json.loads(printed["grade"])[0]["apples"]) == 3
    assert checkpoints.read_config(checkpoints.find("plum-run")).model["stages"] == [
        "green",
        "blush",
        "purple",
    ]
    assert "app.py" in printed["deploy"].splitlines()


def test_every_link_in_the_manual_leads_somewhere():
    broken = []
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("checkpoints/*/README.md")]:
        for link in re.findall(r'(?:\]\(|src=")(?!http)([^)"]+)', page.read_text("utf-8")):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            titles = (
                re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M) if anchor and target.exists() else []
            )
            anchors = ["", *(re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles)]
            if not target.exists() or anchor not in anchors:
                broken.append(f"{page.relative_to(ROOT)}: {link}")
    assert not broken


def test_help_and_the_page_need_no_large_library():
    script = f"""
import sys
sys.path.insert(0, {str(ROOT)!r})
large = lambda: sorted({{"gradio", "torch", "cv2", "scipy", "onnxruntime"}} & set(sys.modules))
from ripeness import cli
cli.app(["--help"], standalone_mode=False)
first = large()
import app
app.build()
print(first, large())
"""
    assert python("-c", script).splitlines()[-1] == "[] ['gradio']"


def test_the_wheel_works_away_from_the_checkout(photos, tmp_path, shared_home, monkeypatch):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(site := tmp_path / "site")
    assert [path.name for path in site.iterdir() if path.suffix != ".dist-info"] == ["ripeness"]
    monkeypatch.setenv("PYTHONPATH", str(site))
    monkeypatch.setenv("RIPENESS_HOME", shared_home)
    monkeypatch.setenv("GRADIO_ANALYTICS_ENABLED", "False")
    assert python("-c", "from ripeness import paths; print(paths.CHECKPOINTS)").startswith(str(site))
    deploy = ["deploy", "you/lab", "--dry-run"]
    assert python("-m", "ripeness", *deploy) == CliRunner().invoke(cli.app, deploy).stdout

    with running_app() as address:
        exec(blocks("docs/deploy.md", "python").replace("http://127.0.0.1:7860", address), made := {})
        client = made["client"]
        assert sorted(client.view_api(return_format="dict")["named_endpoints"]) == [
            "/age",
            "/grade",
            "/ripen",
        ]
        for arguments, words in (({"day": 57}, "outside 0 to 56"), ({"crop": str(site)}, "Choose a crop")):
            with pytest.raises(AppError, match=words):
                client.predict(handle_file("photo.jpg"), **arguments, api_name="/ripen")
        client.close()
    assert [made["report"]] == json.loads(python("-m", "ripeness", "grade", "crate.jpg", "--json"))
    frame = python("-m", "ripeness", "ripen", "photo.jpg", "--day", 42, "--out", "ripened").strip()
    assert Image.open(frame).tobytes() == Image.open(made["png"]).tobytes()
