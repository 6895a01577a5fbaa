import json

import numpy as np
import pytest
from PIL import Image

from ripeness.apples import names
from ripeness.data.boxes import read_boxes
from ripeness.errors import InputError
from ripeness.photos import open_photo

BOX = [0.1, 0.2, 0.505, 0.8]  # of a 200 x 100 photo
YOLO = "0 0.3025 0.5 0.405 0.6"


def voc(box=(20, 20, 101.0, 80), size=(200, 100)):
    sides = "".join(f"<{k}>{v}</{k}>" for k, v in zip(("xmin", "ymin", "xmax", "ymax"), box, strict=True))
    size = f"<size><width>{size[0]}</width><height>{size[1]}</height></size>"
    return f"<annotation>{size}<object><name>apple</name><bndbox>{sides}</bndbox></object></annotation>"


def coco(category, file_name="Äpfel 1.JPG"):
    return json.dumps(
        {
            "images": [{"id": 7, "file_name": file_name, "width": 200, "height": 100}],
            "categories": [{"id": 40, "name": "unused"}, {"id": category, "name": "apple"}],
            "annotations": [{"id": 0, "image_id": 7, "category_id": category, "bbox": [20, 20, 81, 60]}],
        }
    )


def write(folder, files):
    (folder / "images").mkdir(parents=True)
    for name in ("Äpfel 1.JPG", "unlabelled.png"):
        Image.new("RGB", (200, 100)).save(folder / "images" / name)
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


@pytest.mark.parametrize(
    "files",
    [
        {"labels/Äpfel 1.txt": YOLO, "data.yaml": "names: [apple]"},
        {
            "images/äpfel 1.TXT": f"\ufeff\r\n{YOLO.replace('.', ',')}\r\n\r\n",
            "images/classes.txt": "apple\r\n",
        },
        {"labels/Äpfel 1.txt": "0 0.1 0.2 0.505 0.3 0.3 0.8", "data.yaml": "names: {0: apple}"},
        {"Annotations/Äpfel 1.xml": voc()},
        {"Annotations/Äpfel 1.xml": voc(size=(0, 0))},
        {"Annotations/Äpfel 1.xml": voc((40, 40, 202, 160), (400, 200))},
        {"annotations.json": coco(0), "notes.json": "[1]"},
        {"annotations/all.json": coco(1, "C:\\old\\Äpfel 1.JPG")},
    ],
)
def test_every_form_gives_the_same_box_and_keeps_the_negative(tmp_path, files):
    data = read_boxes(write(tmp_path, files))
    found = {item.path.stem: item for item in data.train}
    assert data.classes == ["apple"]
    np.testing.assert_allclose(found["Äpfel 1"].boxes, [BOX], atol=1e-6)
    assert found["unlabelled"].boxes.shape == (0, 4)


def test_splits_with_the_same_file_names_keep_their_own_labels(tmp_path):
    for split, label in (("train", 0), ("Valid", 1)):
        write(tmp_path / split, {"labels/Äpfel 1.txt": f"{label}{YOLO[1:]}"})
    (tmp_path / "train" / "images" / "broken.jpg").write_text("no")
    data = read_boxes(tmp_path)
    assert (data.counts(data.train), data.counts(data.val)) == ({"0": 1, "1": 0}, {"0": 0, "1": 1})
    assert "broken.jpg" in data.unreadable[0]


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_labels_drawn_on_the_unrotated_photo_turn_with_it(tmp_path, orientation):
    stored, exif = Image.new("RGB", (200, 100)), Image.Exif()
    stored.paste("white", (20, 10, 60, 40))
    exif[274] = orientation
    stored.save(tmp_path / "a.png", exif=exif)
    (tmp_path / "a.xml").write_text(voc((20, 10, 60, 40)))
    box = read_boxes(tmp_path).train[0].boxes[0] * [100, 200, 100, 200]
    assert tuple(box.round()) == open_photo(tmp_path / "a.png").getbbox()


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "no boxes"),
        ({"labels/Äpfel 1.txt": "0 20 20 81 60"}, "line 1 is not in shares"),
        ({"labels/Äpfel 1.txt": "0 0.5 0.5"}, "line 1 is not"),
        ({"labels/Äpfel 1.txt": f"3{YOLO[1:]}", "classes.txt": "apple"}, "class 3"),
        ({"labels/Äpfel 1.xml": "<annotation>"}, "Äpfel 1.xml"),
        ({"a.json": coco(1).replace("bbox", "box")}, "'bbox' is missing"),
    ],
)
def test_bad_labels_are_named(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        read_boxes(write(tmp_path, files))


def test_class_names_as_people_write_them():
    given = ["2_Rotten apples", "freshapples", "UNRIPE", "not apple", "Class I"]
    assert list(map(names.grade_name, given)) == ["defective", "ripe", "unripe", "other", "Class I"]
    given = ["Apple", "green_apples", "damaged_apple", "ripe", "pineapple", "apple scab", "defect", "leaf"]
    assert list(map(names.is_apple, given)) == [True] * 4 + [False] * 4
