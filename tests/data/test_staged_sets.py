import shutil
import unicodedata
import zipfile
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from ripeness.data import archives, splits
from ripeness.data.layouts import Entry
from ripeness.data.staged import read_staged
from ripeness.data.survey import survey_folders
from ripeness.errors import InputError

STAGES = ["green", "turning", "red", "overripe"]


def counts(items):
    return [count for _, count in sorted(Counter(item.stage for item in items).items())]


def zipped(file, members):
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file


def test_plain_names_without_splits_get_an_order_and_a_split_by_fruit(staged):
    found = read_staged(staged)
    assert found.stages == STAGES
    assert (counts(found.train), counts(found.val)) == ([9] * 4, [1] * 4)
    assert len({item.path.stem.split("_")[0] for item in found.val}) == 1
    assert read_staged(staged) == found


def test_a_stated_order_wins_and_may_leave_stages_out(staged):
    found = read_staged(staged, ["Red", "green"])
    assert found.stages == ["red", "green"]
    assert {(item.path.parent.name, item.stage) for item in found.train} == {("red", 0), ("green", 1)}
    for stages, words in ((["red", "blue"], "no stage 'blue'"), (["red", "red"], "twice"), (["red"], "two")):
        with pytest.raises(InputError, match=words):
            read_staged(staged, stages)


@pytest.mark.parametrize(
    ("names", "shown"),
    [
        (["1_z", "2_y", "9_x", "10_w"], ["1 z", "2 y", "9 x", "10 w"]),
        (["0_late", "1_early", "2_any", "3_ripe_soft"], ["late", "early", "any", "ripe soft"]),
        (["day 2", "day 7", "day 14", "day 21"], None),
        (["Unripe", "Half-Ripe", "RIPE", "Over ripe"], None),
        (["verde", "pintón", "maduro", "sobremaduro"], None),
    ],
)
def test_numbers_and_ripeness_words_give_the_order(staged, names, shown):
    for stage, name in zip(STAGES, names, strict=True):
        (staged / stage).rename(staged / name)
    assert read_staged(staged).stages == (shown or names)


def test_unknown_names_are_never_sorted_by_alphabet(staged):
    for stage, name in zip(STAGES, "dbca", strict=True):
        (staged / stage).rename(staged / name)
    with pytest.raises(InputError, match="--stages d,b,c,a"):
        read_staged(staged)


@pytest.mark.parametrize("val", ["val", "valid", "Validation"])
def test_an_ordinary_messy_zip(tmp_path, photo, val):
    def some(stage, size=(32, 32)):
        return photo(tmp_path / "photo.jpg", stage, size).read_bytes()

    apart = unicodedata.normalize("NFD", "2 très mûr")
    folder = archives.import_zip(
        zipped(
            tmp_path / "My Photos.zip",
            {
                "export/set/Train/1 vert/A.JPG": some("green", (90, 40)),
                "export/set/Train/1 vert/été 2.jpeg": some("green"),
                "export/set/Train/1 vert/Thumbs.db": b"x",
                "export/set/Train/1 vert/cut short.jpg": some("green")[:400],
                "export/set/Train/1 vert/empty.png": b"",
                f"export/set/Train/{apart}/b.jpg": some("red"),
                f"export\\set\\{val}\\2 Très Mûr\\c.jpg": some("red"),
                "export/set/overview.jpg": some("red"),
                "export/set/.DS_Store": b"x",
                "__MACOSX/export/set/Train/1 vert/._A.JPG": b"x",
            },
        )
    )
    found = read_staged(folder)
    assert (found.name, found.stages) == ("My-Photos", ["vert", "très mûr"])
    assert [(item.path.name, item.stage) for item in found.train + found.val] == [
        ("A.JPG", 0),
        ("été 2.jpeg", 0),
        ("b.jpg", 1),
        ("c.jpg", 1),
    ]
    assert {path.name for path in survey_folders(folder).screening.errors} == {"cut short.jpg", "empty.png"}


def test_copies_across_splits_leave_the_later_split(tmp_path, photo):
    original = photo(tmp_path / "set/train/green/a.jpg", size=(400, 400))
    photo(tmp_path / "set/train/red/b.jpg", "red")
    photo(tmp_path / "set/val/red/c.jpg", "red")
    (tmp_path / "set/test/green").mkdir(parents=True)
    shutil.copy(original, tmp_path / "set/test/green/copy.jpg")
    Image.open(original).resize((200, 200)).save(tmp_path / "set/test/green/smaller.png")
    survey = survey_folders(tmp_path / "set")
    assert [(a.name, b.name) for a, b in survey.duplicates] == [
        ("copy.jpg", "a.jpg"),
        ("smaller.png", "a.jpg"),
    ]
    assert {entry.path.name for entry in survey.entries} == {"a.jpg", "b.jpg", "c.jpg"}


def test_one_photo_a_stage_still_gives_a_validation_set(tmp_path, photo):
    photo(tmp_path / "set/green/a.jpg")
    photo(tmp_path / "set/red/b.jpg", "red")
    found = read_staged(tmp_path / "set")
    assert counts(found.train) == counts(found.val) == [1, 1]


def test_masks_are_found_and_never_taken_for_photos(tmp_path, photo):
    for stage in ("green", "red"):
        photo(tmp_path / f"both/crop/train/{stage}/a.jpg", stage)
        photo(tmp_path / f"both/crop-masks/train/{stage}/a.png", stage)
    for folder in ("both", "both/crop"):
        masks = [item.mask for item in read_staged(tmp_path / folder).train]
        assert masks == [tmp_path / f"both/crop-masks/train/{stage}/a.png" for stage in ("green", "red")]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("file_name,fruit,growth_day\ngreen/é.jpg,7,2.5\nred/b.jpg,7,40\n", "utf-8-sig"),
        (
            "sep=;\r\nFile Name;Fruit;Growth Day\r\ngreen\\é.jpg;7;2,5\r\n;;\r\nred\\b.jpg;7;40,0\r\n",
            "cp1252",
        ),
        ("Trial 3\n\nfilename\tfruit\tgrowth_day\né.JPG\t7\t2.5\nC:\\lab\\red\\b.jpg\t7\t 40 \n", "utf-16"),
    ],
)
def test_metadata_as_excel_saves_it(tmp_path, photo, text, encoding):
    photo(tmp_path / "set/wrap/green/é.jpg")
    photo(tmp_path / "set/wrap/red/b.jpg", "red")
    (tmp_path / "set/wrap/Metadata.CSV").write_bytes(text.encode(encoding))
    assert [(i.fruit, i.growth_day) for i in read_staged(tmp_path / "set").train] == [("7", 2.5), ("7", 40)]
    assert [i.growth_day for i in read_staged(tmp_path / "set", ["red", "green"]).train] == [None, None]


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("green/a.jpg,soon", "line 2: growth_day is 'soon'"),
        ("green/a.jpg,99", "from 0 to 56"),
        ("green/a.jpg,2,5", "more cells"),
        ("a.jpg,3", "several photos"),
        ("other.jpg,3", "No file name"),
        ("green/a.jpg,3\ngreen/a.jpg,4", "lines 2 and 3 disagree"),
    ],
)
def test_unclear_metadata_is_named(tmp_path, photo, rows, words):
    photo(tmp_path / "set/green/a.jpg")
    photo(tmp_path / "set/red/a.jpg", "red")
    (tmp_path / "set/metadata.csv").write_text(f"file_name,growth_day\n{rows}\n")
    with pytest.raises(InputError, match=words):
        read_staged(tmp_path / "set")


def test_a_flat_folder_takes_its_stages_from_metadata(tmp_path, photo):
    photo(tmp_path / "set/a.jpg", "red")
    photo(tmp_path / "set/b.jpg")
    (tmp_path / "set/metadata.csv").write_text("file_name,stage\na.jpg,Ripe\nb.jpg,unripe\n")
    assert [item.path.name for item in read_staged(tmp_path / "set").train] == ["b.jpg", "a.jpg"]


@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 12), st.integers(0, 60)), min_size=1))
def test_a_made_split_keeps_fruits_and_copies_together_and_most_of_each_stage(photos):
    entries = [Entry(Path(f"{n}.jpg"), label, fruit=str(fruit)) for n, (label, fruit, _) in enumerate(photos)]
    pictures = {entry.path: picture for entry, (_, _, picture) in zip(entries, photos, strict=True)}
    chosen = splits.hold_out(entries, pictures)
    val, train = ([e for e in entries if (e.path in chosen) == side] for side in (True, False))
    assert not {e.fruit for e in val} & {e.fruit for e in train}
    assert not {pictures[e.path] for e in val} & {pictures[e.path] for e in train}
    assert Counter(e.label for e in val) <= Counter(e.label for e in train)


@pytest.mark.parametrize("name", ["../out.jpg", "a/../../out.jpg", "..\\out.jpg", "C:/out.jpg", "ABSOLUTE"])
def test_a_zip_cannot_write_outside_its_folder(tmp_path, name):
    file = zipped(
        tmp_path / "set.zip", {"a.jpg": b"x", name.replace("ABSOLUTE", f"{tmp_path}/out.jpg"): b"x"}
    )
    with pytest.raises(InputError, match="outside"):
        archives.import_zip(file)
    assert not list(tmp_path.rglob("*.jpg"))


def test_a_zip_cannot_fill_the_disk(tmp_path, monkeypatch):
    file = zipped(tmp_path / "set.zip", {"a.jpg": bytes(2_000_000)})
    with monkeypatch.context() as patch, pytest.raises(InputError, match="times its size"):
        patch.setattr(archives, "FREE_BYTES", 1_000_000)
        archives.import_zip(file)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=archives.SPARE_BYTES + 1000))
    with pytest.raises(InputError, match="no room"):
        archives.import_zip(file)
    assert not list(archives.datasets_folder().iterdir())


def test_bad_zips_get_a_message_and_good_ones_never_replace_each_other(tmp_path):
    good = zipped(tmp_path / "set.zip", {"a/b.jpg": b"x", "c/d.jpg": b"x"})
    (tmp_path / "cut.zip").write_bytes(good.read_bytes()[:-30])
    with pytest.raises(InputError, match=r"cut\.zip is not a zip"):
        archives.import_zip(tmp_path / "cut.zip")
    with pytest.raises(InputError, match="no photos"):
        archives.import_zip(zipped(tmp_path / "notes.zip", {"notes.txt": b"x"}))
    assert [archives.import_zip(good).name for _ in range(2)] == ["set", "set-2"]
