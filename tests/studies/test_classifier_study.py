import shutil

import numpy as np
import pytest
import timm
import torch
from torchmetrics.functional import classification

import ripeness
from ripeness.studies import results
from ripeness.studies.classifier import features as classifier_features
from ripeness.studies.classifier import head as classifier_head
from ripeness.studies.classifier import scores as classifier_scores
from ripeness.studies.classifier import tables as classifier_tables
from ripeness.studies.classifier.data import read_study_set
from ripeness.studies.classifier.features import Views
from ripeness.studies.classifier.options import STUDY
from ripeness.training import catalog

QUICK = {"seeds": 3, "side": 32, "queue": False}


@pytest.fixture(autouse=True)
def small(monkeypatch):
    """A tiny untrained backbone, which still tells colours apart and needs no download."""
    torch.manual_seed(0)
    monkeypatch.setattr(classifier_features, "pretrained", lambda _: timm.create_model("test_resnet").eval())
    monkeypatch.setattr(classifier_features, "FEWEST_VIEWS", 12)
    monkeypatch.setattr(classifier_head, "POWERS", (1.0,))
    monkeypatch.setattr(classifier_head, "SHARES", (1.0,))


def test_a_scarce_study_shows_its_generators_only_the_kept_photos(data, tmp_path, monkeypatch):
    shown, plan = [], catalog.plan

    def watched(task, data, *args, **request):
        if task != STUDY:
            shown.append({photo.read_bytes() for photo in data.glob("train/*/*")})
        return plan(task, data, *args, **request)

    monkeypatch.setattr(catalog, "plan", watched)
    options = {"keep": 2, "methods": ["cyclegan", "ripenessgan"], "classifier_steps": 30, "per_class": 7}
    found = results.read(ripeness.train(STUDY, data, tmp_path / "run", steps=1, **QUICK, **options))
    assert [len(photos) for photos in shown] == [18, 18]
    assert shown[0] == shown[1] < {photo.read_bytes() for photo in data.glob("train/*/*")}
    rows = found.findings["rows"]
    assert list(rows) == ["original", "oversampling", "weights", "cyclegan", "ripenessgan", "full"]
    assert found.findings["photos"]["train"] == [12, 2, 2, 2]
    assert rows["cyclegan"]["images"] == [0, 5, 5, 5]
    assert rows["full"]["balanced_accuracy"]["mean"] > 0.5
    assert np.sum(rows["weights"]["confusion"]["mean"], 1) == pytest.approx([2] * 4, abs=0.01)
    assert "trained on these photos alone" in classifier_tables.method(found)


def test_weights_that_saw_more_are_refused_for_a_scarce_study(data, tmp_path):
    with pytest.raises(ripeness.InputError, match="only the kept photos"):
        ripeness.train(STUDY, data, tmp_path / "run", "scarce", crop="coffee")


def test_missing_splits_are_held_out_and_synthetic_images_are_left_out(data, tmp_path):
    for split in ("val", "test"):
        shutil.copytree(data / split, data / "train", dirs_exist_ok=True)
    ripeness.augment(data / "train", "coffee", tmp_path / "balanced", "tint")
    found = read_study_set(tmp_path / "balanced", None, None)
    splits = [[item.path for item in getattr(found.staged, name)] for name in ("train", "val", "test")]
    paths = [path for split in splits for path in split]
    assert len(set(paths)) == len(paths) == 41 and all(splits) and not found.own_splits


def test_every_remedy_evens_out_the_stages():
    stages = torch.tensor([0] * 8 + [1] * 4)
    real = Views(torch.zeros(12, 1), stages, torch.tensor([1.0] * 8 + [0.5] * 4))
    made = Views(torch.zeros(3, 1), torch.tensor([1] * 3), torch.ones(3))
    head = classifier_head
    for recipe in head.oversampled(real) + head.weighted(real) + head.filled(real, made, [0, 6]):
        first, second = recipe.stages.bincount(recipe.chance * recipe.weight).tolist()
        assert first == pytest.approx(second)


def test_scores_agree_with_torchmetrics():
    rng = np.random.default_rng(0)
    truth, answers = rng.integers(0, 4, 60), rng.integers(0, 3, (3, 60))
    found = classifier_scores.score(truth, answers, 4)
    for name, theirs in [("precision", "precision"), ("recall", "recall"), ("f1", "f1_score")]:
        measure = getattr(classification, f"multiclass_{theirs}")
        values = torch.stack([measure(torch.tensor(row), torch.tensor(truth), 4, None) for row in answers])
        assert found[name]["mean"] == pytest.approx(values.mean(0).tolist(), abs=1e-4)
        assert found[name]["spread"] == pytest.approx(values.std(0).tolist(), abs=1e-4)
    assert found["balanced_accuracy"]["mean"] == pytest.approx(np.mean(found["recall"]["mean"]), abs=1e-4)


@pytest.mark.parametrize(
    ("mean", "interval", "words"),
    [
        (0.70, [0.02, 0.1], "images help here"),
        (0.70, [-0.02, 0.1], "may help"),
        (0.655, [0.001, 0.01], "do not help"),
        (0.55, [-0.2, -0.05], "do harm"),
    ],
)
def test_the_verdict_is_against_the_best_row_without_a_generator(mean, interval, words):
    means = {"original": 0.5, "oversampling": 0.6, "weights": 0.65, "ddpm": mean}
    rows = {key: {"balanced_accuracy": {"mean": value, "spread": 0.01}} for key, value in means.items()}
    rows["ddpm"]["gain_interval"] = interval
    (line,) = classifier_scores.verdicts({"rows": rows})
    assert words in line and "against class weights" in line
