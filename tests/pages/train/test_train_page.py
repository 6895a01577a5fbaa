import re
import shutil
import zipfile

import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.browser import CHROMIUM, chromium, owner_link, running_app
from pages.train import tab as train
from ripeness.data import order
from ripeness.data.layouts import find_photos
from ripeness.data.render import write_practice_set
from ripeness.training import catalog

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
PATIENCE = 180_000
QUICK = {"size": "32", "learning_rate": "0.004", "warmup_steps": "0"}
CENTRE = (
    """canvas => [...canvas.getContext("2d").getImageData(canvas.width / 2, canvas.height / 2, 1, 1).data]"""
)


def open_train(page, address):
    page.goto(address)
    page.get_by_role("tab", name="Train").click()


def shows(page, state):
    expect(page.locator("#train-runs .state")).to_have_text([state], timeout=PATIENCE)


def test_a_zip_becomes_a_slider_through_a_reload_a_restart_and_a_stop(tmp_path, until):
    photos = find_photos(write_practice_set(tmp_path / "practice", photos_per_stage=8))
    with zipfile.ZipFile(tmp_path / "berries.zip", "w") as archive:
        for entry in photos:
            archive.write(entry.path, f"My berries/{order.display_name(entry.label)}/{entry.path.name}")
    environment = {"OMP_NUM_THREADS": "1", "RIPENESS_NICE": "0"}

    with chromium() as browser:
        page = browser.new_page()
        page.set_default_timeout(PATIENCE)
        with running_app(**environment) as address:
            open_train(page, owner_link(address))  # once, for the reload and the restart too
            page.locator("#train-zip input[type=file]").set_input_files(tmp_path / "berries.zip")
            expect(page.locator("#train-sheet img")).to_have_count(32, timeout=PATIENCE)
            page.get_by_label("Stage order").fill("green, yellow, red, dark")
            page.get_by_label("Counted in").click()
            page.get_by_role("option", name="steps").click()
            page.get_by_label("Budget").fill("100000")
            page.get_by_role("button", name="Advanced options").click()
            for name, value in QUICK.items():
                page.locator(f"#train-options [name={name}]").fill(value)
            page.get_by_label("Run name").fill("berries")
            command = re.compile(r"ripenessgan .* --stages green,yellow,red,dark --steps 100000 .*size=32")
            expect(page.locator("#train-command textarea")).to_have_value(command, timeout=PATIENCE)
            page.get_by_role("button", name="Start training").dblclick()
            shows(page, "training")
            open_train(page, address)
            shows(page, "training")
            page.goto("about:blank")

        (run,) = catalog.list_runs()
        assert run.spec.options["size"] == 32
        step = run.status.step
        with running_app(**environment) as address:
            open_train(page, address)
            shows(page, "training")
            until(lambda: run.status.step > max(step, 100))
            expect(page.locator("#train-losses .scatterlayer .trace").first).to_be_attached(timeout=PATIENCE)
            page.get_by_role("button", name="Stop", exact=True).click()
            shows(page, "stopped")
            expect(page.locator("#train-samples img")).to_be_visible(timeout=PATIENCE)
            # The budget was out of reach so that the run could not end early. Now its end is near.
            run.write_spec(run.spec.model_copy(update={"steps": run.status.saved_step + 5}))
            page.get_by_role("button", name="Resume").click()
            shows(page, "finished")
            with page.expect_download() as download:
                page.get_by_role("button", name="Download weights").click()
            assert "berries/model.safetensors" in zipfile.ZipFile(download.value.path()).namelist()

            page.get_by_role("tab", name="Ripen").click()
            page.get_by_label("Crop", exact=True).click()
            page.get_by_role("option", name="berries (run)").click()
            with page.expect_file_chooser() as chooser:
                page.get_by_role("button", name="Upload a photo").first.click()
            chooser.value.set_files(next(entry.path for entry in photos if "green" in entry.label))
            expect(page.locator("#ripen-viewer .bands")).to_contain_text("yellow", timeout=PATIENCE)
            requests = []
            page.on("request", lambda request: requests.append(request.post_data or ""))
            page.wait_for_timeout(2 * 1000 * train.POLL_SECONDS)
            assert not [body for body in requests if '"berries"' in body], "the Train tab is still polling"
            colours = []
            for day in ("5", "35"):
                page.locator("#ripen-viewer .day").fill(day)
                page.evaluate("() => new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
                colours.append(page.locator("#ripen-viewer .picture").evaluate(CENTRE))
            redness = np.array(colours) @ [1, -1, 0, 0]
            assert redness[0] < 0 and redness[1] > redness[0] + 40


def test_a_name_pattern_is_previewed_and_reaches_the_command(rendered, tmp_path):
    (flat := tmp_path / "flat").mkdir()
    for day, (letter, stage) in enumerate(zip("UR", sorted(rendered.glob("train/*"))[::2], strict=True), 5):
        for fruit, photo in enumerate(sorted(stage.iterdir())[:3]):
            shutil.copy(photo, flat / f"0{fruit}_B_0{day}-06-2026_{letter}{photo.suffix}")
    (tmp_path / "trial.csv").write_text(
        "\n".join(["file,celsius", *(f"{p.name},12" for p in flat.iterdir())])
    )
    patient = {"timeout": PATIENCE}

    with chromium() as browser, running_app(OMP_NUM_THREADS="1") as address:
        page = browser.new_page()
        open_train(page, owner_link(address))
        page.get_by_label("Data set", exact=True).fill(str(flat), **patient)
        page.get_by_label("Data set", exact=True).press("Enter")
        expect(page.locator("#train-sheet")).to_contain_text("give a name pattern", **patient)
        page.get_by_role("button", name="Dated series").click()
        page.get_by_label("Name pattern").fill("{fruit}_*_{date}_{stage}")
        expect(page.locator("#train-names")).to_contain_text(
            "6 of 6 names fit, 3 fruits, 2 stages", **patient
        )
        expect(page.locator("#train-names")).to_contain_text("may be 5 June 2026 or 6 May 2026")
        page.get_by_label("Date order").click()
        page.get_by_role("option", name="Day first").click()
        expect(page.locator("#train-names")).to_contain_text("5 Jun 2026", **patient)
        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name="Upload a sheet").click()
        chooser.value.set_files(tmp_path / "trial.csv")
        expect(page.locator("#train-sheet")).to_contain_text("Storage temperatures: 12 °C", **patient)
        page.get_by_label("Stage order").fill("U=unripe, R=ripe")
        expect(page.locator("#train-sheet .class-row b")).to_have_text(["unripe", "ripe"], **patient)
        command = re.compile(r"U=unripe,R=ripe.* --pattern .*trial.csv.* --date-order dmy")
        expect(page.locator("#train-command textarea")).to_have_value(command, **patient)
