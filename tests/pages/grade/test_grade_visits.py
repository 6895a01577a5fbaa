"""What happens around a grading: a reload, a bad setting, the webcam, signing out."""

import io
import re

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from benchmarks.browser import CHROMIUM, chromium, owner_link, running_app

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
PATIENCE = 120_000


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    home = str(tmp_path_factory.mktemp("home"))
    with running_app(OMP_NUM_THREADS="1", RIPENESS_HOME=home) as address, chromium() as browser:
        yield address, browser


@pytest.fixture
def page(served):
    address, browser = served
    page = browser.new_page(viewport={"width": 1280, "height": 1500})
    page.set_default_timeout(PATIENCE)
    page.goto(address)
    open_grade(page, "synthetic")
    yield page
    page.close()


def open_grade(page, headline):
    page.get_by_role("tab", name="Grade").click()
    says(page, "headline", headline)


def says(page, part, text):
    expect(page.locator(f"#grade-{part}")).to_contain_text(text, timeout=PATIENCE)


def test_a_lot_outlives_a_bad_setting_and_a_reload(page, three_apples):
    files = {"mine.jpg": three_apples.read_bytes(), "broken.jpg": b"not a photo"}
    page.locator("#grade-tab input[type=file]").set_input_files(
        [{"name": name, "mimeType": "image/jpeg", "buffer": content} for name, content in files.items()]
    )
    says(page, "table", "broken.jpg is not a photo")
    last = page.locator("#grade-table").get_by_text("broken.jpg", exact=True).last.bounding_box()
    assert last["x"] + last["width"] < 1280

    page.get_by_role("button", name="Damage levels and models").click()
    for label, bad, good, cause in [
        ("Severe from", "1", "25", "Moderate damage must"),
        ("Grader", "gone (run)", "apple-grader", "Choose each model"),
    ]:
        field = page.locator("#grade-tab").get_by_label(re.compile(f"^{label}"))
        field.fill(bad)
        field.press("Enter")
        says(page, "headline", cause)
        expect(page.locator("#grade-picture img")).to_have_count(0)
        expect(page.locator("#grade-table")).not_to_contain_text("mine.jpg")
        field.fill(good)
        field.press("Enter")
        says(page, "headline", "mine.jpg")

    page.wait_for_function("sessionStorage.gradeLot")
    page.reload()
    open_grade(page, "mine.jpg")
    says(page, "table", "broken.jpg is not a photo")


def test_the_webcam_gives_a_photo_and_is_switched_off(page):
    page.locator("#grade-tab").get_by_role("button", name="Webcam").click()
    video = page.locator("#grade-tab video")
    page.wait_for_function("video => video.videoWidth", arg=video.element_handle())
    page.get_by_role("button", name="Take the photo").click()
    says(page, "headline", "webcam.jpg")
    assert video.evaluate("video => video.srcObject.getTracks().map(track => track.readyState)") == ["ended"]


def test_a_refused_webcam_is_explained(page):
    page.evaluate("() => { navigator.mediaDevices.getUserMedia = () => Promise.reject(new DOMException()); }")
    page.locator("#grade-tab").get_by_role("button", name="Webcam").click()
    says(page, "tab .input-note", "No camera is available")


def test_the_selected_tab_has_contrast(page, served):
    def luminance(colour):
        rgb = np.array(colour[:3], float) / 255
        return np.where(rgb < 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4) @ [0.2126, 0.7152, 0.0722]

    for theme in ("light", "dark"):
        page.goto(f"{served[0]}/?__theme={theme}")
        open_grade(page, "synthetic")
        tab = page.get_by_role("tab", selected=True)
        text = luminance(re.findall(r"\d+", tab.evaluate("tab => getComputedStyle(tab).color")))
        ground = luminance(Image.open(io.BytesIO(tab.screenshot())).getpixel((2, 2)))
        assert (max(text, ground) + 0.05) / (min(text, ground) + 0.05) >= 4.5


def test_the_owner_signs_out(page, served):
    page.goto(owner_link(served[0]))
    page.get_by_role("tab", name="Train").click()
    with page.expect_navigation():
        page.get_by_role("button", name="Sign out").click()
    page.get_by_role("tab", name="Train").click()
    expect(page.get_by_label("Owner's key")).to_be_visible(timeout=PATIENCE)
    assert not page.context.cookies()
