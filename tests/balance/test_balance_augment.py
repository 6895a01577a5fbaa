import csv
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from torchvision.datasets import ImageFolder
from typer.testing import CliRunner

import ripeness
from ripeness.balance import draws
from ripeness.balance.sheet import is_synthetic
from ripeness.cli import app
from ripeness.data.layouts import Entry
from ripeness.data.staged import read_staged
from ripeness.days import stage_of


def files(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def sheet(folder, synthetic=None):
    with (folder / "metadata.csv").open(encoding="utf-8", newline="") as file:
        return [row for row in csv.DictReader(file) if synthetic in (None, row["synthetic"])]


def sizes(folder):
    return list(Counter(ImageFolder(folder).targets).values())


def test_the_command_fills_short_classes_and_copies_the_rest(data, tmp_path):
    before, out = files(data), tmp_path / "out"
    result = CliRunner().invoke(
        app, ["augment", "--data", data, "--crop", "coffee", "--out", out, "--seed", 7]
    )
    assert "Added 23 synthetic images" in result.output
    assert files(data) == before
    assert before.items() <= files(out).items()
    assert sizes(out / "train") == [12] * 4
    assert {row["file_name"] for row in sheet(out)} == files(out).keys() - {"metadata.csv"}
    made = sheet(out, "1")
    assert {row["file_name"] for row in made} == files(out).keys() - before.keys() - {"metadata.csv"}
    assert len({row["day"] for row in made}) > 18 and len({row["source"] for row in made}) > 10
    for row in made:
        assert row["source"].startswith("train/") and row["source"] in before
        assert row["file_name"].startswith(f"train/{stage_of(float(row['day']), 4)}_")
        assert (row["model"], row["seed"]) == ("ripenessgan:coffee", "7")
    assert len(read_staged(out).train) == 48


def test_images_look_like_their_class_and_repeat_with_the_seed(data, tmp_path):
    for name, seed in [("a", 0), ("b", 0), ("c", 1)]:
        ripeness.augment(data, "coffee", tmp_path / name, per_class=8, seed=seed)
    assert files(tmp_path / "a") == files(tmp_path / "b") != files(tmp_path / "c")
    assert sizes(tmp_path / "a/train") == [12, 8, 8, 8]
    rows = sheet(tmp_path / "a", "1")
    seen = [ripeness.age(tmp_path / "a" / row["file_name"], "coffee").growth_day for row in rows]
    assert np.corrcoef(seen, [float(row["day"]) for row in rows])[0, 1] > 0.7


def test_nothing_is_written_over_or_left_behind(data, tmp_path):
    (tmp_path / "full").mkdir()
    (tmp_path / "full/.notes").write_text("mine")
    for out, crop, cause in [
        (tmp_path / "full", "coffee", "not empty"),
        (data / "train/more", "coffee", "inside the data set"),
        (tmp_path / "out", "apple-grader", "do not ripen"),
        (tmp_path / "out", "avocado", "No avocado was found"),
    ]:
        with pytest.raises(ripeness.InputError, match=cause):
            ripeness.augment(data, crop, out)
    with pytest.raises(ripeness.InputError, match="limit"):
        ripeness.augment(data, "coffee", tmp_path / "out", per_class=10**7)
    with pytest.raises(ripeness.InputError, match="looks riper"):
        ripeness.augment(data, "coffee", tmp_path / "out", stages=["dark", "red", "yellow", "green"])

    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ripeness.augment(data, "coffee", tmp_path / "out", progress=interrupt)
    assert files(tmp_path / "full") == {".notes": b"mine"}
    assert not (tmp_path / "out").exists() and not (data / "train/more").exists()


def test_photos_as_people_save_them(data, tmp_path):
    dark, out = data / "train/3_dark", tmp_path / "out"
    first, second, third = sorted(dark.iterdir())
    Image.open(first).save(second.with_suffix(".HEIC"), quality=95)
    first.unlink()
    shutil.copy(third, data / "test/3_dark/leaked.jpg")
    (dark / "broken.jpg").write_bytes(b"no photo")
    Image.new("RGB", (96, 96), "white").save(data / "train/2_red/blank.jpg")
    (data / "val/2_red").rename(data / "val/2 Red")
    archive = shutil.make_archive(tmp_path / "berries", "zip", tmp_path, "berries")
    result = ripeness.augment(archive, "coffee", out, per_class=20)
    assert sizes(out / "train") == [20] * 4
    assert ImageFolder(out / "val").class_to_idx == ImageFolder(out / "train").class_to_idx
    assert (out / "train/3_dark" / second.name).read_bytes() == second.read_bytes()
    assert (out / "test/3_dark/leaked.jpg").exists()
    assert not {row["source"] for row in sheet(out)} & {f"train/3_dark/{third.name}", "train/2_red/blank.jpg"}
    assert any("broken.jpg" in note for note in result.notes)


def test_a_flat_set_keeps_its_columns_and_its_marks_when_balanced_again(data, tmp_path):
    flat, lines = tmp_path / "flat", ["File name;Stage;Fruit;Source;Note"]
    flat.mkdir()
    for number, photo in enumerate(sorted(data.glob("train/*/*"))):
        shutil.copy(photo, flat / f"{number}.jpg")
        lines.append(f"{number}.jpg;../{photo.parent.name};f{number};farm;=1+1")
    (flat / "metadata.csv").write_text("\n".join(lines))
    ripeness.augment(flat, "coffee", tmp_path / "once")
    ripeness.augment(tmp_path / "once", "coffee", tmp_path / "twice", per_class=14)
    assert sizes(tmp_path / "twice") == [14] * 4
    real = {row["file_name"]: row for row in sheet(tmp_path / "twice", "0")}
    assert len(real) == 25
    assert {(row["original_Source"], row["Note"]) for row in real.values()} == {("farm", "'=1+1")}
    assert all(row["fruit"] == real[row["source"]]["fruit"] for row in sheet(tmp_path / "twice", "1"))


def test_other_classes_than_the_weights_have_are_placed_by_their_look(data, tmp_path):
    result = ripeness.augment(data, "coffee", tmp_path / "out", "tint", stages=["green", "red"])
    green, red, *others = result.classes.values()
    assert green.days[1] <= red.days[0] and red.after == 12
    assert [(counts.after, counts.days) for counts in others] == [(6, None), (3, None)]


@given(st.lists(st.integers(2, 90), min_size=2, max_size=5), st.integers(1, 700))
def test_each_usable_source_gets_its_share(counts, wanted):
    classes, rng = np.repeat(range(len(counts)), counts), np.random.default_rng(0)
    chosen = draws.shortlist(classes, np.arange(len(classes)) > 0, wanted, rng)
    chance = draws.chances(classes, chosen, 1)
    uses = draws.uses(chance, wanted, rng)
    assert uses.sum() == wanted and uses[0] == 0 and set(classes[chosen]) == set(classes)
    assert np.abs(uses - wanted * chance / chance.sum()).max() < 1.001


@given(st.integers(2, 9), st.integers(0, 8), st.integers(1, 300))
def test_days_differ_and_stay_in_their_stage(count, stage, wanted):
    stage %= count
    days = draws.days((56 * stage / count, 56 * (stage + 1) / count), wanted, np.random.default_rng(wanted))
    assert len(set(days)) == wanted
    assert {stage_of(day, count) for day in days} == {stage}


@pytest.mark.parametrize(
    ("mark", "synthetic"), [("1.0", True), ("TRUE", True), ("0.0", False), ("10", False)]
)
def test_a_respelled_mark_still_counts(mark, synthetic):
    assert is_synthetic(Entry(Path("a.jpg"), "red", cells={"Synthetic": mark})) == synthetic
