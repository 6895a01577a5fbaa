"""What happens around a grading: a reload, a bad setting, the webcam, signing out."""

import io
import re

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from benchmarks.browser import CHROMIUM, FAKE_WEBCAM, chromium, owner_link, running_app

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
PATIENCE = 120_000


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    home = str(tmp_path_factory.mktemp("home"))
    with (
        running_app(OMP_NUM_THREADS="1", RIPENESS_HOME=home, RIPENESS_NICE="0") as address,
        chromium() as browser,
    ):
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
    video = page.locator("#grade-tab .photo-input video")
    page.wait_for_function("video => video.videoWidth", arg=video.element_handle())
    page.get_by_role("button", name="Take the photo").click()
    says(page, "headline", "webcam.jpg")
    assert video.evaluate("video => video.srcObject.getTracks().map(track => track.readyState)") == ["ended"]


def test_a_refused_webcam_is_explained(page):
    page.evaluate("() => { navigator.mediaDevices.getUserMedia = () => Promise.reject(new DOMException()); }")
    page.locator("#grade-tab").get_by_role("button", name="Webcam").click()
    says(page, "tab .photo-input .input-note", "No camera is available")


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


def test_corrections_reach_the_downloads_outlive_a_reload_and_teach(page, served, three_apples):
    page.goto(owner_link(served[0]))
    open_grade(page, "synthetic")
    page.locator("#grade-tab input[type=file]").set_input_files(sorted(three_apples.parent.glob("*.jpg")))
    says(page, "verdict", "2 photos, 5 apples")
    page.get_by_role("button", name="Check and correct").click()
    cards = page.locator("#grade-review article")
    cards.filter(has_text="rot.jpg, apple 1").get_by_role("button", name="Dismiss box 1").click()
    says(page, "review", "1 correction.")
    cards.filter(has_text="rot.jpg, apple 3").get_by_role("button", name="no apple").click()
    with page.expect_download() as waiting:
        page.get_by_role("button", name="Download CSV").click()
    rows = [row for row in waiting.value.path().read_text("utf-8-sig").splitlines() if "rot.jpg" in row]
    assert len(rows) == 2 and ",ripe,1.0," in rows[0] and rows[0].endswith("Corrected,no")

    page.reload()
    open_grade(page, re.compile(r"rot.jpg\s+2 ripe"))
    page.get_by_role("button", name="Check and correct").click()
    page.get_by_role("button", name="Learn from my corrections").click()
    says(page, "learnt", re.compile(r"100% of the corrected.*60.0% of apples before"))
    says(page, "review", re.compile(r"of 4\. 2 corrections"))  # the taught grader passes the dismissed one by


def test_live_boxes_follow_the_camera_one_frame_at_a_time(served, three_apples, tmp_path):
    address, browser = served
    with (film := tmp_path / "belt.mjpeg").open("wb") as file:
        for step in [*range(30), *range(30, 0, -1)]:  # the apples slide to and fro
            Image.open(three_apples).crop((2 * step, 0, 1140 + 2 * step, 855)).resize((640, 480)).save(
                file, "JPEG"
            )
    flags = ["--disable-gpu", *FAKE_WEBCAM, f"--use-file-for-fake-video-capture={film}"]
    with browser.browser_type.launch(executable_path=CHROMIUM, args=flags) as filming:
        page, waiting = filming.new_page(), [0]
        page.set_default_timeout(PATIENCE)
        for event, change in (("request", 1), ("response", -1)):
            page.on(
                event, lambda r, by=change: "component_server" in r.url and waiting.append(waiting[-1] + by)
            )
        page.goto(address)
        page.get_by_role("tab", name="Grade").click()
        page.get_by_role("button", name="Live camera").click()
        says(page, "live .live-counts", re.compile(r"1 defective\s*2 ripe"))
        left_edge = """() => {
            const canvas = document.querySelector("#grade-live canvas");
            const row = canvas.getContext("2d").getImageData(0, canvas.height * 0.78, canvas.width, 1).data;
            return Math.max(0, row.findIndex((value) => value)) / 4 / canvas.width;
        }"""
        # Only the rotten apple's box reaches that low. Its edge slides between 0.31 and 0.36.
        for low, high in ((0.34, 0.39), (0.28, 0.33)):
            page.wait_for_function(f"(x => x > {low} && x < {high})(({left_edge})())", polling=50)
        page.get_by_role("button", name="Stop").click()
        page.wait_for_function("!document.querySelector('#grade-live video').srcObject.active")
        assert max(waiting) == 1
