"""Finding the photo that a label file or a list means."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from unicodedata import normalize

from ripeness.data.splits import split_in, split_of_folders
from ripeness.errors import InputError


class PhotoIndex:
    """A data set's photos, by name. Of several with one name, the one with the likest path is meant."""

    def __init__(self, folder: Path, photos: list[Path]) -> None:
        self.folder, self.photos = folder, photos
        self.by_stem = defaultdict(list)
        for photo in photos:
            self.by_stem[_plain(photo.stem)].append(photo)
            self.by_stem[_plain(photo.name)].append(photo)  # for a label file called a.jpg.txt

    def has(self, stem: str) -> bool:
        return _plain(stem) in self.by_stem

    def find(self, file: Path, names: Sequence[str]) -> Path | None:
        """The photo with the first of these names that any has, as `file` calls it."""
        for named in (PureWindowsPath(name.strip()) for name in names):  # splits at either kind of slash
            photos = self.by_stem.get(_plain(named.stem)) or self.by_stem.get(_plain(named.name), [])
            own = self._split(file)
            # Splits often number their photos alike, and a label must not stray to another split's photo.
            photos = [photo for photo in photos if not own or self._split(photo) in (own, None)]
            if photos:
                return self._likest(photos, file, named)
        return None

    def shown(self, path: Path) -> str:
        return path.relative_to(self.folder).as_posix()

    def _split(self, path: Path) -> str | None:
        return split_of_folders(path.relative_to(self.folder).parts[:-1])

    def _likest(self, photos: list[Path], file: Path, named: PureWindowsPath) -> Path:
        hints, split = {*file.parts, *named.parts, *file.stem.split("_")}, split_in(file.stem)

        def likeness(photo: Path) -> tuple[int, bool, int, int]:
            same_split = bool(split) and self._split(photo) == split
            mirrored = sum(a == b for a, b in zip(photo.parts, file.parts, strict=False))
            return len(hints & set(photo.parts)), same_split, -len(photo.parts), mirrored

        best, *rest = sorted(photos, key=likeness, reverse=True)
        if rest and likeness(rest[0]) == likeness(best):
            raise InputError(
                f"{self.shown(file)} may mean {self.shown(best)} or {self.shown(rest[0])}. Rename one."
            )
        return best


def _plain(stem: str) -> str:
    return normalize("NFC", stem).casefold()
