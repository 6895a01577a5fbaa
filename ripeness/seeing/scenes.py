"""Made-up phone photos with known masks: cut-out fruit in hands, in heaps and on tables."""

import cv2
import numpy as np

from ripeness.nn.resizing import resize
from ripeness.seeing.backdrops import Rng, backdrop, fingers, leaves, noise, placement
from ripeness.seeing.cutouts import RED, SIDE, Cutout, core_of, redness
from ripeness.seeing.surroundings import NOTHING

BACKGROUND = np.array(NOTHING, np.float32) / 255


class Scenes:
    def __init__(self, crops: list[list[Cutout]], backgrounds: list[np.ndarray]) -> None:
        self.crops, self.backgrounds = crops, backgrounds
        # Only whole fruit is pasted: the outline of a missing leaf would give it away.
        bars = [min(0.95, max(cutout.roundness for cutout in own)) for own in crops]
        self.sprites = [
            [c.sprite for c in own if c.roundness >= bar] for own, bar in zip(crops, bars, strict=True)
        ]

    def draw(self, rng: Rng) -> tuple[np.ndarray, np.ndarray]:
        """A photo in 0..255, and its labels: fruit, core, core known and fruit known."""
        crop = int(rng.integers(len(self.crops)))
        cutout = self.crops[crop][rng.integers(len(self.crops[crop]))]
        scene = _Scene(rng, *backdrop(rng, SIDE, self.backgrounds))
        if rng.random() < (0.45 if cutout.trusted else 0.12):
            scene.show(cutout)
            return _develop(rng, scene.photo), scene.labels
        if scene.labels[..., 0].mean() > 0.1 and rng.random() < 0.6:  # real fruit, left as it is
            return _develop(rng, scene.photo), scene.labels
        colours, labels = backdrop(rng, SIDE, self.backgrounds)
        if rng.random() < 0.5 and not labels[..., 0].any():  # pasted, yet no fruit
            patch = np.dstack([colours, cutout.sprite[..., 3]])
            scene.paste(patch, False, rng.uniform(0, SIDE, 2), rng.uniform(20, 110))
        kind = rng.choice(["none", "few", "hand", "heap"], p=[0.12, 0.32, 0.26, 0.3])
        if kind == "heap":
            self._heap(scene, crop)
        elif kind == "hand":
            centre, size = rng.uniform(0.3, 0.7, 2) * SIDE, rng.uniform(35, 150)
            scene.cover(*fingers(rng, SIDE, centre, 0.35 * size, behind=True))
            if rng.random() < 0.85:
                self._fruit(scene, crop, centre, size)
            scene.cover(*fingers(rng, SIDE, centre, 0.35 * size, behind=False))
        elif kind == "few":
            for _ in range(rng.integers(1, 5)):
                which = crop if rng.random() < 0.7 else int(rng.integers(len(self.crops)))
                self._fruit(scene, which, rng.uniform(0.1, 0.9, 2) * SIDE, np.exp(rng.uniform(3, 5.3)))
        for _ in range(rng.integers(1, 4) * (rng.random() < 0.25)):
            scene.cover(*leaves(rng, SIDE, rng.uniform(0, SIDE, 2), rng.uniform(30, 150), calyx=False))
        return _develop(rng, scene.photo), scene.labels

    def _heap(self, scene: "_Scene", crop: int) -> None:
        rng, size = scene.rng, np.exp(scene.rng.uniform(3.1, 4.6))
        centre, reach = rng.uniform(0.2, 0.8, 2) * SIDE, size * rng.uniform(1.2, 3.2)
        grid = np.mgrid[-reach : reach : 0.6 * size, -reach : reach : 0.6 * size].reshape(2, -1).T
        spots = rng.permutation(centre + grid + rng.normal(0, 0.1 * size, grid.shape))
        if rng.random() < 0.6:  # the gaps of a deep heap are dark
            low, high = np.clip([centre - reach, centre + reach - 0.3 * size], 0, SIDE).astype(int)
            scene.photo[low[1] : high[1], low[0] : high[0]] *= rng.uniform(0.05, 0.4)
        seen = spots[(abs(spots - SIDE / 2) < SIDE / 2 + size / 4).all(1)][:70]
        # Neighbours in the list share a stage, as the fruit in one crate often does.
        alike = rng.random() if rng.random() < 0.6 else None
        for depth, spot in enumerate(seen):
            light = min(1.0, 0.55 + depth / len(seen))
            self._fruit(scene, crop, spot, size * rng.uniform(0.9, 1.15), light, alike)

    def _fruit(
        self,
        scene: "_Scene",
        crop: int,
        at: np.ndarray,
        size: float,
        light: float = 1,
        like: float | None = None,
    ) -> None:
        rng, sprites = scene.rng, self.sprites[crop]
        pick = rng.random() if like is None else (like + rng.uniform(0, 0.15)) % 1
        side = int(min(size, SIDE))
        sprite = resize(sprites[int(pick * len(sprites))], side, side).astype(np.float32)
        if scene.smooth:  # a phone's noise reduction wipes the texture off small fruit
            sprite[..., :3] = cv2.GaussianBlur(sprite[..., :3], (0, 0), side / 30)
        if like is None and rng.random() < 0.08:  # crops that nobody has photographed for us
            sprite[..., :3] = sprite[..., rng.integers(3, size=3)]
        rim = cv2.blur(sprite[..., 3], (side // 4, side // 4)) / 255
        shade = (1 - rng.uniform(0, 1.1) * (1 - rim)) * np.exp(0.2 * noise(rng, side, 2) + rng.normal(0, 0.2))
        sprite[..., :3] *= (light * shade)[..., None] * np.exp(rng.normal(0, 0.06, 3)).astype(np.float32)
        if rng.random() < 0.4:  # the glint of a lamp
            glint = np.zeros((side, side), np.float32)
            cv2.circle(
                glint,
                list((rng.uniform(0.38, 0.62, 2) * side).astype(int)),
                side // 22,
                rng.uniform(50, 250),
                -1,
            )
            sprite[..., :3] += cv2.GaussianBlur(glint, (0, 0), side * rng.uniform(0.01, 0.05))[..., None]
        scene.paste(sprite, True, at, size)
        if size > 40 and rng.random() < (0.5 if light == 1 and like is None else 0.04):
            scene.cover(
                *leaves(rng, SIDE, at + rng.normal(0, size / 7, 2), size * rng.uniform(0.12, 0.3), calyx=True)
            )


class _Scene:
    def __init__(self, rng: Rng, photo: np.ndarray, labels: np.ndarray) -> None:
        self.rng, self.photo = rng, photo.astype(np.float32)
        self.labels = labels
        self.sun, self.softness = rng.uniform(-0.2, 0.2, 2), np.exp(rng.uniform(-4, -1.5))
        self.smooth = rng.random() < 0.25

    def show(self, cutout: Cutout) -> None:
        """A real photo, nearer or further."""
        rng = self.rng
        scale = np.exp(rng.uniform(-1.1, 0.2)) if rng.random() < 0.6 else 1.0
        side = round(SIDE * min(1, scale))
        at, angle = rng.normal(SIDE / 2, 8, 2), rng.uniform(0, 6.3) * (rng.random() < 0.6)
        matrix = placement(rng, (side / 2, side / 2), at, max(1, scale), angle)
        photo, labels = (
            cv2.warpAffine(resize(layer, side, side), matrix, (SIDE, SIDE), borderMode=cv2.BORDER_REFLECT)
            for layer in (cutout.photo, cutout.labels)
        )
        self.photo = photo.astype(np.float32)
        self.labels[:] = labels / 255
        fruit = self.labels[..., 0]
        if rng.random() < 0.6 and (redness(photo) * fruit).sum() > RED * fruit.sum():
            # A red fruit turned green: the one way to get a real calyx, known, on green skin.
            red = self.photo[..., :1] - self.photo[..., 1:2]
            shift = np.array(
                [rng.uniform(-0.6, -0.3), rng.uniform(0.65, 0.9), rng.uniform(0, 0.3)], np.float32
            )
            self.photo += red.clip(0) * shift

    def paste(self, sprite: np.ndarray, is_fruit: bool, at: np.ndarray, size: float) -> None:
        low, high = np.clip([at - 0.7 * size, at + 0.7 * size], 0, SIDE).astype(int)
        if (high - low).min() < 2:
            return
        side, area = len(sprite), np.s_[low[1] : high[1], low[0] : high[0]]
        matrix = placement(self.rng, (side / 2, side / 2), at - low, size / side, self.rng.uniform(0, 6.3))
        placed = cv2.warpAffine(sprite, matrix, high - low)
        alpha, blur = placed[..., 3] / 255, int(size * self.softness) + 1
        shift = np.column_stack([np.eye(2), size * self.sun])
        shadow = cv2.blur(cv2.warpAffine(alpha, shift, high - low), (blur, blur))
        photo, labels = self.photo[area], self.labels[area]
        photo *= (1 - self.rng.uniform(0.1, 0.9) * shadow)[..., None]
        photo += (placed[..., :3] - photo) * alpha[..., None]
        labels += (BACKGROUND - labels) * alpha[..., None]
        labels[..., 1] *= cv2.blur(alpha, (3, 3)) < 0.1
        if is_fruit:
            labels[..., 0] += alpha
            labels[..., 1] += core_of(alpha)

    def cover(self, colours: np.ndarray, alpha: np.ndarray) -> None:
        self.photo += (colours - self.photo) * alpha[..., None]
        self.labels += (BACKGROUND - self.labels) * alpha[..., None]


def _develop(rng: Rng, photo: np.ndarray) -> np.ndarray:
    """One camera for the whole scene: light, white balance, tone, focus and JPEG."""
    warmth = rng.normal(0.04, 0.12)
    gain = np.exp(rng.normal(0, 0.2) + np.array([warmth, rng.normal(0, 0.03), -1.4 * warmth]))
    vivid = np.exp(rng.normal(0.05, 0.22))
    photo = cv2.transform(photo, (vivid * np.eye(3) + (1 - vivid) / 3) * gain[:, None])
    tone = (255 * np.linspace(0, 1, 256) ** np.exp(rng.normal(0.05, 0.2))).astype(np.uint8)
    photo = cv2.LUT(photo.clip(0, 255).astype(np.uint8), tone)
    soft = cv2.GaussianBlur(photo, (0, 0), rng.uniform(0.4, 1.2))
    blur = rng.uniform(-0.7, 1)  # below zero it sharpens, as phones do
    photo = cv2.addWeighted(photo, 1 - blur, soft, blur, 0)
    if rng.random() < 0.5:
        saved = cv2.imencode(".jpg", photo, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 96))])[1]
        photo = np.asarray(cv2.imdecode(saved, cv2.IMREAD_COLOR))
    return photo
