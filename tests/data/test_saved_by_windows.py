import shlex
import zipfile

import openpyxl
import pytest

from ripeness.data.archives import import_zip
from ripeness.data.boxes import read_boxes
from ripeness.data.report import describe
from ripeness.data.staged import read_staged
from ripeness.errors import InputError

STAGES = {
    "gbk": ["绿色的枣", "半红的枣", "全红的枣"],
    "big5": ["未成熟", "半熟蘋果", "成熟蘋果"],
    "cp949": ["풋사과", "잘익은 사과", "과숙한 사과"],
    "cp932": ["青いりんご", "赤いりんご", "完熟りんご"],
    "cp1251": ["зелёные", "спелые", "перезрелые"],
    "utf-8": ["vert", "mûr", "très mûr"],
}
SHEET = "file_name,fruit,growth_day\na.jpg,7,2.5\nb.jpg,7,40\n"


@pytest.fixture
def pair(tmp_path, photo):
    photo(tmp_path / "set/green/a.jpg")
    photo(tmp_path / "set/red/b.jpg", "red")
    return tmp_path / "set"


def days(folder):
    return [(item.fruit, item.growth_day) for item in read_staged(folder).train]


@pytest.mark.parametrize(
    ("encoding", "stages"), [*STAGES.items(), ("cp866", STAGES["cp1251"]), ("cp850", ["grün", "überreif"])]
)
def test_zip_names(tmp_path, photo, encoding, stages):
    names = [f"{number}_{stage}/p.jpg".encode(encoding) for number, stage in enumerate(stages)]
    stand_ins = [str(number).ljust(len(name), "#") for number, name in enumerate(names)]
    with zipfile.ZipFile(tmp_path / "set.zip", "w") as archive:  # it would mark other names as UTF-8
        for name in stand_ins:
            archive.write(photo(tmp_path / "p.jpg"), name)
    content = (tmp_path / "set.zip").read_bytes()
    for stand_in, name in zip(stand_ins, names, strict=True):
        content = content.replace(stand_in.encode(), name)
    (tmp_path / "set.zip").write_bytes(content)
    assert read_staged(import_zip(tmp_path / "set.zip")).stages == stages


@pytest.mark.parametrize(("encoding", "stages"), STAGES.items())
def test_sheets_and_class_lists(tmp_path, photo, encoding, stages):
    rows = [f"{photo(tmp_path / f'set/{n}.jpg').name},{stage},{n}" for n, stage in enumerate(stages)]
    (tmp_path / "set/metadata.csv").write_bytes("\n".join(["file,stage,growth_day", *rows]).encode(encoding))
    assert read_staged(tmp_path / "set").stages == stages
    (tmp_path / "set/0.txt").write_text("0 0.5 0.5 0.1 0.1")
    (tmp_path / "set/classes.txt").write_bytes("\r\n".join(stages).encode(encoding))
    assert read_boxes(tmp_path / "set").classes == stages


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("metadata.csv.csv", SHEET),
        ("metadata.csv", SHEET.replace("2.5", "\uff12\uff0e\uff15")),
        ("metadata (1).csv", SHEET),
        ("Metadata - Copy.tsv", SHEET.replace(",", "\t")),
        ("metadata.csv", SHEET.replace("growth_day", "Growth day (0-56)")),
        ("metadata.csv", SHEET.replace("growth_day", '"Growth day\n[0-56]",Fruit (g)')),
        ("metadata.csv", SHEET.replace("day", "day,note").replace("2.5", '2.5,"soft,\nsweet" ')),
    ],
)
def test_renamed_and_retyped_sheets(pair, name, text):
    (pair / name).write_text(text, encoding="utf-8")
    assert days(pair) == [("7", 2.5), ("7", 40)]


def test_a_workbook(pair):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet()
    for row in (["Trial 3"], ["File name", "Fruit", "Growth day"], ["a.jpg", 7, 2.5], ["b.jpg", None, 40]):
        sheet.append(row)
    sheet.merge_cells("B3:B4")
    book.save(pair / "metadata.xlsx")
    (pair / "~$metadata.xlsx").write_text("Excel's lock")
    assert days(pair) == [("7", 2.5), ("7", 40)]


def test_a_sheet_in_each_folder(pair):
    (pair / "green/metadata.csv").write_text("file_name,fruit,growth_day\na.jpg,7,2.5")
    (pair / "red/metadata.csv").write_text("file_name,fruit,growth_day\nb.jpg,7,40")
    assert days(pair) == [("7", 2.5), ("7", 40)]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"metadata.csv": SHEET.replace("a.jpg,", 'a.jpg,"')}, "line 2 has a quote"),
        ({"metadata.csv": SHEET.replace("a.jpg,", 'a.jpg,"').replace("7,40", '7",40')}, "line 2 has a quote"),
        ({"metadata.csv": "file_name,split\na.jpg,holdout"}, "split is 'holdout'"),
        ({"metadata.csv": "file_name,fruit,Fruit\na.jpg,1,2"}, "two columns"),
        ({"metadata.xlsx": SHEET}, "as a workbook"),
        ({"metadata (1).csv": SHEET, "metadata (2).csv": SHEET}, "Keep one"),
    ],
)
def test_unclear_sheets_are_refused(pair, files, message):
    for name, text in files.items():
        (pair / name).write_text(text)
    with pytest.raises(InputError, match=message):
        read_staged(pair)


@pytest.mark.parametrize(
    ("name", "note"),
    [("metadata.xls", "was not read"), ("days.csv", "was not read"), ("metadata.csv", "age")],
)
def test_what_is_not_read_is_noted(pair, name, note):
    (pair / name).write_text(SHEET.replace("growth_day", "age"))
    assert any(name in line and note in line for line in describe(pair, "stages").notes)


def test_deep_zips_are_refused_and_long_names_shortened(tmp_path):
    for name, member in (("deep", "a/" * 1100 + "p.jpg"), ("long", "枣" * 120 + ".jpg")):
        with zipfile.ZipFile(tmp_path / f"{name}.zip", "w") as archive:
            archive.writestr(member, "x")
    with pytest.raises(InputError, match="nested over 100"):
        import_zip(tmp_path / "deep.zip")
    assert len(list(import_zip(tmp_path / "long.zip").glob("枣*.jpg"))) == 1


def test_a_suggested_order_can_be_pasted_into_a_shell(tmp_path, photo):
    photo(tmp_path / "set/$HOME's/a.jpg")
    photo(tmp_path / "set/a `b`/b.jpg", "red")
    with pytest.raises(InputError) as refusal:
        read_staged(tmp_path / "set")
    assert str(refusal.value).endswith("--stages " + shlex.quote("$HOME's,a `b`"))
