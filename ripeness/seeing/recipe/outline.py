"""Outlines by Segment Anything 2, of whatever a rough map takes for produce."""

from typing import Any

import cv2
import numpy as np
import torch
from transformers import Sam2Config, Sam2Model

from ripeness.seeing.fruit import solidity
from ripeness.seeing.labelled import RED, UNKNOWN, redness
from ripeness.seeing.recipe.sources import Source

SAM, SIDE = "facebook/sam2.1-hiera-tiny", 512  # half its usual side, at a seventh of the cost
PROMPTS, ROUNDS = 12, 6


class Outliner:
    def __init__(self) -> None:
        config: Any = Sam2Config.from_pretrained(SAM)
        config.prompt_encoder_config.image_size = SIDE
        config.vision_config.backbone_feature_sizes = [[SIDE // stride] * 2 for stride in (4, 8, 16)]
        self.sam = Sam2Model.from_pretrained(SAM, config=config, dtype=torch.bfloat16).eval()

    @torch.inference_mode()
    def __call__(self, source: Source, photo: np.ndarray, odds: np.ndarray) -> np.ndarray:
        """Each fruit's number from 1, 0 for none, and UNKNOWN. `odds` is a coarse map of produce."""
        produce = 1 / (1 + np.exp(-1.5 * cv2.resize(odds, photo.shape[1::-1])))
        pixels = (cv2.resize(photo, (SIDE, SIDE)) - [124, 116, 104]) / 58
        seen = self.sam.get_image_embeddings(torch.tensor(pixels).permute(2, 0, 1)[None].bfloat16())
        labels, size = np.zeros(photo.shape[:2], np.uint8), np.array(photo.shape[1::-1])
        rng, steady = np.random.default_rng(0), 0.65 if source.alone else 0.8  # some lone fruit is blurred

        def propose(**prompt: Any) -> list[list[tuple[float, np.ndarray]]]:
            """For each prompt, those of its three masks that SAM is sure of and that hold produce."""
            found = self.sam(image_embeddings=seen, **prompt)
            return [
                [
                    (score, mask)
                    for score, logits in zip(scores.tolist(), three.float().numpy(), strict=True)
                    if score > 0.65 and (logits > 1).sum() > steady * (logits > -1).sum()
                    if (mask := cv2.resize(logits, size.tolist()) > 0).sum() > 60
                    and produce[mask].mean() > 0.5
                ]
                for scores, three in zip(found.iou_scores[0], found.pred_masks[0], strict=True)
            ]

        def add(mask: np.ndarray) -> None:
            if (labels[mask] > 0).mean() < 0.25 and _is_whole(mask):
                labels[mask & (labels == 0)] = labels.max() + 1

        if len(source.boxes):
            boxes = torch.tensor(source.boxes[None, :24] * SIDE).float()
            best = [max(own, key=lambda each: each[0])[1] for own in propose(input_boxes=boxes) if own]
            for mask in sorted(best, key=np.count_nonzero):
                add(mask)
        tried = np.zeros_like(labels)
        for _ in range(1 if source.alone else ROUNDS):
            free = cv2.erode(((produce > 0.6) & (labels + tried == 0)).astype(np.uint8), np.ones((9, 9)))
            # Light pixels first: the dark ones of a heap are its gaps.
            chance = (free * photo.max(2).astype(float) ** 2).ravel()
            if free.mean() < 0.01 or not chance.any():
                break
            count = 4 if source.alone or free.mean() < 0.06 else PROMPTS
            points = np.divmod(rng.choice(free.size, count, p=chance / chance.sum()), size[0])[::-1]
            spots = np.column_stack(points)
            found = propose(input_points=torch.tensor(spots / size * SIDE).float()[None, :, None])
            if source.alone:
                masks = sorted((mask for own in found for _, mask in own), key=lambda mask: -mask.sum())
            else:
                picks = [max(own, key=lambda each: each[0] - each[1].mean() / 2) for own in found if own]
                masks = [mask for _, mask in sorted(picks, key=lambda each: each[1].mean() - each[0])]
            for mask in masks:
                add(mask)
            for x, y in spots.tolist():
                cv2.circle(tried, (x, y), 5, 1, -1)
        sure = source.alone and (labels > 0).mean() > 0.06
        return corrected(tidied(labels if sure else _with_unknown(labels, produce)), photo, source)


def _is_whole(mask: np.ndarray) -> bool:
    """One piece without many holes, unlike the mask of a whole heap."""
    contours, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    return sum(cv2.arcLength(contour, True) for contour in contours) ** 2 < 60 * mask.sum()


def _with_unknown(labels: np.ndarray, produce: np.ndarray) -> np.ndarray:
    """What looks like produce and has no outline. The map is coarse, so beside a fruit it means little."""
    near = cv2.dilate((labels > 0).astype(np.uint8), np.ones((25, 25))) > 0
    missed = cv2.dilate(((produce > 0.4) & ~near).astype(np.uint8), np.ones((27, 27))) > 0
    gaps = (produce > 0.9) & (labels.max() > 3)  # in a heap, they may be half-hidden fruit
    return np.where((labels == 0) & ((missed & (produce > 0.3)) | gaps), UNKNOWN, labels)


def tidied(labels: np.ndarray) -> np.ndarray:
    """Smooth each outline. In a heap, what is far larger than the rest and not convex is the crate."""
    numbers, areas = np.unique(labels[(labels > 0) & (labels < UNKNOWN)], return_counts=True)
    tidy = np.where(labels == UNKNOWN, labels, 0)
    for number, area in zip(numbers, areas, strict=True):
        own = (labels == number).astype(np.float32)
        odd = len(numbers) > 5 and area > np.median(areas) * (3 if solidity(own) < 0.9 else 7)
        tidy[cv2.GaussianBlur(own, (0, 0), min(2.5, area**0.5 / 25)) > 0.5] = UNKNOWN if odd else number
    return tidy


def corrected(labels: np.ndarray, photo: np.ndarray, source: Source) -> np.ndarray:
    """Undo two usual mistakes: a lone fruit's shadow taken for fruit, and a heap's gaps left unknown."""
    outlined, light = (labels > 0) & (labels < UNKNOWN), cv2.blur(photo.max(2), (3, 3))
    if not outlined.any():
        return labels
    if not source.alone:
        dark = light < 0.75 * np.percentile(light[outlined], 20)
        beside = cv2.dilate(outlined.astype(np.uint8), np.ones((11, 11))) > 0
        return np.where((labels == UNKNOWN) & dark & beside, 0, labels)
    # The fruit is the outline that holds the most colour. A berry's is red, and its calyx is not.
    colour = redness(photo).clip(0) if source.kind == "strawberry" else np.ptp(photo, axis=2) + 5.0
    main = labels == np.bincount(labels[outlined], colour[outlined]).argmax()
    if source.kind != "strawberry":
        return main.astype(np.uint8)
    red = cv2.blur(redness(photo), (3, 3)) > RED
    whole = red[main].mean() > 0.5 and (main & red).sum() > 0.6 * red.sum()
    return np.where(main, 1, red * UNKNOWN).astype(np.uint8) if whole else np.full_like(labels, UNKNOWN)
