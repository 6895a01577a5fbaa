"""Does a small, off-centre fruit on a strange background ripen, and nothing else, with no crop given?"""

from pathlib import Path

import numpy as np
from PIL import Image
from tqdm import tqdm

from ripeness.data.staged import Item
from ripeness.days import LAST_DAY
from ripeness.photos import open_photo, photos_in
from ripeness.ripening.crops import NoFruitError
from ripeness.ripening.cutouts import cut_sample
from ripeness.ripening.ripener import ripen

SCENES, WIDTH, HEIGHT = 100, 800, 600


def pasted_scores(unripe: list[Item], backgrounds: Path) -> dict[str, float]:
    rng, photos = np.random.default_rng(0), photos_in(backgrounds)
    sprites = [cutout.square(240) for cutout in cut_sample(unripe, SCENES // 2)]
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


def _change(scene: Image.Image) -> np.ndarray:
    try:
        return np.abs(np.asarray(ripen(scene, day=LAST_DAY), np.float32) - np.asarray(scene)).mean(2)
    except NoFruitError:
        return np.zeros(scene.size[::-1])
