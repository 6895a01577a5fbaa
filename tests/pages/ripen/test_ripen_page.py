"""The Ripen tab in real Chromium."""

import base64
import io
import shutil
from datetime import date, timedelta

import numpy as np
import pytest
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError
from PIL import Image
from playwright.sync_api import expect

import ripeness
from benchmarks.browser import CHROMIUM, chromium, running_app
from ripeness import checkpoints
from ripeness.data.examples import examples
from ripeness.ripening.calendar import in_words, whole_days
from ripeness.ripening.methods.registry import crop_of

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
AVOCADO = examples("avocado")[0].path


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with running_app(RIPENESS_HOME=str(tmp_path_factory.mktemp("home"))) as address, chromium() as browser:
        yield address, browser


@pytest.fixture
def page(site):
    address, browser = site
    page = browser.new_page(viewport={"width": 1280, "height": 1000})
    page.set_default_timeout(90_000)
    page.requests = []
    page.on("request", lambda request: page.requests.append(request.url))
    page.goto(address)
    page.wait_for_selector(".viewer[data-state=ready]")
    yield page
    assert all(url.startswith((address, "data:", "blob:")) for url in page.requests)
    page.close()


def picture(page):
    url = page.evaluate("document.querySelector('.viewer .picture').toDataURL()")
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(url.split(",")[1]))).convert("RGB"), float)


def after(page, action):
    before = page.get_attribute(".viewer", "data-shown")
    action()
    page.wait_for_selector(f".viewer:not([data-shown='{before}'])")


def upload(page, path):
    after(page, lambda: page.locator(".photo-input input[type=file]").first.set_input_files(path))


def test_dragging_shows_the_models_frames_without_the_server(page):
    page.wait_for_selector(".js-plotly-plot")
    page.wait_for_timeout(1000)
    box, asked = page.locator("input.day").bounding_box(), len(page.requests)
    y = box["y"] + box["height"] / 2
    page.mouse.move(box["x"] + 5, y)
    page.mouse.down()
    green = picture(page)
    page.mouse.move(box["x"] + box["width"] + 30, y, steps=40)
    page.mouse.up()
    for _ in range(2):
        page.keyboard.press("ArrowLeft")
    expect(page.locator(".readout b")).to_have_text("Day 54")
    expected = np.asarray(next(ripeness.Ripening(AVOCADO).frames([54], max_side=1000)))
    assert np.abs(picture(page) - expected).mean() < 2
    moved = np.abs(picture(page) - green).max(2)
    assert moved[380, 300] > 20 and moved[:60].max() == 0
    assert not [url for url in page.requests[asked:] if "gradio_api" in url]


def test_a_day_with_spots_is_its_download_for_each_outcome(page, tmp_path):
    ripeness.open_photo(examples("banana")[0].path, 1000).save(tmp_path / "mine.png")
    upload(page, tmp_path / "mine.png")
    page.locator("input.day").fill("42")
    shown = []
    for name in ("mine_day42.png", "mine_seed1_day42.png"):
        if shown:
            after(page, page.get_by_role("button", name="Another outcome").click)
        with page.expect_download() as download:
            page.get_by_role("button", name="Download this day").click()
        assert download.value.suggested_filename == name
        shown.append(picture(page))
        assert np.percentile(np.abs(shown[-1] - np.asarray(Image.open(download.value.path()))), 99) < 14
    assert np.percentile(np.abs(shown[0] - shown[1]), 99) > 40


def test_play_and_before_after(page):
    page.get_by_role("button", name="Play").click()
    expect(page.locator(".readout b")).to_have_text("Day 56", timeout=20_000)
    # The readout rounds, so it says 56 while the last half day is still playing.
    expect(page.locator(".viewer .play")).to_have_text("Play")
    ripe = picture(page)
    page.get_by_role("button", name="Before / after").click()
    moved = np.abs(picture(page) - ripe).max(2)
    assert moved[380, 300] > 20 and moved[:, 500:].max() == 0


def test_a_rotated_heic_downloads_upright_at_full_size(page, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.open(AVOCADO).transpose(Image.Transpose.ROTATE_90).save(tmp_path / "mine.HEIC", exif=exif.tobytes())
    upload(page, tmp_path / "mine.HEIC")
    page.get_by_role("button", name="Day 20").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download this day").click()
    assert download.value.suggested_filename == "mine_day20.png"
    expected = np.asarray(ripeness.ripen(tmp_path / "mine.HEIC", day=20), float)
    assert expected.shape == (900, 1200, 3)
    assert np.abs(np.asarray(Image.open(download.value.path())) - expected).max() <= 1


def test_bad_files_and_empty_tables_get_a_message(page, tmp_path):
    (tmp_path / "notes.jpg").write_text("hello")
    upload(page, tmp_path / "notes.jpg")
    expect(page.locator(".viewer .message")).to_contain_text("notes.jpg is not a photo")
    Image.new("RGB", (640, 480), "tan").save(tmp_path / "table.png")
    upload(page, tmp_path / "table.png")
    expect(page.locator(".viewer .message")).to_contain_text("No fruit was found in table.png")
    expect(page.get_by_role("button", name="Download this day")).to_be_disabled()
    expect(page.locator("input.day")).to_be_disabled()


def test_a_pasted_photo_stays_when_the_crop_changes(page):
    paste = """bytes => {
        const clipboardData = new DataTransfer();
        clipboardData.items.add(new File([new Uint8Array(bytes)], "image.jpg"));
        document.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
    }"""
    after(page, lambda: page.evaluate(paste, list(examples("tomato")[0].path.read_bytes())))
    expect(page.locator(".viewer .bands span")).to_have_text(["green", "half ripe", "ripe"])
    crop = page.get_by_label("Crop", exact=True)
    crop.fill("plum")
    after(page, lambda: crop.press("Enter"))
    expect(page.locator(".viewer .message")).to_contain_text("Choose a crop from the list: avocado, ")
    crop.fill("avocado")
    after(page, page.get_by_role("option", name="avocado").click)
    expect(page.locator(".viewer .message")).to_contain_text("These look like tomatoes")
    after(page, page.get_by_role("button", name="Ripen it anyway").click)
    expect(page.locator(".viewer .own")).to_contain_text("3 fruits")
    expect(page.locator(".viewer .crop")).to_have_text("avocado")


def test_an_avocado_a_tomato_and_a_pear_in_turn(page, real_data):
    for crop, photo in {"avocado": "Avocado_022.jpg", "tomato": "Vine-Tomato_025.jpg"}.items():
        upload(page, real_data / "examples" / photo)
        expect(page.locator(".viewer .crop")).to_have_text(crop)
        expect(page.get_by_label("Crop", exact=True)).to_have_value(crop)
        expect(page.get_by_role("button", name="Download this day")).to_be_enabled()
    upload(page, sorted(real_data.glob("produce/kinds/pear/*"))[0])
    expect(page.locator(".viewer .message")).to_contain_text("These look like pears")
    page.get_by_role("button", name="Train a new crop").click()
    expect(page.get_by_role("tab", name="Train")).to_have_attribute("aria-selected", "true")


def test_apples_are_handed_to_grade(page, three_apples, tmp_path):
    upload(page, shutil.copy(three_apples, tmp_path / "mine.jpg"))
    page.get_by_role("button", name="Grade them").click()
    expect(page.locator(".grade-line").first).to_contain_text("mine.jpg", timeout=60_000)


def test_on_a_phone_upload_is_on_the_first_screen_and_stages_can_be_read(page):
    page.set_viewport_size({"width": 390, "height": 740})
    assert page.get_by_role("button", name="Upload a photo").bounding_box()["y"] < 400
    size = page.locator(".viewer .bands span").first.evaluate("span => getComputedStyle(span).fontSize")
    assert float(size.removesuffix("px")) >= 12


def test_the_webcam_sends_its_picture(page):
    page.get_by_role("button", name="Webcam").click()
    width = page.wait_for_function("document.querySelector('.camera[open] video')?.videoWidth").json_value()
    after(page, page.get_by_role("button", name="Take the photo").click)
    assert picture(page).shape[1] == min(width, 1000)
    expect(page.locator(".viewer .tag")).to_be_empty()


def test_the_time_lapse_downloads(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Download time-lapse").click()
    assert Image.open(download.value.path()).n_frames > 50


@pytest.fixture(scope="module")
def tray(tmp_path_factory):
    """The example's fruit when hard, above the same when overripe."""
    halves = [np.asarray(ripeness.ripen(AVOCADO, "avocado", day)) for day in (3, 54)]
    Image.fromarray(np.vstack(halves)).save(file := tmp_path_factory.mktemp("tray") / "tray.jpg", quality=95)
    return file


def open_report(page, tmp_path):
    with page.expect_download() as download:
        page.get_by_role("button", name="Download lot report").click()
    download.value.save_as(tmp_path / "report.html")
    report = page.context.browser.new_page()
    report.goto((tmp_path / "report.html").as_uri())
    return report


def test_a_mixed_tray_gets_numbers_dates_and_a_report(page, tray, tmp_path):
    age, today = ripeness.age(tray, celsius=10), date.today()
    assert len({fruit.stage for fruit in age.fruits}) > 1
    upload(page, tray)
    numbers = [str(number + 1) for number in range(len(age.fruits))]
    expect(page.locator(".viewer .marks b")).to_have_text(numbers)
    expect(page.locator(".viewer .marks span")).to_contain_text([fruit.stage for fruit in age.fruits])
    expect(page.locator("#ripen-calendar")).to_contain_text("Give a storage temperature")
    page.get_by_label("Storage temperature").fill("40")
    expect(page.locator("#ripen-calendar")).to_contain_text("measured at 10 and 20 °C")
    page.get_by_label("Storage temperature").fill("10")
    words = [in_words(fruit, today) for fruit in age.fruits]
    expect(page.locator(".fruit-list span:last-child")).to_have_text(words)

    number, hardest = min(enumerate(age.fruits), key=lambda pair: pair[1].growth_day)
    strip = page.locator(".filmstrip canvas").first.evaluate("canvas => canvas.toDataURL()")
    page.locator(".viewer .marks b").nth(number).click()
    expect(page.locator(".viewer .own")).to_contain_text(f"Fruit {number + 1}: day")
    assert page.locator(".filmstrip canvas").first.evaluate("canvas => canvas.toDataURL()") != strip
    marked = "day => document.querySelector('.js-plotly-plot')?.layout?.shapes[0].x0 === day"
    page.wait_for_function(marked, arg=hardest.growth_day)
    expect(page.locator(".readout time")).not_to_be_empty()
    page.wait_for_timeout(1000)
    asked = len(page.requests)
    page.locator("input.day").fill("56")
    calendar = crop_of(checkpoints.find("avocado")).calendar
    last = today + timedelta(whole_days(calendar.days_between(hardest.growth_day, 56, 10)))
    expect(page.locator(".readout time")).to_have_text(f"{last:%a} {last.day} {last:%b}")
    assert not [url for url in page.requests[asked:] if "gradio_api" in url]

    page.get_by_placeholder("Lot name").fill("<i>Bay 4</i>")
    report = open_report(page, tmp_path)
    expect(report.locator("h1")).to_have_text("<i>Bay 4</i>")
    expect(report.locator("td:last-child")).to_have_text(words)
    expect(report.get_by_text("Ready on each day, kept at 10 °C")).to_be_visible()
    assert report.locator("img").evaluate("image => image.naturalWidth") > 400


def test_many_photos_are_a_lot_whatever_comes_first(page, tray, tmp_path):
    (notes := tmp_path / "notes.jpg").write_text("hello")
    upload(page, [notes, examples("tomato")[0].path, tray, AVOCADO])
    count = sum(len(ripeness.age(photo).fruits) for photo in (tray, AVOCADO))
    expect(page.locator("#ripen-lot")).to_contain_text(f"{count} fruits by stage: avocado", timeout=90_000)
    expect(page.locator("#ripen-lot")).to_contain_text("Not counted: 2 of 4 photos")
    page.get_by_label("Storage temperature").fill("20")
    expect(page.locator("#ripen-lot")).to_contain_text("Ready on each day, kept at 20 °C")
    after(page, page.locator("#ripen-lot img").nth(3).click)
    expect(page.locator(".fruit-list li")).to_have_count(len(ripeness.age(AVOCADO).fruits))
    expect(open_report(page, tmp_path).locator("h3").first).to_have_text(notes.name)


def test_a_crop_without_a_calendar_says_so(page):
    page.get_by_label("Storage temperature").fill("20")
    upload(page, examples("tomato")[0].path)
    expect(page.locator("#ripen-calendar")).to_contain_text("There is no calendar for tomato")
    expect(page.locator(".readout time")).to_be_empty()


def test_a_client_gets_what_the_python_function_does(site):
    client = Client(site[0], verbose=False, analytics_enabled=False, token=False)
    for given in ({}, {"celsius": 10}):
        expected = ripeness.age(AVOCADO, **given).as_json() | {"file": AVOCADO.name}
        assert client.predict(handle_file(AVOCADO), api_name="/age", **given) == expected
    with pytest.raises(AppError, match="Give a temperature from"):
        client.predict(handle_file(AVOCADO), celsius=40, api_name="/age")
