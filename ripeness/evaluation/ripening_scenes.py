"""Does all of the fruit ripen, and nothing else? No crop is given."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from tqdm import tqdm

from ripeness.data.staged import Item
from ripeness.days import LAST_DAY
from ripeness.photos import open_photo
from ripeness.ripening.crops import NoFruitError
from ripeness.ripening.cutouts import cut_sample
from ripeness.ripening.ripener import ripen

SCENES, WIDTH, HEIGHT = 100, 800, 600


def pasted_scores(unripe: list[Item], photos: list[Path]) -> dict[str, float]:
    rng = np.random.default_rng(0)
    sprites = [cutout.square(192) for cutout in cut_sample(unripe, SCENES // 2)]
    inside, outside, alarms = [], [], []
    for number in tqdm(range(SCENES), "Pasted fruit", leave=False, disable=None):
        scene = open_photo(photos[number % len(photos)]).resize((WIDTH, HEIGHT))
        if number < len(photos):
            alarms.append(_change(scene).any())
        side = int(rng.uniform(0.12, 0.3) * WIDTH)
        sprite = Image.fromarray(sprites[number % len(sprites)]).resize((side, side))
        sprite = sprite.rotate(rng.uniform(0, 360), Image.Resampling.BICUBIC)
        corner, mask = (
            (int(rng.integers(WIDTH - side)), int(rng.integers(HEIGHT - side))),
            Image.new("L", scene.size),
        )
        scene.paste(sprite, corner, sprite)
        mask.paste(sprite.getchannel("A"), corner)
        change, alpha = _change(scene), np.asarray(mask)
        inside.append((change[alpha > 250] > 5).mean() > 0.8)
        outside.append(change[alpha == 0].mean())
    return {
        "ripened_share": float(np.mean(inside)),
        "mean_change_outside_of_255": round(float(np.mean(outside)), 3),
        "false_alarm_share": round(float(np.mean(alarms)), 3),
    }


def plain_scores(photos: list[Path]) -> dict[str, float]:
    """For colourful fruit on a grey or white ground, whose outline is known without the matte."""
    inside, outside = [], []
    for path in tqdm(photos, "Plain grounds", leave=False, disable=None):
        photo = open_photo(path)
        yellowness = cv2.cvtColor(np.asarray(photo), cv2.COLOR_RGB2LAB)[..., 2].clip(128)
        colourful = cv2.threshold(yellowness, 0, 1, cv2.THRESH_OTSU)[1]
        outline = max(cv2.findContours(colourful, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0], key=len)
        fruit = cv2.fillPoly(np.zeros_like(colourful), [outline], 1)
        change = _change(photo)
        inside.append((change[fruit > 0] > 5).mean())
        # Dark stalks and pale rims are fruit that this rule misses, so the backdrop starts a little way out.
        outside.append(change[cv2.distanceTransform(1 - fruit, cv2.DIST_L2, 3) > 0.04 * photo.width].mean())
    return {
        "photos": len(photos),
        "mean_share_ripened": float(np.mean(inside)),
        "photos_over_90_percent": int((np.array(inside) >= 0.9).sum()),
        "mean_change_of_backdrop_of_255": float(np.mean(outside)),
        "photos_with_backdrop_under_1_of_255": int((np.array(outside) < 1).sum()),
    }


def _change(scene: Image.Image) -> np.ndarray:
    try:
        return np.abs(np.asarray(ripen(scene, day=LAST_DAY), np.float32) - np.asarray(scene)).mean(2)
    except NoFruitError:
        return np.zeros(scene.size[::-1])
