import timm
import torch
from PIL import Image

from ripeness.data.staged import read_staged
from ripeness.days import stage_of
from ripeness.evaluation.stages import StageClassifier, stage_accuracy
from ripeness.ripening.crops import NoFruitError


def test_the_judge_rewards_only_a_photo_in_the_requested_stage(staged):
    found = read_staged(staged)
    torch.manual_seed(0)
    judge = StageClassifier(found, timm.create_model("resnet10t").eval())
    stages = found.stages

    def perfect(photo, days):
        return [Image.open(str(photo).replace(photo.parent.name, stages[stage_of(day, 4)])) for day in days]

    def lost(photo, days):
        raise NoFruitError("None.")

    assert stage_accuracy(perfect, judge, found.val)["accuracy"] == 1
    idle = stage_accuracy(lambda photo, days: [Image.open(photo)] * len(days), judge, found.val)
    assert (idle["accuracy"], idle["accuracy_to_other_stages"], idle["accuracy_on_real_photos"]) == (
        0.25,
        0,
        1,
    )
    assert stage_accuracy(lost, judge, found.val)["accuracy"] == 0
