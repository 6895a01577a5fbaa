"""Model-labelled fruit boxes, for photos that come without any."""

import json
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torchvision.ops import box_convert, nms
from tqdm import tqdm
from transformers import DetrForObjectDetection

from ripeness.files import write_text
from ripeness.photos import open_photo

LABELLER = "facebook/detr-resnet-50"
# It calls a rotten apple an orange or a doughnut, so any round thing counts. The source says what it is.
ROUND = ("apple", "orange", "donut", "sports ball")
SIDE = 384


def label_fruit(photos: list[Path], root: Path, store: Path, piles: bool = False) -> dict[Path, np.ndarray]:
    """Each photo's rows of x0, y0, x1, y1 (0 to 1) and score. `store` keeps them for the next call."""
    known = json.loads(store.read_text()) if store.exists() else {}
    names = {photo: photo.relative_to(root).as_posix() for photo in photos}
    for photo in tqdm([photo for photo in photos if names[photo] not in known], "Labelling", disable=None):
        rows = (_in_tiles if piles else _detect)(open_photo(photo))
        known[names[photo]] = rows[nms(rows[:, :4], rows[:, 4], 0.4 if piles else 0.5)].tolist()
    write_text(store, json.dumps(known))
    return {photo: np.array(known[names[photo]], np.float32).reshape(-1, 5) for photo in photos}


@cache
def _labeller() -> Any:
    model: Any = DetrForObjectDetection.from_pretrained(LABELLER)
    return model.eval().to(torch.bfloat16, memory_format=torch.channels_last)


@torch.no_grad()
def _detect(image: Image.Image) -> Tensor:
    width, height = (round(side * SIDE / max(image.size)) for side in image.size)
    pixels = torch.tensor(np.asarray(image.resize((width, height))))
    output = _labeller()(((pixels - 116.0) / 58).permute(2, 0, 1)[None].bfloat16())
    classes = [_labeller().config.label2id[name] for name in ROUND]
    scores = output.logits[0].float().softmax(-1)[:, classes].sum(-1, keepdim=True)
    boxes = box_convert(output.pred_boxes[0].float(), "cxcywh", "xyxy").clamp(0, 1)
    return torch.cat([boxes, scores], 1)[scores[:, 0] > 0.3]


def _in_tiles(image: Image.Image) -> Tensor:
    """On a whole pile it boxes heaps and misses most fruit, so it looks at nine overlapping parts."""
    found = []
    for left, top in product((0, 0.28, 0.56), repeat=2):
        tile = torch.tensor([left, top, left + 0.44, top + 0.44])
        rows = _detect(image.crop((tile * torch.tensor(image.size * 2)).tolist()))  # type: ignore[arg-type]
        severed = ((rows[:, :4] - 0.5).abs() > 0.48) & ((tile - 0.5).abs() < 0.49)
        sides = rows[:, 2:4] - rows[:, :2]
        rows[:, :4] = tile[:2].repeat(2) + 0.44 * rows[:, :4]
        found.append(rows[~severed.any(1) & (sides.amax(1) < 0.75)])
    return torch.cat(found)
