"""Training photos for the matte: real ones, and cut-out fruit in hands, in heaps and on tables."""

from collections import defaultdict

import cv2
import numpy as np

from ripeness.nn.resizing import resize
from ripeness.seeing.backdrops import Rng, dish, fingers, leaves, noise, placement, surface
from ripeness.seeing.labelled import MIXED, RED, UNKNOWN, WITH_CALYX, Labelled, redness
from ripeness.seeing.naming import NO_PRODUCE

SIDE = 256


class Scene:
    """A photo in 0..255, a mask that numbers its fruits, where their skin is, and each one's kind."""

    def __init__(self, rng: Rng, photo: np.ndarray) -> None:
        self.rng, self.photo = rng, photo.astype(np.float32)
        self.mask, self.skin = np.zeros((SIDE, SIDE), np.uint8), np.zeros((SIDE, SIDE), np.float32)
        self.kinds = [NO_PRODUCE]  # by number
        self.sun, self.softness = rng.uniform(-0.2, 0.2, 2), np.exp(rng.uniform(-4, -1.5))

    @classmethod
    def of(cls, rng: Rng, real: Labelled, zoom: float) -> "Scene":
        """Part of a real photo, perhaps turned."""
        height, width = real.mask.shape
        scale = zoom * SIDE / np.sqrt(height * width)
        centre = np.array([width, height]) * (0.5 + rng.uniform(-1, 1, 2) * max(0.05, 0.4 - 0.4 / zoom))
        angle = rng.uniform(0, 6.3) if rng.random() < 0.3 else rng.normal(0, 0.08)
        matrix = placement(rng, tuple(centre), np.full(2, SIDE / 2), scale, angle)

        def warped(layer: np.ndarray, flags: int = cv2.INTER_LINEAR) -> np.ndarray:
            return cv2.warpAffine(layer, matrix, (SIDE, SIDE), None, flags, cv2.BORDER_REPLICATE)

        scene = cls(rng, warped(cv2.GaussianBlur(real.photo, (0, 0), 0.4 / scale), cv2.INTER_CUBIC))
        scene.mask, scene.skin = warped(real.mask, cv2.INTER_NEAREST), warped(real.skin.astype(np.float32))
        scene.kinds += [real.kind] * int(real.mask[real.mask < UNKNOWN].max(initial=0))
        return scene

    def paste(self, sprite: np.ndarray, kind: str | None, at: np.ndarray, size: float) -> None:
        """With its shadow. Without a kind it is no fruit."""
        low, high = np.clip([at - 0.8 * size, at + 0.8 * size], 0, SIDE).astype(int)
        if (high - low).min() < 2 or len(self.kinds) == UNKNOWN:
            return
        (height, width), area = sprite.shape[:2], np.s_[low[1] : high[1], low[0] : high[0]]
        angle = self.rng.uniform(0, 6.3)
        matrix = placement(self.rng, (width / 2, height / 2), at - low, size / max(height, width), angle)
        placed = cv2.warpAffine(sprite[..., :4], matrix, high - low)
        alpha, blur = placed[..., 3] / 255, int(size * self.softness) + 1
        shift = np.column_stack([np.eye(2), size * self.sun])
        shadow = cv2.blur(cv2.warpAffine(alpha, shift, high - low), (blur, blur))
        photo, skin = self.photo[area], self.skin[area]
        photo *= (1 - max(0, self.rng.uniform(-0.3, 0.9)) * shadow)[..., None]
        photo += (placed[..., :3] - photo) * alpha[..., None]
        skin += (cv2.warpAffine(sprite[..., 4], matrix, high - low) / 255 * bool(kind) - skin) * alpha
        self.mask[area][alpha > 0.5] = len(self.kinds) if kind else 0
        self.kinds += [kind] if kind else []

    def cover(self, colours: np.ndarray, alpha: np.ndarray, calyx: bool = False) -> None:
        """A calyx hides skin, but stays part of its fruit."""
        self.photo += (colours - self.photo) * alpha[..., None]
        self.skin *= 1 - alpha
        if not calyx:
            self.mask[alpha > 0.5] = 0

    def tilt(self) -> None:
        """As an editor turns a photo, which leaves black corners."""
        angle, zoom = self.rng.uniform(0, 360), self.rng.uniform(0.8, 1.1)
        matrix = cv2.getRotationMatrix2D((SIDE / 2, SIDE / 2), angle, zoom)
        for layer in (self.photo, self.skin):
            layer[:] = cv2.warpAffine(layer, matrix, (SIDE, SIDE))
        self.mask[:] = cv2.warpAffine(self.mask, matrix, (SIDE, SIDE), flags=cv2.INTER_NEAREST)

    def unripen(self) -> None:
        """Turn red fruit green: the one way to get a real calyx, known, on green skin."""
        if (redness(self.photo) * self.skin).sum() > RED * self.skin.sum():
            shift = self.rng.uniform([-0.6, 0.55, 0], [-0.1, 0.9, 0.4]).astype(np.float32)
            self.photo += (self.photo[..., :1] - self.photo[..., 1:2]).clip(0) * shift


class Scenes:
    def __init__(self, photos: list[Labelled]) -> None:
        self.photos = photos
        self.bare = [each for each in photos if (each.mask > 0).mean() < 0.15]
        self.sprites: dict[str, list[np.ndarray]] = defaultdict(list)
        for each in photos:
            if each.kind != MIXED and (cut := each.sprites()):
                self.sprites[each.kind] += cut
        # A kind with many photos is drawn oftener, but not in proportion.
        weights = np.sqrt([len(own) for own in self.sprites.values()])
        self.chances = weights / weights.sum()

    def draw(self, rng: Rng) -> Scene:
        if rng.random() < 0.45 or not self.sprites:
            real = self.photos[rng.integers(len(self.photos))]
            crowded = len(np.unique(real.mask[::8, ::8])) > 6
            scene = Scene.of(rng, real, np.exp(rng.uniform(0, 1.3) if crowded else rng.uniform(-0.2, 0.2)))
            if real.kind in WITH_CALYX and rng.random() < 0.35:
                scene.unripen()
        else:
            scene = self._made_up(rng)
            if set(scene.kinds[1:]) == {"tomato"} and rng.random() < 0.3:
                scene.unripen()
        if len(scene.kinds) <= 3 and rng.random() < 0.25:
            scene.tilt()
        scene.photo = _develop(rng, scene.photo)
        return scene

    def _backdrop(self, rng: Rng) -> Scene:
        choice = rng.random()
        if choice < 0.4:
            return Scene(rng, surface(rng, SIDE))
        photos = self.bare if choice < 0.75 and self.bare else self.photos
        return Scene.of(rng, photos[rng.integers(len(photos))], np.exp(rng.uniform(0, 1)))

    def _kind(self, rng: Rng) -> str:
        return str(rng.choice(list(self.sprites), p=self.chances))

    def _made_up(self, rng: Rng) -> Scene:
        scene, kind = self._backdrop(rng), self._kind(rng)
        centre, size = rng.normal(0.5, 0.08, 2) * SIDE, np.exp(rng.uniform(3.2, 5.6))
        centre += rng.uniform(-0.3, 0.3, 2) * max(0, SIDE - 2 * size)
        if rng.random() < 0.25:
            scene.cover(*dish(rng, SIDE, centre + rng.normal(0, 10, 2), size * rng.uniform(0.6, 1.6)))
        if rng.random() < 0.1 and not (other := self._backdrop(rng)).mask.any():  # pasted, yet no fruit
            shape = resize(self.sprites[kind][0][..., 3].copy(), SIDE, SIDE)
            scene.paste(np.dstack([other.photo, shape, shape]), None, rng.uniform(0, SIDE, 2), size / 2)
        layout = rng.choice(["none", "one", "few", "hand", "heap"], p=[0.04, 0.42, 0.2, 0.14, 0.2])
        if layout == "heap":
            self._heap(scene, kind)
        elif layout == "hand":
            scene.cover(*fingers(rng, SIDE, centre, 0.3 * size, behind=True))
            self._fruit(scene, kind, centre, size)
            scene.cover(*fingers(rng, SIDE, centre, 0.35 * size, behind=False))
        elif layout == "one":
            self._fruit(scene, kind, centre, size)
        elif layout == "few":
            size = np.exp(rng.uniform(3, 4.9))
            for _ in range(rng.integers(2, 7)):
                which = kind if rng.random() < 0.6 else self._kind(rng)
                self._fruit(scene, which, rng.uniform(0.12, 0.88, 2) * SIDE, size * rng.uniform(0.8, 1.3))
        for _ in range(rng.integers(1, 4) * (rng.random() < 0.15)):
            scene.cover(*leaves(rng, SIDE, rng.uniform(0, SIDE, 2), rng.uniform(40, 200), calyx=False))
        return scene

    def _heap(self, scene: Scene, kind: str) -> None:
        """Piled up, or laid out in rows."""
        rng, size = scene.rng, np.exp(scene.rng.uniform(3, 4.7))
        centre, reach, gap = (
            rng.uniform(0.3, 0.7, 2) * SIDE,
            size * rng.uniform(1, 3.5),
            rng.uniform(0.6, 1.2),
        )
        grid = np.mgrid[-reach : reach : gap * size, -reach : reach : gap * size].reshape(2, -1).T
        spots = rng.permutation(centre + grid + rng.normal(0, 0.08 * size, grid.shape))
        seen = spots[(abs(spots - SIDE / 2) < SIDE / 2 + size / 4).all(1)][:70]
        for depth, spot in enumerate(seen):
            light = min(1.0, gap + depth / len(seen))
            if gap > 1 and rng.random() < 0.1:  # an empty pocket
                scene.cover(*dish(rng, SIDE, spot, size / 2))
            else:
                self._fruit(scene, kind, spot, size * rng.uniform(0.9, 1.15), light)

    def _fruit(self, scene: Scene, kind: str, at: np.ndarray, size: float, light: float = 1) -> None:
        rng, sprites = scene.rng, self.sprites[kind]
        cut = sprites[rng.integers(len(sprites))]
        scale = min(1.0, size / max(cut.shape[:2]))
        width, height = (max(4, round(length * scale)) for length in cut.shape[1::-1])
        layers = [resize(np.ascontiguousarray(part), width, height) for part in (cut[..., :4], cut[..., 4])]
        sprite, side = np.dstack(layers).astype(np.float32), max(width, height)
        rim = cv2.blur(sprite[..., 3], (side // 4, side // 4)) / 255
        uneven = np.exp(0.15 * noise(rng, side, 2)[:height, :width] + rng.normal(0, 0.15))
        shade = light * (1 - rng.uniform(0, 0.7) * (1 - rim)) * uneven
        sprite[..., :3] *= shade[..., None] * np.exp(rng.normal(0, 0.04, 3)).astype(np.float32)
        scene.paste(sprite, kind, at, size)
        if size > 50 and rng.random() < (0.4 if kind in WITH_CALYX else 0.03):
            reach = rng.choice([1, 2])  # on the skin, or standing out from one end
            spot, length = at + rng.normal(0, reach * size / 7, 2), reach * size * rng.uniform(0.12, 0.25)
            scene.cover(*leaves(rng, SIDE, spot, length, calyx=True), calyx=True)


def _develop(rng: Rng, photo: np.ndarray) -> np.ndarray:
    """One camera for the whole scene: light, white balance, tone, focus and JPEG."""
    warmth = rng.normal(0, 0.09)
    gain = np.exp(rng.normal(-0.03, 0.17) + np.array([warmth, rng.normal(0, 0.02), -1.4 * warmth]))
    vivid = np.exp(rng.normal(0, 0.15))
    photo = cv2.transform(photo, (vivid * np.eye(3) + (1 - vivid) / 3) * gain[:, None])
    tone = (255 * np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.15))).astype(np.uint8)
    photo = cv2.LUT(photo.clip(0, 255).astype(np.uint8), tone)
    soft = cv2.GaussianBlur(photo, (0, 0), rng.uniform(0.4, 1.5))
    blur = rng.uniform(-0.7, 1)  # below zero it sharpens, as phones do
    photo = cv2.addWeighted(photo, 1 - blur, soft, blur, 0)
    if rng.random() < 0.5:
        saved = cv2.imencode(".jpg", photo, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(55, 96))])[1]
        photo = np.asarray(cv2.imdecode(saved, cv2.IMREAD_COLOR))
    return photo
