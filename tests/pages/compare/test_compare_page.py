"""The Compare tab in real Chromium, and the shipped baselines behind it."""

import shutil

import numpy as np
import pytest
from playwright.sync_api import expect

import ripeness
from benchmarks.browser import CHROMIUM, chromium, owner_link, running_app
from ripeness import checkpoints
from ripeness.data.examples import examples
from ripeness.data.series import example_series
from ripeness.ripening.methods.registry import METHODS, weights_for
from ripeness.studies import results
from ripeness.studies.compare.tables import summary, winners


def findings(crop):
    return results.read(results.MEASURED / f"compare-{crop}.json").findings


@pytest.mark.parametrize("method", ["paper", "cyclegan", "ddpm", "tint"])
def test_every_shipped_method_ripens_the_example(method):
    fruit = ripeness.Ripening(examples("avocado")[0].path, "avocado", method).close_up(200)
    early, late = (frame[80:120, 80:120].mean((0, 1)) for frame in fruit.arrays([3, 50]))
    assert (early[1] - early[0]) - (late[1] - late[0]) > 5 and late.sum() < early.sum()  # less green, darker


@pytest.mark.parametrize("crop", ["avocado", "banana"])
def test_the_equal_budget_results_are_those_of_the_shipped_weights(crop):
    found = results.read(results.MEASURED / f"compare-{crop}.json")
    for method, row in found.findings["rows"].items():
        if method != "tint":
            (run,) = checkpoints.read_config(weights_for(f"{crop}-equal", method)).training
            assert (run["steps"], run["minutes"]) == (row["curve"][-1]["steps"], found.budget["minutes"])


@pytest.mark.parametrize("crop", ["coffee", "strawberry", "tomato"])
def test_the_other_crops_have_every_method_and_its_scores(crop):
    rows = findings(crop)["rows"]
    assert list(rows) == list(METHODS)
    for method in rows.keys() - {"tint"}:
        runs = checkpoints.read_config(weights_for(crop, method)).training
        assert sum(run["steps"] for run in runs) == rows[method]["steps"]


def test_a_known_future_is_one_fruits_later_photos(real_data):
    for series in (found := example_series("avocado", 5)):
        assert {photo.fruit for photo in series.later} == {series.source.fruit}
        assert (np.diff([photo.calendar_day for photo in (series.source, *series.later)]) > 0).all()
    assert len(found) == 3


@pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
def test_it_follows_ripen_and_one_slider_drives_every_method(home):
    def pictures(day):
        page.locator(".rivals input").fill(str(day))
        return page.eval_on_selector_all(".rivals .picture", "all => all.map(each => each.toDataURL())")

    def scores_are_of(crop):
        found = findings(crop)
        scores, size = page.locator("#compare-scores"), found["sizes"][0]
        expect(scores).to_contain_text(summary(found, size).rows[0][1], timeout=60_000)
        expect(scores).to_contain_text(winners(found, size))

    own = shutil.copytree(checkpoints.find("tomato"), home / "runs/plum/checkpoint")
    config = checkpoints.read_config(own)
    checkpoints.write_config(own, config.model_copy(update={"model": config.model | {"crop": "plum"}}))
    with running_app(RIPENESS_HOME=str(home)) as address, chromium() as browser:
        page, errors = browser.new_page(viewport={"width": 1280, "height": 1000}), []
        page.set_default_timeout(90_000)
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(owner_link(address))
        page.wait_for_selector(".viewer[data-state=ready]")
        page.get_by_role("tab", name="Compare").click()
        page.wait_for_selector(".rivals[data-state=ready][data-pending='0']")
        first, same_stage, next_stage = pictures(23), pictures(33), pictures(34)
        assert [a == b for a, b in zip(first, same_stage, strict=True)] == [0, 0, 1, 1, 0, 1]
        assert [a == b for a, b in zip(same_stage, next_stage, strict=True)] == [0, 0, 0, 0, 0, 1]
        expect(page.locator(".rivals figcaption b").last).to_have_text("Original")
        scores_are_of("avocado")

        page.get_by_role("tab", name="Ripen").click()
        page.locator("#ripen-upload input[type=file]").set_input_files(examples("tomato")[0].path)
        expect(page.locator(".viewer .crop")).to_have_text("tomato", timeout=60_000)
        page.get_by_role("tab", name="Compare").click()
        expect(page.locator(".rivals output")).to_contain_text("half ripe", timeout=60_000)
        expect(page.locator(".rivals .picture")).to_have_count(6)
        scores_are_of("tomato")

        page.locator("#compare-crop input").click()
        page.get_by_role("option", name="plum (run)").click()
        expect(page.locator("#compare-scores")).to_contain_text("no scores yet", timeout=60_000)
        page.get_by_role("button", name="Train DDPM").click()
        expect(page.get_by_label("Task", exact=True)).to_have_value("Ripening: DDPM", timeout=60_000)
        assert not errors
