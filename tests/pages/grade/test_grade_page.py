import csv
import io
import json
import re
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageColor
from playwright.sync_api import expect

import ripeness
from benchmarks.browser import CHROMIUM, chromium, running_app
from ripeness.apples.drawing import COLOURS

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
PATIENCE = 120_000


def says(page, part, text):
    expect(page.locator(f"#grade-{part}")).to_contain_text(text, timeout=PATIENCE)


def download(page, button):
    with page.expect_download() as waiting:
        page.get_by_role("button", name=button).click()
    return Path(waiting.value.path())


def has_left_edge(picture, box, colour):
    """Whether a line of this colour runs down the lower left side of a box on the 1200 px photo."""
    x0, y0, _, y1 = (round(side * picture.shape[1] / 1200) for side in box)
    strip = picture[(y0 + y1) // 2 : y1 - 8, x0 - 3 : x0 + 7]
    return (np.abs(strip - ImageColor.getrgb(colour)).max(-1) < 60).any(1).mean() > 0.9


def test_uploads_are_drawn_tabled_and_downloaded(three_apples, tmp_path):
    turned, blank, broken = tmp_path / "<b>turned.jpg", tmp_path / "blank.png", tmp_path / "broken.jpg"
    exif = Image.Exif()
    exif[274] = 6
    Image.open(three_apples).rotate(90, expand=True).save(turned, exif=exif, quality=95)
    Image.new("RGB", (300, 200), "tan").save(blank)
    broken.write_text("not a photo")
    (tmp_path / "more").mkdir()
    Image.new("RGB", (300, 200), "grey").save(namesake := tmp_path / "more/blank.png")
    rotten, *sound = ripeness.grade(turned).apples

    with running_app(OMP_NUM_THREADS="1") as address, chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 1500})
        page.set_default_timeout(PATIENCE)
        page.goto(address)
        page.get_by_role("tab", name="Grade").click()
        says(page, "headline", "synthetic")
        page.locator("#grade-tab input[type=file]").set_input_files([turned, blank, broken, namesake])
        says(page, "headline", re.compile(r"turned.jpg\s+2 ripe\s+1 defective"))

        source = page.locator("#grade-picture img").get_attribute("src")
        picture = np.asarray(Image.open(io.BytesIO(page.request.get(source).body()))).astype(int)
        assert picture.shape[1] > picture.shape[0]
        assert has_left_edge(picture, rotten.box, COLOURS["defective"])
        assert has_left_edge(picture, rotten.defects[0].box, COLOURS["defect"])
        assert all(has_left_edge(picture, apple.box, COLOURS["ripe"]) for apple in sound)
        says(
            page,
            "table",
            re.compile(rf"defective.*{round(100 * rotten.damage_share, 1):g}.*moderate.*ripe.*ripe", re.S),
        )
        says(page, "table", "broken.jpg is not a photo")
        says(page, "chart", "Grades of 3 apples")
        says(page, "verdict", re.compile(r": 4 photos, 3 apples, \d unsure. Unreadable: broken.jpg."))
        page.get_by_label("Tolerated defective").fill("1")
        page.get_by_label("Tolerated defective").press("Enter")
        says(page, "verdict", re.compile(r"Reject.*of the lot; 1% is tolerated. . decayed"))

        page.get_by_role("button", name="Damage levels and models").click()
        page.get_by_label("Severe from").fill("8")
        page.get_by_label("Severe from").press("Enter")
        says(page, "table", "severe")
        page.locator("#grade-lot img").nth(1).click()
        says(page, "headline", "No apple found")
        page.locator("#grade-table").get_by_text("blank-2.png").last.click()
        says(page, "headline", "blank-2.png")
        page.get_by_label("Problems only").check()
        expect(page.locator("#grade-table").get_by_text("ripe", exact=True)).to_have_count(
            0, timeout=PATIENCE
        )

        rows = list(csv.DictReader(download(page, "Download CSV").read_text("utf-8-sig").splitlines()))
        assert [row["damage_level"] for row in rows] == ["severe", "none", "none", "", "", ""]
        assert [row["file"] for row in rows[3:]] == ["blank.png", "broken.jpg", "blank-2.png"]
        assert len(zipfile.ZipFile(download(page, "Download annotated")).namelist()) == 3
        coco = json.loads(zipfile.ZipFile(download(page, "Download COCO")).read("annotations.json"))
        assert (len(coco["images"]), len(coco["annotations"])) == (3, 3 + len(rotten.defects))
        page.get_by_placeholder("Lot name").filter(visible=True).fill("Bin <7>")
        report = download(page, "Download lot report").read_text("utf-8")
        assert "<h1>Bin &lt;7&gt;</h1>" in report and "3 apples by grade" in report
        assert "severe from 8%" in report and report.count("<img") == 3 and "<b>turned" not in report
        assert "Reject:" in report and "1% is tolerated" in report

        # A download asked for while the next upload is on its way is of that upload.
        page.route("**/upload?*", lambda route: (page.wait_for_timeout(500), route.continue_()))
        page.locator("#grade-tab input[type=file]").set_input_files([blank])
        assert "turned" not in download(page, "Download CSV").read_text("utf-8-sig")

        page.get_by_role("button", name="Studies").click()
        says(page, "study-tables", re.compile(r"ResNet-50.*not run.*The paper's own figures", re.S))
        page.get_by_label("Pruning", exact=True).click()
        says(page, "study-charts", "Sparse pruning")
