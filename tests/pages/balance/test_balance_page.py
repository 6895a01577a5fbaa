import shutil
import zipfile

import gradio as gr
import pytest
from PIL import Image

from pages.balance import data, study, tab
from pages.server import access
from pages.shared import classifier_results
from ripeness import open_photo
from ripeness.balance.packing import without_location
from ripeness.data import archives
from ripeness.studies import results
from ripeness.studies.classifier.options import STUDY


def quietly(*_, **__):
    pass


@pytest.fixture
def uploaded(rendered, tmp_path, monkeypatch):
    """Outside a request, a handler's caller is a visitor."""
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path / "served"))
    folder = shutil.copytree(rendered, tmp_path / "berries")
    for split in ("train", "val", "test"):
        (folder / split / "3_dark").rename(folder / split / "3_dark<img src=x>")
    return tab._upload(shutil.make_archive(tmp_path / "mine", "zip", folder), None)[0]


def test_a_visitor_balances_in_private(uploaded, tmp_path):
    report, _, preview, download = tab._balance(uploaded, "coffee", "ripenessgan", 6, "", quietly)
    assert "5 synthetic images of coffee added" in report and "<img src=x>" not in report + preview
    assert preview.count("<figure>") == 5
    with zipfile.ZipFile(download["value"]) as archive:
        assert sum("_synthetic" in name for name in archive.namelist()) == 5
    assert uploaded.folder.is_relative_to(tmp_path / "served") and not archives.list_datasets()


@pytest.mark.parametrize("kind", ["JPEG", "MPO", "PNG", "WEBP"])
def test_the_zip_drops_positions_and_keeps_pixels(rendered, tmp_path, kind):
    plain = next(rendered.rglob("*.jpg"))
    exif, photo = Image.Exif(), Image.open(plain)
    exif[0x0112], exif[0x8825] = 6, {27: b"my orchard"}
    more = {"save_all": True, "append_images": [photo]} if kind == "MPO" else {}
    photo.save(tmp_path / "tagged", kind, exif=exif, xmp=b"<x exif:GPSLatitude='my orchard'/>", **more)
    assert b"my orchard" in (tmp_path / "tagged").read_bytes()
    (tmp_path / "clean").write_bytes(without_location(tmp_path / "tagged"))
    assert b"my orchard" not in (tmp_path / "clean").read_bytes()
    assert open_photo(tmp_path / "clean") == open_photo(tmp_path / "tagged")
    assert without_location(plain) == plain.read_bytes()


def test_what_a_visitor_may_not_do(uploaded, rendered, monkeypatch):
    monkeypatch.setattr(data, "VISITOR_SECONDS", 0)
    for request, cause in [
        ((uploaded, "coffee", "ripenessgan", 4), "0 seconds"),
        ((uploaded, "coffee", "ripenessgan", 9000), "a visitor may have up to"),
        ((uploaded, str(rendered), "ripenessgan", 0), "from the list"),
        ((data.Chosen(rendered), "coffee", "ripenessgan", 0), "owner"),
    ]:
        with pytest.raises(gr.Error, match=cause):
            tab._balance(*request, "", quietly)
    with pytest.raises(gr.Error, match="owner"):
        tab._ask(uploaded, "coffee", "ripenessgan", 0, "")
    with pytest.raises(gr.Error, match="owner"):
        tab._pick(str(rendered), None)


def test_the_owner_starts_a_study_that_only_they_can_watch(uploaded, monkeypatch):
    monkeypatch.setattr(access, "is_owner", lambda: True)
    monkeypatch.setattr(study.background, "launch", quietly)
    name, *_ = tab._ask(uploaded, "coffee", "ripenessgan", 0, "")
    uploaded.discard()
    assert (study.catalog.find(name).spec.data / "train").is_dir()
    assert study.catalog.find(name).spec.options["crop"] == "coffee"
    assert name in study.watch(name)[0]
    monkeypatch.setattr(access, "is_owner", lambda: False)
    assert study.watch(name)[0] == ""


@pytest.mark.parametrize("name", ["avocado", "scarce-avocado", "tomato"])
def test_the_shipped_studies_are_shown(name):
    findings = results.available(STUDY)[f"classifier-{name}"].findings
    verdict, summary, chart, *_ = classifier_results._show(f"classifier-{name}")
    assert "RipenessGAN images" in verdict
    assert f"{100 * findings['rows']['weights']['balanced_accuracy']['mean']:.1f} ±" in summary
    assert len(chart.data[0].x) == len(findings["rows"])


def test_a_finished_study_is_put_on_show(uploaded, monkeypatch):
    monkeypatch.setattr(access, "is_owner", lambda: True)
    monkeypatch.setattr(study.background, "launch", quietly)
    run = study.catalog.find(tab._ask(uploaded, "coffee", "ripenessgan", 0, "")[0])
    own = results.available(STUDY)["classifier-tomato"].model_copy(update={"data": "berries"})
    (run.folder / "results.json").write_text(own.model_dump_json())
    monkeypatch.setattr(type(run), "status", run.status.model_copy(update={"state": "finished"}))
    assert study.watch(run.name)[2]["value"] == f"{run.name} (run)"
    assert classifier_results.choices()["value"] == f"{run.name} (run)"  # as after a reload
    assert "On your data: berries" in classifier_results._show(f"{run.name} (run)")[0]


def test_no_shipped_verdict_stands_in_for_a_study_under_way(uploaded, monkeypatch):
    shipped = classifier_results._show(classifier_results.choices()["value"])[0]
    assert "On the avocado photos of a shipped study" in shipped
    monkeypatch.setattr(access, "is_owner", lambda: True)
    monkeypatch.setattr(study.background, "launch", quietly)
    run = study.catalog.find(tab._ask(uploaded, "coffee", "ripenessgan", 0, "")[0])
    monkeypatch.setattr(type(run), "status", run.status.model_copy(update={"state": "training"}))
    assert (
        classifier_results._show(classifier_results.choices()["value"])[0] == "<p>No verdict on mine yet.</p>"
    )


def test_a_study_that_cannot_work_is_refused_before_it_starts(uploaded, monkeypatch):
    monkeypatch.setattr(access, "is_owner", lambda: True)
    with pytest.raises(gr.Error, match="No avocado was found"):
        tab._ask(uploaded, "avocado", "ripenessgan", 0, "")
    with pytest.raises(gr.Error, match="Images in each class"):
        tab._ask(uploaded, "coffee", "ripenessgan", 2, "")
    assert not study.catalog.list_runs() and not archives.list_datasets()


def test_one_image_is_singular(uploaded):
    assert (
        "1 synthetic image of coffee added"
        in tab._balance(uploaded, "coffee", "ripenessgan", 4, "", quietly)[0]
    )


def test_a_deleted_run_gives_way_to_the_crop_in_the_photos():
    assert tab._enter("gone (run)", "")[0]["value"] == tab.ANY_CROP
    assert "value" not in tab._enter("tomato", "")[0]
