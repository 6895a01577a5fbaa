"""The Compare tab in real Chromium, and the shipped baselines behind it."""

import numpy as np
import pytest
from playwright.sync_api import expect

import ripeness
from benchmarks.browser import CHROMIUM, chromium, owner_link, running_app
from ripeness import checkpoints
from ripeness.data.examples import examples
from ripeness.data.series import example_series
from ripeness.ripening.methods.registry import weights_for
from ripeness.studies import results
from ripeness.studies.compare.tables import summary

MEASURED = results.MEASURED / "compare-avocado.json"


@pytest.mark.parametrize("method", ["paper", "cyclegan", "ddpm", "tint"])
def test_every_shipped_method_ripens_the_example(method):
    fruit = ripeness.Ripening(examples("avocado")[0].path, "avocado", method).close_up(200)
    early, late = (frame[80:120, 80:120].mean((0, 1)) for frame in fruit.arrays([3, 50]))
    assert (early[1] - early[0]) - (late[1] - late[0]) > 5 and late.sum() < early.sum()  # less green, darker


@pytest.mark.parametrize("crop", ["avocado", "coffee"])
def test_the_shipped_results_are_those_of_the_shipped_weights(crop):
    rows = results.read(results.MEASURED / f"compare-{crop}.json").findings["rows"]
    for method in rows.keys() - {"tint"}:
        (run,) = checkpoints.read_config(weights_for(f"{crop}-equal", method)).training
        assert (run["steps"], run["minutes"]) == (rows[method]["curve"][-1]["steps"], 30)


def test_a_known_future_is_one_fruits_later_photos(real_data):
    for series in (found := example_series("avocado", 5)):
        assert {photo.fruit for photo in series.later} == {series.source.fruit}
        assert (np.diff([photo.calendar_day for photo in (series.source, *series.later)]) > 0).all()
    assert len(found) == 3


@pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
def test_one_slider_drives_every_method_and_missing_ones_offer_training(home):
    def pictures(day):
        page.locator(".rivals input").fill(str(day))
        return page.eval_on_selector_all(".rivals .picture", "all => all.map(each => each.toDataURL())")[:5]

    with running_app(RIPENESS_HOME=str(home)) as address, chromium() as browser:
        page, errors = browser.new_page(viewport={"width": 1280, "height": 1000}), []
        page.set_default_timeout(90_000)
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(owner_link(address))
        page.get_by_role("tab", name="Compare").click()
        page.wait_for_selector(".rivals[data-state=ready][data-pending='0']")
        first, same_stage, next_stage = pictures(23), pictures(33), pictures(34)
        assert [a == b for a, b in zip(first, same_stage, strict=True)] == [False, False, True, True, False]
        assert all(a != b for a, b in zip(same_stage, next_stage, strict=True))

        fid = summary(results.read(MEASURED).findings, 192).rows[0][1]
        expect(page.locator("#compare-scores")).to_contain_text(fid, timeout=60_000)

        page.locator("#compare-crop input").click()
        page.get_by_role("option", name="tomato").click()
        page.get_by_role("button", name="Train DDPM").click()
        expect(page.get_by_label("Task", exact=True)).to_have_value("Ripening: DDPM", timeout=60_000)
        assert not errors
