import json
import shutil

import numpy as np
import pytest
from PIL import Image

from ripeness.data.boxes import read_boxes
from ripeness.errors import InputError

BOX = [0.1, 0.2, 0.5, 0.8]  # of a 200 x 100 photo
YOLO = "0 0.3 0.5 0.4 0.6\n"
SPLIT = {"train": "abcd", "val": "efg", "test": "hi"}
ALL = "abcdefghi"
SHAPE = '<box label="apple" xtl="20" ytl="20" xbr="100" ybr="80"/>'


def voc(name="apple", more=""):
    box = "<bndbox><xmin>20</xmin><ymin>20</ymin><xmax>100</xmax><ymax>80</ymax></bndbox>"
    size = "<size><width>200</width><height>100</height></size>"
    return f"<annotation>{more}{size}<object><name>{name}</name>{box}</object></annotation>"


def coco(stems, name="apple", **more):
    images = [{"id": s, "file_name": f"{s}.jpg", "width": 200, "height": 100} for s in stems]
    notes = [{"image_id": s, "category_id": 1, "bbox": [20, 20, 80, 60]} for s in stems]
    data = {"images": images, "annotations": notes, "categories": [{"id": 1, "name": name}]}
    return json.dumps(data | more, ensure_ascii=False)


def cvat(splits, shape=SHAPE):
    image = '<image name="{}.jpg" subset="{}" width="200" height="100">' + shape + "</image>"
    return f"<annotations>{''.join(image.format(s, k) for k in splits for s in splits[k])}</annotations>"


def labelme(kind, points):
    return json.dumps({"shapes": [{"label": "apple", "shape_type": kind, "points": points}]})


def each(pattern, text=None, stems=ALL):
    """A file for each photo. `{split}` and `{place}` differ by split."""
    places = {"train": "north", "val": "south", "test": "east"}
    own = [(stem, split) for split in SPLIT for stem in SPLIT[split] if stem in stems]
    return {pattern.format(stem, split=split, place=places[split]): text for stem, split in own}


def lists(pattern, line):
    return {pattern.format(split): "\r\n".join(map(line.format, SPLIT[split])) for split in SPLIT}


def read(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            Image.new("RGB", (200, 100)).save(folder / name)
        else:
            (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_boxes(folder)


def stems(data):
    return {split: "".join(sorted(item.path.stem for item in getattr(data, split))) for split in SPLIT}


PHOTOS = each("images/{}.jpg")
FLAT = PHOTOS | each("labels/{}.txt", YOLO)
PLACED = each("{place}/images/{}.jpg") | each("{place}/labels/{}.txt", YOLO)
YAML = "train: {0}north/images\nval: [{0}south/images]\ntest: {0}east/images"


@pytest.mark.parametrize(
    "files",
    [
        FLAT | lists("{}.txt", "./images/{}.jpg"),
        FLAT | lists("autosplit_{}.txt", "C:\\old\\images\\{}.jpg"),
        FLAT
        | lists("{}ed.txt", "{}.jpg")
        | {"a.yml": "train: trained.txt\nval: valed.txt\ntest: tested.txt"},
        PLACED | {"data.yaml": YAML.format("")},
        PLACED | {"data.yaml": YAML.format("../")},
        PLACED | {"data.yaml": YAML.format("").replace("/images", "\\Images")},
        PLACED | {"config/data.yaml": YAML.format("/content/drive/apples/")},
        {f"set/{k}": v for k, v in PLACED.items()} | {"data.yaml": "path: ../sets/set\n" + YAML.format("")},
        PHOTOS | each("labels/{split}/{}.txt", YOLO),
        each("{split}_images/{}.jpg") | each("labels/{}.txt", YOLO),
        PHOTOS | {f"annotations/instances_{split}2017.json": coco(SPLIT[split]) for split in SPLIT},
        each("{split}/{}.jpg") | {f"{split}/_annotations.coco.json": coco(SPLIT[split]) for split in SPLIT},
        PHOTOS
        | each("Annotations/{}.xml", voc())
        | lists("ImageSets/Main/{}.txt", "{}")
        | {"ImageSets/Main/trainval.txt": "a\ne", "ImageSets/Main/apple_test.txt": "a -1"}
        | {"ImageSets/Segmentation/test.txt": "a"},
        PHOTOS | {"annotations.xml": cvat({"Train": "abcd", "Validation": "efg", "Test": "hi"})},
    ],
)
def test_declared_splits_are_kept(tmp_path, files):
    data = read(tmp_path, files)
    assert stems(data) == SPLIT
    np.testing.assert_allclose([item.boxes for item in data.train + data.val + data.test], [[BOX]] * 9)


def test_darknet_says_which_list_is_for_validation(tmp_path):
    files = {
        "obj.data": "train = data/train.txt\nvalid = data/test.txt",
        "train.txt": "a\nb",
        "test.txt": "c",
    }
    data = read(tmp_path, FLAT | files)
    assert stems(data) == {"train": "ab", "val": "c", "test": ""}
    assert "no split lists them: 6" in " ".join(data.notes)


def test_a_held_out_photo_is_never_trained_on(tmp_path):
    data = read(tmp_path, FLAT | {"data.yaml": "train: images\nval: val.txt", "val.txt": "a.jpg\nz.jpg"})
    assert stems(data) == {"train": ALL[1:], "val": "a", "test": ""}
    assert "two splits" in " ".join(data.notes) and "z.jpg" in " ".join(data.notes)


def test_one_folder_named_for_every_split_is_training(tmp_path):
    data = read(tmp_path, FLAT | {"data.yaml": "train: images\nval: images\ntest: test/images"})
    assert (stems(data)["train"], data.test) == (ALL, [])


@pytest.mark.parametrize(
    "files",
    [
        {"a.json": labelme("rectangle", [[100, 80], [20, 20]])},
        {"a.json": labelme("polygon", [[20, 20], [100, 30], [50, 80]])},
        {"all.xml": cvat({"": "a"}, '<polygon label="apple" points="20,20;100,30;50,80"/>')},
        {
            "all.xml": cvat(
                {"": "a"}, '<ellipse label="apple" cx="60" cy="50" rx="30" ry="40" rotation="90"/>'
            )
        },
        {
            "all.xml": cvat(
                {"": "a"}, '<box label="apple" xtl="30" ytl="10" xbr="90" ybr="90" rotation="90"/>'
            )
        },
        {"a.txt": "0 0.3 0.5 0.4 0.6 0.3 0.3 2 0 0 0", "data.yaml": "kpt_shape: [2, 3]\nnames: [apple]"},
        {"a.txt": "0 0.3 0.5 0.4 0.6 0.3 0.3 0.4 0.4", "data.yaml": "kpt_shape: [2, 2]\nnames: [apple]"},
        {"a.txt": YOLO.encode("utf-16"), "_darknet.labels": "apple".encode("utf-16")},
        {"a.txt": YOLO * 2, "classes.txt": "apple", "settings.json": "", "app.xml": "<", "x.yaml": "["},
        {"boxes/a.txt": YOLO, "outlines/a.txt": "0 0.1 0.2 0.5 0.3 0.3 0.8", "classes.txt": "apple"},
        {"a.jpg.txt": YOLO, "classes.txt": "apple"},
        {"a.txt": YOLO, "a.xml": voc(), "all.json": coco("a")},
    ],
)
def test_each_gives_one_box(tmp_path, files):
    data = read(tmp_path, {"a.jpg": None} | files)
    assert data.classes == ["apple"]
    np.testing.assert_allclose(data.train[0].boxes, [BOX], atol=1e-6)


def test_formats_and_files_for_other_classes_add_up(tmp_path):
    files = each("{}.xml", voc(), "ab") | {"rest.json": coco(ALL[2:]), "marks.json": coco("a", "bruise")}
    files["marks.json"] = files["marks.json"].replace("80, 60", "10, 10")
    data = read(tmp_path, PHOTOS | files)
    assert data.counts(data.train) == {"apple": 9, "bruise": 1}


def test_a_stray_file_hides_no_labels_and_is_reported(tmp_path):
    data = read(tmp_path, FLAT | {"labels/a.xml": voc(), "settings.json": "", "labels/gone.txt": YOLO})
    assert data.counts(data.train) == {"0": 9}
    assert all(word in " ".join(data.notes) for word in ("settings.json", "gone.txt", "labelled twice"))


def test_merged_exports_keep_their_own_class_numbers(tmp_path):
    files = {"north/data.yaml": "names: [apple, no]", "south/data.yaml": "names: [no, apple]"}
    data = read(tmp_path, PLACED | files | {"east/classes.txt": "apple"})
    assert data.counts(data.train) == {"apple": 6, "no": 3}


def test_labels_mirror_their_photos_folders(tmp_path):
    files = {
        "images/1/2/a.jpg": None,
        "images/2/1/a.jpg": None,
        "labels/1/2/a.txt": "",
        "labels/2/1/a.txt": YOLO,
    }
    assert [len(item.boxes) for item in sorted(read(tmp_path, files).train, key=lambda item: item.path)] == [
        0,
        1,
    ]


def test_a_label_stays_in_its_split(tmp_path):
    files = {"train/a.jpg": None, "val/b.jpg": None, "val/b.txt": ""} | each("train/{}.txt", YOLO, "ab")
    assert len(read(tmp_path, files).val[0].boxes) == 0


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (PHOTOS | {"all.json": coco("abcuvwxyz")}, r"missing \(6.*no labels \(6"),
        (FLAT | {"old/a.txt": "0 0.5 0.5 0.1 0.1"}, "labels/a.txt and old/a.txt"),
        (PHOTOS | {"a.txt": YOLO, "b.xml": voc()}, "classes.txt"),
        (FLAT | {"classes.txt": "apple", "obj.names": "pear"}, "different classes"),
        (FLAT | {"images/a.png": None}, "a.jpg or images/a.png"),
        (PHOTOS | {"a.xml": voc("")}, "no class name"),
        (FLAT | {"all.json": coco(ALL)[:-20]}, "all.json"),
        (FLAT | {"labels/a.txt": "0.5 0.5 0.5 0.1 0.1"}, "class 0.5"),
        (PHOTOS | {"all.json": coco("ab").replace('"id": "b"', '"id": "a"')}, "two images"),
    ],
)
def test_unclear_labels_are_refused(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, files)


@pytest.mark.parametrize(
    "labels",
    [
        {"all.json": coco("a", info={"contributor": "Label Studio"})},
        {"a.xml": voc(more="<owner><name>Label Studio</name></owner>")},
    ],
)
def test_label_studio_draws_on_the_upright_photo(tmp_path, labels):
    exif = Image.Exif()
    exif[274] = 6
    Image.new("RGB", (200, 100)).save(tmp_path / "a.jpg", exif=exif)
    np.testing.assert_allclose(read(tmp_path, labels).train[0].boxes, [[0.2, 0.1, 1, 0.4]])


def test_data_check_prints_a_zip_as_json_and_keeps_nothing(tmp_path, home, capsys):
    from ripeness.cli import app

    read(tmp_path / "set", FLAT | lists("{}.txt", "{}.jpg") | {"_darknet.labels": "apple"})
    shutil.make_archive(tmp_path / "set", "zip", tmp_path / "set")
    app(["data", "check", str(tmp_path / "set.zip"), "--json"], standalone_mode=False)
    printed = json.loads(capsys.readouterr().out)
    counts = {split: {"photos": len(own), "boxes": len(own)} for split, own in SPLIT.items()}
    assert printed == {"splits": counts, "classes": ["apple"], "notes": printed["notes"]}
    assert not list((tmp_path / "home").rglob("*.jpg"))
