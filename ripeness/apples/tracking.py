"""Follows apples from frame to frame. Each frame is searched, but only a few of its apples are graded."""

import time
from dataclasses import dataclass

import numpy as np

from ripeness.apples.cropping import overlaps
from ripeness.apples.finder import distinct
from ripeness.apples.inspector import FAINT, Inspector
from ripeness.apples.sighting import Sighting

SAME = 0.3  # the overlap from which a box is one of the last frame's
FRESH = 12  # frames for which a grade stands
BUDGET = 0.03  # seconds after which a frame begins no further apple


@dataclass
class Track:
    """Where a candidate is now, and what was last seen in it. That is None if it was no apple."""

    box: np.ndarray
    sighting: Sighting | None = None
    age: int = 10**6  # in frames, since it was examined


class Tracker:
    """One camera's apples."""

    def __init__(self, inspector: Inspector) -> None:
        self.inspector = inspector
        self.tracks: list[Track] = []

    def follow(self, pixels: np.ndarray) -> list[tuple[np.ndarray, Sighting]]:
        """Each apple's box in this frame, with its latest sighting."""
        found = self.inspector.finder(pixels, FAINT)
        found = found[distinct(found.boxes)]
        fits = overlaps(found.boxes, np.reshape([track.box for track in self.tracks], (-1, 4)))
        tracks = [Track(box) for box in found.boxes]
        while fits.max(initial=0) > SAME:
            new, old = np.unravel_index(fits.argmax(), fits.shape)
            tracks[new].sighting, tracks[new].age = self.tracks[old].sighting, self.tracks[old].age + 1
            fits[new], fits[:, old] = 0, 0
        self.tracks, end = tracks, time.monotonic() + BUDGET
        for number in np.argsort([-track.age for track in tracks], kind="stable"):
            if (track := tracks[number]).age < FRESH or time.monotonic() > end:
                break
            seen = self.inspector.sightings(pixels, found[number : number + 1])
            track.sighting, track.age = next((s for s in seen if (s.box == track.box).all()), None), 0
        return [(track.box, track.sighting) for track in tracks if track.sighting]
