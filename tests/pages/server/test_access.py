"""Who may train, through gradio_client. Each server listens on loopback, and is only told it is public."""

import base64
import hashlib
import json
import shutil
import zipfile

import gradio as gr
import pytest
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError
from itsdangerous import TimestampSigner

import ripeness
from pages.server import owner_key
from pages.train import tab as train
from ripeness.data import archives
from ripeness.training import catalog

KEY = "a key of ample length"
OWNER = {owner_key.HEADER: KEY}


@pytest.fixture
def serve(toy, monkeypatch):
    monkeypatch.setenv("RIPENESS_OWNER_KEY", KEY)
    ripeness.train("toy", toy, catalog.folder_for("secret-trial"), steps=1)
    demos = []

    def launch(**facts):
        with gr.Blocks(analytics_enabled=False) as demo, gr.Tabs(), gr.Tab("Train") as tab:
            train.build(demo, tab)
        demo.launch(server_name="127.0.0.1", prevent_thread_lock=True, quiet=True, ssr_mode=False)
        vars(demo).update(facts)
        demos.append(demo)
        return demo

    yield launch
    for demo in demos:
        demo.close()


def visit(demo, **headers):
    return Client(demo.local_url, headers=headers, verbose=False, analytics_enabled=False, token=False)


def sees_runs(client):
    return "secret-trial" in str(client.predict("", "(none)", api_name="/train_watch"))


def settings(data):
    return "ripenessgan", str(data), "", "default", 1, "steps", "cpu", "(none)", "new", "", "", "", ""


def test_the_owner_downloads_and_deletes_a_run_by_its_name_alone(serve):
    client = visit(serve(), **OWNER)
    assert sees_runs(client)
    with pytest.raises(AppError, match="Choose a run"):
        client.predict(str(catalog.folder_for("secret-trial")), api_name="/train_delete")
    assert zipfile.is_zipfile(client.predict("secret-trial", api_name="/train_download"))
    client.predict("secret-trial", api_name="/train_delete")
    assert not catalog.list_runs()


@pytest.mark.parametrize("beside_another", [True, False])
def test_only_the_owner_is_told_of_a_run_that_cannot_be_read(serve, beside_another):
    demo, newer = serve(), catalog.folder_for("from-the-future")
    newer.mkdir()
    (newer / "run.json").write_text(json.dumps({"format_version": 99, "created": "later"}))
    if not beside_another:
        catalog.delete(catalog.find("secret-trial"))
    owner, stranger = (
        str(visit(demo, **who).predict("", "(none)", api_name="/train_watch")) for who in (OWNER, {})
    )
    assert "from-the-future has format 99" in owner
    assert "from-the-future" not in stranger


def test_a_data_set_can_be_deleted_but_not_a_named_folder(serve, staged, tmp_path):
    client = visit(serve(), **OWNER)
    client.predict(
        handle_file(shutil.make_archive(tmp_path / "plums", "zip", staged)), api_name="/train_upload"
    )
    waiting = catalog.create(
        catalog.folder_for("half-done"), catalog.plan("toy", archives.list_datasets()["plums"])
    )
    assert "half-done could not be resumed" in str(client.predict("plums", api_name="/train_ask_data"))
    with pytest.raises(AppError, match="Only an uploaded"):
        client.predict(str(staged), api_name="/train_delete_data")
    client.predict("plums", api_name="/train_delete_data")
    assert not archives.list_datasets() and any(staged.iterdir()) and waiting.folder.exists()


def test_every_handler_refuses_a_stranger_at_the_same_computer(serve, staged, tmp_path):
    demo = serve()
    stranger = visit(demo)
    with zipfile.ZipFile(tmp_path / "set.zip", "w") as archive:
        archive.writestr("green/a.jpg", b"x")
    calls = {
        "train_sign_in": ["toy"],
        "train_upload": [handle_file(tmp_path / "set.zip")],
        "train_get_practice": [],
        "train_inspect": [str(staged), "toy", "", "", ""],
        "train_names": [str(staged), "{fruit}", ""],
        "train_offer_series": ["toy"],
        "train_sheet": [handle_file(tmp_path / "set.zip")],
        "train_offer": ["set"],
        "train_ask_data": ["set"],
        "train_delete_data": ["set"],
        "train_order": ["green"],
        "train_task": ["toy"],
        "train_starts": ["toy", "(none)"],
        "train_preset": ["toy", "default"],
        "train_command": settings(staged),
        "train_start": settings(staged),
        "train_pick": [],
        "train_stop": ["secret-trial"],
        "train_resume": ["secret-trial", None],
        "train_ask": ["secret-trial"],
        "train_delete": ["secret-trial"],
        "train_download": ["secret-trial"],
        "train_push": ["secret-trial", "", False, ""],
        "train_pull": ["", ""],
    }
    for name, arguments in calls.items():
        with pytest.raises(AppError, match="owner"):
            stranger.predict(*arguments, api_name=f"/{name}")
    assert not sees_runs(stranger)
    assert "secret-trial" not in str(stranger.predict("toy", api_name="/train_enter")) + str(stranger.config)
    assert [run.name for run in catalog.list_runs()] == ["secret-trial"] and not archives.list_datasets()
    # A new handler must be added above. The download buttons share one, and the others touch no run.
    known = {*calls, "train_enter", "leave", "train_get_jujube", "train_get_avocado"}
    known |= {"train-run-question_close", "train-data-question_close"}
    assert {fn.api_name for fn in demo.fns.values() if fn.fn and "watch" not in fn.api_name} == known


@pytest.mark.parametrize("facts", [{}, {"share": True}, {"server_name": "0.0.0.0"}])
def test_only_the_key_signs_in(serve, facts):
    demo = serve(**facts)
    assert not sees_runs(visit(demo))
    assert not sees_runs(visit(demo, Cookie=f"{owner_key.COOKIE}=wrong"))
    cookie = {"Cookie": f"{owner_key.COOKIE}={KEY.replace(' ', '%20')}"}
    assert not sees_runs(visit(demo, **cookie, **{"Sec-Fetch-Site": "same-site"}))  # a page on another port
    owner = visit(demo, **cookie)
    assert sees_runs(owner)
    assert "secret-trial (run)" in str(owner.predict("toy", api_name="/train_enter"))


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")  # a Space's reloader
def test_on_a_space_only_its_author_signs_in(serve, monkeypatch):
    for name, value in {"SYSTEM": "spaces", "SPACE_ID": "grower/lab", "SPACE_AUTHOR_NAME": "grower"}.items():
        monkeypatch.setenv(name, value)
    for name in ("OAUTH_CLIENT_ID", "OAUTH_CLIENT_SECRET", "OAUTH_SCOPES", "OPENID_PROVIDER_URL"):
        monkeypatch.setenv(name, "made-up")
        monkeypatch.setattr(gr.oauth, name, "made-up")
    demo = serve()

    def signed_in(name):
        """The session cookie that this server would give at the end of a sign-in."""
        session = {
            "oauth_info": {
                "userinfo": {"name": name, "preferred_username": name, "profile": "", "picture": ""}
            }
        }
        signer = TimestampSigner(hashlib.sha256(b"made-up-v4").hexdigest())
        return visit(
            demo, Cookie="session=" + signer.sign(base64.b64encode(json.dumps(session).encode())).decode()
        )

    assert sees_runs(signed_in("grower"))
    assert not sees_runs(signed_in("passer-by"))
    assert not sees_runs(visit(demo))
