import csv
import json
import shutil
from typing import get_args

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from typer.testing import CliRunner

import ripeness
from pages.grade import studies as grade_studies
from ripeness import checkpoints, cli
from ripeness.apples.augment import Sample
from ripeness.apples.cropping import ovals
from ripeness.apples.datasets import defect_data, grader_data
from ripeness.apples.detections import Detections
from ripeness.apples.gan.generate import injure
from ripeness.apples.gan.generator import load_generator
from ripeness.apples.peers import tasks as peers
from ripeness.apples.peers.options import Classifier
from ripeness.apples.scores import best_threshold
from ripeness.data.boxes import read_boxes
from ripeness.data.studio import Skin, Studio
from ripeness.errors import InputError
from ripeness.evaluation.apple_boxes import score_predictions
from ripeness.studies import results
from ripeness.studies.apples import speed
from ripeness.studies.apples.base import AppleStudy
from ripeness.studies.apples.findings import GENERATED_ROWS, Findings, Row
from ripeness.studies.apples.tables import summary
from ripeness.training.failures import Stopped

QUICK = {"size": 64, "batch_size": 2, "seeds": 1, "weights": "random", "queue": False}


def findings_of(file):
    return Findings.model_validate(results.read(file).findings)


def study(name, data, out, **options):
    return findings_of(ripeness.train(f"study-{name}", data, out, steps=2, **QUICK | options))


@pytest.fixture
def untimed(monkeypatch):
    """Building and timing every large peer takes longer than all of these tests."""
    monkeypatch.setattr(AppleStudy, "_costs", lambda _, entrants: {e.row.name: (1, 1.0) for e in entrants})


@pytest.fixture(scope="module")
def spots(discs):
    """The validation spots as COCO results, by file name."""
    return [
        {"image_id": item.path.name, "category_id": 7, "score": 0.9}
        | {"bbox": (96 * np.concatenate([box[:2], box[2:] - box[:2]])).tolist()}
        for item in read_boxes(discs / "boxes").val
        for box in item.boxes[item.labels == 2]
    ]


def as_data_set(notes):
    names = sorted({note["image_id"] for note in notes})
    return {
        "images": [{"id": 50 + number, "file_name": f"C:\\val\\{name}"} for number, name in enumerate(names)],
        "categories": [{"id": 7, "name": "spot"}, {"id": 8, "name": "apple"}],
        "annotations": [note | {"image_id": 50 + names.index(note["image_id"])} for note in notes],
    }


def saved(content, file):
    file.write_text(json.dumps(content))
    return file


@given(st.integers(0, 10_000))
def test_generated_damage_is_visible_and_stays_in_its_boxes(seed):
    sound = np.full((160, 160, 4), (170, 200, 70, 0), np.uint8)
    apple = Sample(sound, np.zeros((0, 4)), np.zeros(0, int))
    made = injure(apple, load_generator("apple-damage"), 0.12, np.random.default_rng(seed))
    darker = sound[..., :3].mean(-1) - made.pixels[..., :3].mean(-1)
    near = np.zeros((160, 160), bool)
    assert len(made.boxes)
    for x0, y0, x1, y1 in (made.boxes * 160).round().astype(int):
        assert darker[y0:y1, x0:x1].max() > 15
        margin = 2 + max(x1 - x0, y1 - y0, 22) // 7
        near[max(0, y0 - margin) : y1 + margin, max(0, x0 - margin) : x1 + margin] = True
    assert not darker[~near].any()
    assert not made.pixels[..., 3][~(near & ovals(np.array([[0.04, 0.04, 0.96, 0.96]]), 160)[0])].any()


@pytest.mark.parametrize(("task", "folder"), [("grader", "classes"), ("defects", "boxes")])
def test_generated_apples_come_from_training_and_join_only_training(task, folder, discs, tmp_path):
    data, out = discs / folder, tmp_path / "made"
    command = ["generate-apples", task, "--data", str(data), "--count", "5", "--out"]
    assert "5 defective" in CliRunner().invoke(cli.app, [*command, str(out)]).stdout
    rows = list(csv.DictReader((out / "metadata.csv").read_text().splitlines()))
    assert all(row["source"].startswith("train/") and row["synthetic"] == "true" for row in rows)
    if task == "grader":
        classes, train, val = grader_data(data, 64, tmp_path, str(out))
        assert [classes[labels[0]] for labels in train.labels[16:]] == ["defective"] * 5
    else:
        train, val = defect_data(data, 64, tmp_path, "", str(out))
        assert all(len(train[n].boxes) and train[n].pixels[..., 3].any() for n in range(16, 21))
    assert (len(train), len(val)) == (21, 4)

    ripeness.generate_apples(data, tmp_path / "again", task, 5)
    name = rows[-1]["file_name"]
    assert (out / name).read_bytes() == (tmp_path / "again" / name).read_bytes()
    for target, words in ((out, "not empty"), (data / "made", "inside the data set")):
        with pytest.raises(InputError, match=words):
            ripeness.generate_apples(data, target, task)


def test_the_gan_studies_train_their_generators(discs, tmp_path):
    options = {"count": 4, "generator_steps": 2, "tuning_seeds": 0}
    found = study("gan-defects", discs / "boxes", tmp_path / "defects", **options)
    assert [row.name for row in found.rows] == list(GENERATED_ROWS[0])
    runs = [tmp_path / "defects/parts" / name / "checkpoint" for name in ("real-0", "generated-0")]
    assert [checkpoints.read_config(run).training[-1]["options"]["extra"] for run in runs] == [
        "",
        "generated",
    ]

    data = shutil.copytree(discs / "classes", tmp_path / "classes")
    for seed, photo in enumerate(sorted(data.glob("*/Fresh/*.png"))):
        studio = Studio(96, 96, seed)  # a slider needs fruit that can be cut out, which a flat disc is not
        studio.stone((200, 200, 200))
        studio.fruit((0.5, 0.5), 0.3 + seed / 100, 0, Skin((190, 30, 30), (200, 110, 40)))
        studio.picture().save(photo)
        (folder := photo.parent.with_name("Immature")).mkdir(exist_ok=True)
        Image.fromarray(np.asarray(Image.open(photo))[..., [1, 0, 2]]).save(folder / photo.name)
    options |= {"damage": str(tmp_path / "defects/parts/damage"), "tuning_seeds": 1}
    found = study("gan-grader", data, tmp_path / "grader", **options)
    assert len(found.rows) == 5
    rows = list(csv.DictReader((tmp_path / "grader/generated/metadata.csv").read_text().splitlines()))
    changes = {(row["source"].split("/")[1], row["grade"]) for row in rows if row["model"] == "ripener"}
    assert changes and changes <= {("Fresh", "unripe"), ("Immature", "ripe")}


def test_a_stopped_study_goes_on_without_training_again(discs, tmp_path, monkeypatch, untimed):
    def stop(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(Stopped):
        patch.setattr(AppleStudy, "_score", stop)
        study("attention", discs / "boxes", tmp_path / "run")
    first = tmp_path / "run/parts/cbam-0/checkpoint/model.safetensors"
    written = first.stat().st_mtime_ns
    found = findings_of(ripeness.resume(tmp_path / "run", queue=False))
    assert first.stat().st_mtime_ns == written
    assert (found.split, [row.images for row in found.rows]) == ("val", [4] * 4)
    kinds = {
        checkpoints.read_config(run).model["attention"] for run in tmp_path.glob("run/parts/*/checkpoint")
    }
    assert kinds == {"cbam", "sam", "bam", "none"}


def test_pruned_rows_are_smaller_and_timed(discs, tmp_path):
    whole, *pruned = study("pruning", discs / "boxes", tmp_path / "run").rows
    assert len(pruned) == 3
    assert all(row.parameters < 0.8 * whole.parameters and row.ms > 0 for row in pruned)


def test_detectors_share_a_table_with_other_tools(discs, spots, tmp_path, untimed):
    file = saved(as_data_set(spots), tmp_path / "yolo.json")
    found = study("detectors", discs / "boxes", tmp_path / "run", predictions=[file])
    rows = {row.name: row for row in found.rows}
    assert rows["yolo"].mean("mAP") == 1
    for name in ("Faster R-CNN", "SSD", "RetinaNet"):
        assert rows[f"{name}, MobileNetV4"].images == rows["Ours"].images == 4
        assert (rows[f"{name}, ResNet-50"].runs, rows[f"{name}, ResNet-50"].note) == ([], "not run")


def test_graders_that_were_not_trained_get_no_score(discs, tmp_path, untimed):
    found = study("graders", discs / "classes", tmp_path / "run", peers=["GoogLeNet"])
    assert [row.name for row in found.rows if row.runs] == ["Ours", "GoogLeNet", "Ours, as shipped"]
    assert [row[1] for row in summary(found).rows].count("not run") == 5
    with pytest.raises(InputError, match="ZFNet"):
        study("graders", discs / "classes", tmp_path / "zf", peers=["ZFNet"], weights="imagenet")


def test_the_classifiers_have_their_published_sizes():
    millions = {}
    with torch.device("meta"):
        for name in get_args(Classifier):
            model = peers.build({"network": name, "classes": range(1000)})
            assert model(torch.zeros(2, 64, 64, 3)).shape == (2, 1000)
            millions[name] = round(speed.parameters(model) / 1e6)
    assert list(millions.values()) == [7, 8, 62, 26, 61, 144]


def test_predictions_score_alike_in_every_form(discs, spots, tmp_path):
    apple = spots[0] | {"category_id": 8, "bbox": [5, 5, 80, 80], "score": 1}
    false_alarm = spots[0] | {"image_id": "0.png", "score": 0.3}
    coco = as_data_set([spots[0], apple, false_alarm])
    whole, ids = (
        saved(coco, tmp_path / "whole.json"),
        saved(coco | {"annotations": []}, tmp_path / "ids.json"),
    )
    scores = score_predictions(whole, discs / "boxes", "val")
    assert (scores["precision"], scores["recall"], scores["best_threshold"]) == (0.5, 0.5, 0.9)
    assert scores["mAP"] == pytest.approx(0.5, abs=0.01)
    numbered = saved(coco["annotations"], tmp_path / "numbered.json")
    command = ["evaluate", "boxes", numbered, "--data", discs / "boxes", "--split", "val", "--ids", ids]
    assert json.loads(CliRunner().invoke(cli.app, list(map(str, command))).stdout) == scores

    only_spots = shutil.copytree(discs / "boxes", tmp_path / "spots")
    (only_spots / "classes.txt").write_text("spot\n")
    for file in only_spots.glob("*/*.txt"):
        file.write_text("".join("0" + line[1:] for line in file.read_text().splitlines()[1:]))
    by_stem = [note | {"image_id": int(note["image_id"].split(".")[0])} for note in spots]
    for notes in (spots, by_stem):
        assert score_predictions(saved(notes, tmp_path / "p.json"), only_spots, "val")["mAP"] == 1
    assert score_predictions(saved([], tmp_path / "p.json"), only_spots, "val")["mAP"] == 0


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"image_id": "9.png"}, "not a val photo"),
        ({"bbox": [50, 50, 90, 90]}, "not x, y, width and height"),
        ({"bbox": [0.5, 0.5, 0.2, 0.2]}, "not in pixels"),
        ({"bbox": [1, 2]}, "cannot be read"),
        ({"score": None}, "cannot be read"),
        ({"category_id": 3}, "3 is missing"),
    ],
)
def test_doubtful_predictions_are_refused(change, words, discs, spots, tmp_path):
    with pytest.raises(InputError, match=words):
        score_predictions(
            saved(as_data_set([spots[0] | change]), tmp_path / "p.json"), discs / "boxes", "val"
        )


def test_the_threshold_is_the_one_with_the_best_f1():
    boxes = np.array([[0.1, 0.1, 0.2, 0.2], [0.4, 0.4, 0.5, 0.5], [0.7, 0.7, 0.8, 0.8], [0, 0.8, 0.1, 0.9]])
    found = Detections(boxes, np.array([[0.9], [0.6], [0.5], [0.2]]))
    assert best_threshold([(boxes[[0, 2]], np.zeros(2, int))], [found]) == 0.5


@pytest.mark.parametrize(
    ("names", "second", "words"),
    [
        (GENERATED_ROWS[0], [0.52, 0.50, 0.54], "did not measurably help"),
        (GENERATED_ROWS[0], [0.62, 0.60, 0.64], "apples helped"),
        (GENERATED_ROWS[0], [0.42, 0.40, 0.44], "did harm"),
        ("AB", [0.52, 0.50, 0.54], "No row is measurably better"),
        ("AB", [0.62, 0.60, 0.64], "Measurably behind: A"),
        ("AB", [0.9], "one seed"),
    ],
)
def test_a_gap_counts_only_beyond_the_seeds_noise(names, second, words):
    rows = [
        Row(name=name, images=1, runs=[{"mAP": value} for value in values])
        for name, values in zip(names, [[0.5, 0.48, 0.52][: len(second)], second], strict=True)
    ]
    assert (
        words in Findings(score="mAP", split="test", photos=9, runtime="", settings={}, rows=rows).verdict()
    )


@pytest.mark.parametrize("name", grade_studies.STUDIES.values())
def test_the_tab_shows_the_shipped_results(name):
    _, verdict, chart, _, tables = grade_studies.show(name, None)
    found = findings_of(results.MEASURED / f"{name}.json")
    assert found.verdict() in verdict
    assert list(chart.data[0].x) == [100 * row.mean(found.score) for row in found.rows if row.runs]
    assert ("The paper's own figures" in tables) == ("gan" not in name)
