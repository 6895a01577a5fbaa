import json

import pytest

import ripeness
from ripeness.errors import InputError
from ripeness.files import files_in
from ripeness.training import catalog


def new_run(name, data, task="toy"):
    return catalog.create(catalog.folder_for(name), catalog.plan(task, data))


@pytest.mark.parametrize("content", ["", "[]", '{"task": "a", "preset": "b", "data": "c", "options": {}}'])
def test_another_tool_s_folder_is_never_deleted(tmp_path, command, content):
    (tmp_path / "run.json").write_text(content)
    (tmp_path / "thesis.docx").touch()
    assert "is not a run" in str(command("runs", "delete", tmp_path, "--yes").exception)
    assert len(files_in(tmp_path)) == 2


def test_an_empty_name_is_not_the_current_folder(toy, command, monkeypatch):
    monkeypatch.chdir((run := new_run("a", toy)).folder)
    assert isinstance(command("runs", "delete", "", "--yes").exception, InputError)
    assert run.spec.task == "toy"


def test_deleting_a_run_keeps_the_user_s_files(toy, tmp_path, command):
    notes = {"notes.txt", "results.json", "samples/1st.jpg", "checkpoint/notes.md", ".draft.partial.txt"}
    for folder, added in ((tmp_path / "plain", set()), (tmp_path / "noted", notes)):
        ripeness.train("toy", toy, folder, steps=2, snapshots=[0.5])
        for name in added:
            (folder / name).write_text("mine")
        assert command("runs", "delete", folder, "--yes").exit_code == 0
        assert {path.as_posix() for path in files_in(folder)} == added and folder.exists() == bool(added)
    assert not catalog.summaries()


def test_deleting_a_study_takes_its_parts(toy):
    run = new_run("study", toy, "study-graders")
    own = ["results.json", "measured/a.json", "parts/a/run.json", "parts/a/checkpoint/config.json"]
    for name in [*own, "crops-352/train/images/train-0.jpg", "generated/labels/generated_00001.txt"]:
        (run.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (run.folder / name).write_text("ours")
    (run.folder / "parts/a/notes.txt").write_text("mine")
    catalog.delete(run)
    assert [path.as_posix() for path in files_in(run.folder)] == ["parts/a/notes.txt"]


@pytest.mark.parametrize("left", ["run.json", ".DS_Store"])
def test_what_a_failed_start_left_does_not_block_the_next(toy, left):
    catalog.folder_for("a").mkdir(parents=True)
    (catalog.folder_for("a") / left).touch()
    assert new_run("a", toy).spec.task == "toy"


def test_an_odd_run_is_listed_with_its_cause_beside_the_rest(toy, command):
    new_run("good", toy)
    for name, change in {"date": {"created": "2026-01-01T00:00"}, "newer": {"format_version": 9}}.items():
        file = new_run(name, toy).folder / "run.json"
        file.write_text(json.dumps(json.loads(file.read_text()) | change))
    (new_run("folder", toy).folder / "status.json").mkdir()
    (new_run("status", toy).folder / "status.json").write_text('{"progress": NaN}')
    messages = {row["name"]: row["message"] for row in json.loads(command("runs", "--json").stdout)}
    causes = {"date": "created", "newer": "upgrade", "folder": "status.json", "status": "progress"}
    assert messages["good"] == "" and all(cause in messages[name] for name, cause in causes.items())
    assert len(command("runs").stdout.splitlines()) == 6
