"""torchvision's detectors, for the paper's Table 2. They take and give what our detector does."""

from collections import OrderedDict
from functools import partial
from typing import Any

import timm
from torch import Tensor, nn
from torchvision.models import detection
from torchvision.models.detection.anchor_utils import AnchorGenerator, DefaultBoxGenerator
from torchvision.models.detection.faster_rcnn import FastRCNNPredictor, TwoMLPHead
from torchvision.models.detection.retinanet import RetinaNetHead
from torchvision.models.detection.ssd import SSD
from torchvision.ops import FeaturePyramidNetwork, MultiScaleRoIAlign

from ripeness.apples.detections import FLOOR
from ripeness.apples.networks import NECK
from ripeness.apples.peers.classifiers import ON_THE_HUB, Normalise
from ripeness.apples.trunk import CHANNELS, Trunk
from ripeness.nn.mobilenet import mobilenet

LEVELS = ["0", "1", "2"]  # strides 8, 16 and 32
# torchvision's anchors are for COCO's objects. These shares of the input run from a speck to half an apple.
ANCHORS = ((0.03, 0.05, 0.08), (0.12, 0.18, 0.25), (0.35, 0.5, 0.7))
MAX_BOXES = 40


class Backbone(nn.Module):
    def __init__(self, name: str, pretrained: bool, pyramid: bool) -> None:
        super().__init__()
        self.trunk: nn.Module
        if name == "MobileNetV4":
            self.trunk, channels, width = Trunk(mobilenet(pretrained), "none"), list(CHANNELS), NECK
            if pretrained:
                self.trunk.freeze_costly()
        else:
            body: Any = timm.create_model(
                ON_THE_HUB[name], pretrained, features_only=True, out_indices=(2, 3, 4)
            )
            self.trunk, channels, width = nn.Sequential(Normalise(), body), body.feature_info.channels(), 256
        self.pyramid = FeaturePyramidNetwork(channels, width) if pyramid else nn.Identity()
        self.out_channels: Any = width if pyramid else channels

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        maps = self.trunk(images.permute(0, 2, 3, 1).contiguous())
        # Anchors take the maps' type, and bf16 cannot place a small box.
        return {k: v.float() for k, v in self.pyramid(OrderedDict(zip(LEVELS, maps, strict=True))).items()}


class PeerDetector(nn.Module):
    COMPILED = ("net.backbone.forward",)  # the rest changes shape with each photo's boxes

    def __init__(self, network: str, backbone: str, size: int, pretrained: bool) -> None:
        super().__init__()
        self.net = _detector(network, Backbone(backbone, pretrained, pyramid=network != "SSD"), size)

    def losses(self, pixels: Tensor, boxes: list[Tensor]) -> dict[str, Tensor]:
        targets = [{"boxes": own, "labels": own.new_ones(len(own)).long()} for own in boxes]
        return self.net(list(pixels.permute(0, 3, 1, 2).float()), targets)

    def forward(self, pixels: Tensor) -> tuple[list[Tensor], list[Tensor]]:
        found = self.net(list(pixels.permute(0, 3, 1, 2).float()))
        defects = [(own, own["labels"] == 1) for own in found]
        boxes = [own["boxes"][kept] for own, kept in defects]
        return boxes, [own["scores"][kept, None] for own, kept in defects]


def _detector(network: str, backbone: Backbone, size: int) -> nn.Module:
    common: dict[str, Any] = {"image_mean": [0.0] * 3, "image_std": [1.0] * 3}  # the trunk normalises
    limits = {"score_thresh": FLOOR, "detections_per_img": MAX_BOXES, "topk_candidates": 200}
    if network == "SSD":
        priors = DefaultBoxGenerator([[2]] * 3, scales=[0.04, 0.14, 0.35, 0.9])
        return SSD(backbone, priors, (size, size), 2, **common, **limits)
    common |= {"min_size": size, "max_size": size}
    sides = tuple(tuple(round(size * share) for share in level) for level in ANCHORS)
    anchors, width = AnchorGenerator(sides, ((0.5, 1, 2),) * 3), backbone.out_channels
    if network == "RetinaNet":
        head = RetinaNetHead(width, 9, 2, norm_layer=partial(nn.GroupNorm, 8))
        return detection.RetinaNet(backbone, 2, anchor_generator=anchors, head=head, **common, **limits)
    # One apple needs far fewer proposals than a street scene.
    return detection.FasterRCNN(
        backbone,
        rpn_anchor_generator=anchors,
        rpn_pre_nms_top_n_train=200,
        rpn_post_nms_top_n_train=100,
        rpn_pre_nms_top_n_test=100,
        rpn_post_nms_top_n_test=50,
        box_roi_pool=MultiScaleRoIAlign(LEVELS, 7, 1, canonical_scale=size // 4),
        box_head=TwoMLPHead(width * 49, 4 * width),
        box_predictor=FastRCNNPredictor(4 * width, 2),
        box_batch_size_per_image=32,
        box_score_thresh=FLOOR,
        box_detections_per_img=MAX_BOXES,
        **common,
    )
