"""What lies behind and around pasted fruit: photos, made-up surfaces, fingers and leaves."""

import cv2
import numpy as np

Rng = np.random.Generator


def noise(rng: Rng, side: int, across: int, down: int | None = None) -> np.ndarray:
    """Smooth noise with about that many bumps across and down."""
    cells = rng.standard_normal((down or across, across), np.float32)
    return cv2.resize(cells, (side, side), interpolation=cv2.INTER_CUBIC)


def placement(
    rng: Rng, source: tuple[float, float], target: np.ndarray, scale: float, angle: float
) -> np.ndarray:
    """The affine map that puts `source` at `target`, scaled, turned, a little squashed and maybe mirrored."""
    cos, sin = np.cos(angle), np.sin(angle)
    linear = scale * np.array([[cos, -sin], [sin, cos]]) * [rng.choice([-1, 1]) * rng.uniform(0.9, 1.15), 1]
    return np.column_stack([linear, target - linear @ source])


def surface(rng: Rng, side: int) -> np.ndarray:
    """Wood, cloth, paper or stone, with a few flat things lying on it."""
    if rng.random() < 0.35:
        colour, rough = rng.uniform(150, 265) * (1 + rng.normal(0, 0.03, 3)), 0.02
    else:
        tint = [1, 0.7, 0.45] if rng.random() < 0.4 else 1 + rng.normal(0, rng.choice([0.03, 0.3]), 3)
        colour, rough = rng.uniform(15, 260) * np.array(tint), 0.12
    flat = np.full((side, side, 3), colour.clip(0, 255), np.float32)
    for _ in range(rng.integers(4) * (rng.random() < 0.3)):
        corners = (rng.uniform(0, side, 2) + rng.normal(0, side / 4, (4, 2))).astype(np.int32)
        cv2.fillConvexPoly(flat, cv2.convexHull(corners), list(rng.uniform(0, 255, 3) * rng.uniform(0.2, 1)))
    grain = sum(rng.uniform(0, rough) * noise(rng, side, *(2 ** rng.integers(1, 8, 2))) for _ in range(3))
    return flat * (1 + grain + rng.uniform(0, 0.08) * noise(rng, side, 2))[..., None]


def dish(rng: Rng, side: int, centre: np.ndarray, radius: float) -> tuple[np.ndarray, np.ndarray]:
    """Colours and opacity of a plate, a bowl or a tray's pocket: round, and yet no fruit."""
    down, across = np.mgrid[:side, :side].astype(np.float32) - centre[::-1, None, None].astype(np.float32)
    out = np.hypot(across, down / rng.uniform(0.6, 1)) / radius
    rim = np.exp(-(((out - rng.uniform(0.55, 0.9)) / rng.uniform(0.03, 0.3)) ** 2))
    shade = 1 + rim * (rng.uniform(-0.25, 0.05) + rng.normal(0, 0.15) * across / radius)
    colour = np.full(3, rng.uniform(170, 250)) if rng.random() < 0.6 else rng.uniform(10, 240, 3)
    return shade[..., None] * colour.astype(np.float32), ((1 - out) * radius).clip(0, 1)


def fingers(
    rng: Rng, side: int, centre: np.ndarray, radius: float, behind: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Colours and opacity of a hand around a fruit: the palm behind it, or fingertips over it."""
    mask, creases = np.zeros((side, side), np.uint8), np.ones((side, side), np.float32)
    fan, reach = rng.uniform(0.15, 0.7), rng.choice([1.4, 2.4])
    heading, width = rng.uniform(0, 6.3), max(2, int(radius * rng.uniform(0.3, 0.85)))
    for number in range(5 if behind else rng.integers(1, 4)):
        turn = heading + number * fan
        way = np.array([np.cos(turn), np.sin(turn)])
        start = centre if behind else centre + way * radius * rng.uniform(0.6, 1)
        end = centre + way * radius * rng.uniform(1.1, reach) + rng.normal(0, radius / 4, 2)
        bend = np.array(
            [start, end, end + way[::-1] * [-1, 1] * radius * rng.uniform(0, reach - 1.3)], np.int32
        )
        cv2.polylines(mask, [bend], False, 255, width, cv2.LINE_AA)
        cv2.polylines(creases, [bend], False, 0.0, width + 2)
        cv2.polylines(creases, [bend], False, 1.0, max(1, width - 2))
    if behind:
        wrist = centre - 4 * radius * np.array([np.cos(heading + 1.2), np.sin(heading + 1.2)])
        cv2.line(
            mask, list(centre.astype(int)), list(wrist.astype(int)), 255, int(1.7 * radius) + 1, cv2.LINE_AA
        )
    alpha = mask.astype(np.float32) / 255
    green = rng.uniform(0.45, 0.82)
    skin = rng.uniform(70, 245) * np.array([1, green, green * rng.uniform(0.72, 0.95)], np.float32)
    rounded = cv2.GaussianBlur(alpha * creases, (0, 0), width / 5)
    shade = 0.1 + 0.9 * rounded**2 + 0.12 * noise(rng, side, 6) + 0.02 * noise(rng, side, 50)
    return shade[..., None] * skin, alpha


def leaves(
    rng: Rng, side: int, centre: np.ndarray, length: float, calyx: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Colours and opacity of a pointed leaf, of a stem or of a star of sepals."""
    along = np.linspace(-1, 1, 15)
    half = np.column_stack([along, (1 - along**2) * rng.uniform(0.03, 0.25 if calyx else 0.45)])
    mask, shade = (
        np.zeros((side, side), np.uint8),
        1 + 0.12 * noise(rng, side, 7) + 0.04 * noise(rng, side, 60),
    )
    for turn in rng.uniform(0, 6.3) + (np.arange(5) * 1.26 + rng.normal(0, 0.2, 5))[: 5 if calyx else 1]:
        matrix = placement(rng, (-0.9 * calyx, 0), centre, length / 2, turn)
        outline = (np.vstack([half, -half]) @ matrix[:, :2].T + matrix[:, 2]).astype(np.int32)
        cv2.fillPoly(mask, [outline], 255, cv2.LINE_AA)
        cv2.line(shade, outline[0], outline[14], 1.35)
    if rng.random() < 0.6:
        bend = centre + np.cumsum(rng.normal(0, length / 2, 2) + rng.normal(0, length / 9, (4, 2)), 0)
        stem = np.vstack([centre, bend]).astype(np.int32)
        cv2.polylines(
            mask,
            [stem],
            False,
            255,
            int(length * rng.uniform(0.03, 0.25 if calyx else 0.15)) + 1,
            cv2.LINE_AA,
        )
    colour = rng.uniform(30, 170) * np.array(
        [rng.uniform(0.35, 0.95), 1, rng.uniform(0.15, 0.55)], np.float32
    )
    return shade[..., None] * colour, mask.astype(np.float32) / 255
