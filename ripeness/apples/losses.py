"""Detection and distillation losses."""

from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor
from torchvision.ops import box_iou, distance_box_iou_loss

from ripeness.apples.networks import Cells

TOP_CELLS = 10
_cross_entropy = partial(F.binary_cross_entropy_with_logits, reduction="none")


def soft_loss(student: Tensor, teacher: Tensor, temperature: float) -> Tensor:
    """KL divergence of the softened grades. The square keeps its gradient level at any temperature."""
    ours, theirs = (F.log_softmax(logits / temperature, -1) for logits in (student, teacher))
    return F.kl_div(ours, theirs, reduction="batchmean", log_target=True) * temperature**2


def detection_loss(cells: Cells, boxes: list[Tensor], labels: list[Tensor], smoothing: float) -> Tensor:
    """Each cell learns its box, and a score that says how well it fits."""
    classes = cells.logits.shape[-1]
    wanted, targets = torch.zeros_like(cells.logits), cells.boxes.detach().clone()
    for photo, (truth, kinds) in enumerate(zip(boxes, labels, strict=True)):
        if len(truth):
            owner, merit = _assign(cells, photo, truth, kinds)
            smoothed = F.one_hot(kinds[owner], classes) * (1 - smoothing) + smoothing / classes
            wanted[photo], targets[photo] = smoothed * merit[:, None], truth[owner]
    quality = wanted.sum(-1)
    focus = (cells.logits.sigmoid() - wanted).square()
    scores = (_cross_entropy(cells.logits, wanted) * focus).sum()
    fit = (distance_box_iou_loss(cells.boxes, targets) * quality).sum()
    return (2 * scores + 2.5 * fit) / quality.sum().clamp(min=len(boxes))


def detection_soft_loss(student: Cells, teacher: Cells, temperature: float) -> Tensor:
    """The same two terms, with the teacher's softened scores and its boxes as the truth."""
    softened = (teacher.logits / temperature).sigmoid()
    ours, theirs = (_cross_entropy(cells.logits / temperature, softened) for cells in (student, teacher))
    divergence = ours - theirs
    sure = teacher.logits.sigmoid().amax(-1)
    scores = (divergence.sum(-1) * torch.maximum(sure, student.logits.detach().sigmoid().amax(-1))).sum()
    weight = sure * (sure > 0.2)
    fit = (distance_box_iou_loss(student.boxes, teacher.boxes) * weight).sum()
    return (scores * temperature**2 + 3 * fit) / weight.sum().clamp(min=len(sure))


@torch.no_grad()
def _assign(cells: Cells, photo: int, truth: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
    """Task-aligned assignment: a box goes to the cells on it that already score and fit it best."""
    overlap = box_iou(truth, cells.boxes[photo])
    # A box smaller than a cell still gets the cells around it.
    middle, reach = (truth[:, :2] + truth[:, 2:]) / 2, ((truth[:, 2:] - truth[:, :2]) / 2).clamp(min=8)
    inside = ((cells.centres[:, :2] - middle[:, None]).abs() < reach[:, None]).all(-1)
    merit = cells.logits[photo].sigmoid().sqrt().T[labels] * overlap.square().square() * inside
    chosen = (merit >= merit.topk(TOP_CELLS).values[:, -1:]) & (merit > 0)
    owner = (overlap * chosen).max(0).indices
    chosen &= owner == torch.arange(len(truth), device=truth.device)[:, None]
    merit, overlap = merit * chosen, overlap * chosen
    return owner, (merit / (merit.amax(1, keepdim=True) + 1e-12) * overlap.amax(1, keepdim=True)).amax(0)
