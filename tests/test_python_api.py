"""Every kind of input, the results' forms, and the example notebook."""

import ast
import io
import json
import tempfile
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

import ripeness
from ripeness.data.examples import examples
from ripeness.paths import ROOT
from ripeness.photos import open_photo

AVOCADO = examples("avocado")[0].path
PIXELS = np.random.default_rng(0).integers(0, 256, (6, 9, 3), np.uint8)


def png(pixels):
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    return file  # not rewound, as people leave it


@pytest.mark.parametrize(
    "form",
    [
        Image.fromarray,
        png,
        lambda p: png(p).getvalue(),
        lambda p: p,
        lambda p: p / 255,
        lambda p: p.astype(np.int64),
        lambda p: p.astype(np.uint16) * 257,
        lambda p: np.dstack([p, np.full(p.shape[:2], 255, np.uint8)]),
        lambda p: torch.tensor(p).permute(2, 0, 1),
        lambda p: (torch.tensor(p).permute(2, 0, 1)[None] / 255).requires_grad_(),
    ],
)
def test_every_form_of_a_photo_gives_the_same_pixels(form):
    assert np.array_equal(open_photo(form(PIXELS)), PIXELS)


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        (None, "not NoneType"),
        ([AVOCADO], "age_all"),
        (np.stack([PIXELS] * 2), "not one photo"),
        (np.zeros((0, 5, 3)), "not one photo"),
        (PIXELS / 127.5 - 1, "normalising"),
        (PIXELS * np.nan, "runs from nan"),
        (io.StringIO("text"), "binary mode"),
        (io.BytesIO(), "is empty"),
        (b"text", "is not a photo"),
    ],
)
@pytest.mark.parametrize("function", ["age", "grade", "ripen"])
def test_what_is_no_photo_is_named(function, bad, words):
    with pytest.raises(ripeness.InputError, match=words):
        getattr(ripeness, function)(bad)


@pytest.mark.parametrize("name", ["age", "grade"])
def test_a_result_has_boxes_masks_a_picture_and_a_table_after_its_file_is_closed(name, three_apples):
    function, photo = getattr(ripeness, name), AVOCADO if name == "age" else three_apples
    with photo.open("rb") as file:
        result = function(file)
    assert result == function(photo) and len(result.boxes) == len(result.to_df()) > 0
    assert result.masks.shape == (len(result.boxes), *result.size[::-1])
    for mask, (x0, y0, x1, y1) in zip(result.masks, result.boxes, strict=True):
        inside = mask[y0:y1, x0:x1]
        assert 0.5 < inside.mean() < 0.9 and inside.sum() > 0.95 * mask.sum()
    assert result.plot().size == result.size and result.plot().tobytes() != open_photo(photo).tobytes()
    assert "<img" in result._repr_html_() and "<table" in result._repr_html_()


@pytest.mark.parametrize("name", ["age_all", "grade_all"])
def test_a_batch_goes_on_past_a_bad_photo(name, three_apples):
    batch, photo = getattr(ripeness, name), AVOCADO if name == "age_all" else three_apples
    pixels = np.asarray(open_photo(photo, 400))
    results = list(batch([pixels, "<b>.jpg", 7, photo]))
    assert [bool(each.error) for each in results] == [False, True, True, False]
    assert results[1].to_df().empty and not len(results[1].masks) and "<b>" not in results[1]._repr_html_()
    assert list(batch(np.stack([pixels] * 2))) == [*batch(pixels)] * 2 == [results[0]] * 2


def test_ripen_all_ripens_each():
    small = open_photo(AVOCADO, 200)
    frames = [frame.tobytes() for frame in ripeness.ripen_all([small, np.asarray(small)], day=50)]
    assert frames == [ripeness.ripen(small, day=50).tobytes()] * 2


def test_an_editor_sees_every_name():
    tree = ast.parse(Path(ripeness.__file__).read_text())
    typed = {
        n.asname: i.module
        for i in ast.walk(tree)
        if isinstance(i, ast.ImportFrom)
        for n in i.names
        if n.asname
    }
    assert typed == ripeness._EXPORTS and all(getattr(ripeness, name) for name in dir(ripeness))


def test_the_example_notebook_runs(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    names, shown = {}, []
    for cell in json.loads((ROOT / "docs/example.ipynb").read_text())["cells"]:
        if cell["cell_type"] == "code":
            tree = ast.parse("".join(cell["source"]))
            last = tree.body.pop() if isinstance(tree.body[-1], ast.Expr) else None
            exec(compile(tree, cell["id"], "exec"), names)
            if last:
                shown.append(eval(ast.unparse(last), names))
            names |= {"STEPS": 2, "PHOTOS_PER_STAGE": 4}
    assert "days_to_ripe" in shown[1]._repr_html_()
    assert shown[-2]["split"] == "val" and shown[-1].info["crop"] == "berries"
