"""The split that each photo of a box set is declared to be in."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path, PureWindowsPath

from ripeness.data.labels.index import PhotoIndex
from ripeness.data.labels.reading import some
from ripeness.data.labels.records import Record
from ripeness.data.labels.yolo import Description
from ripeness.data.layouts import plain
from ripeness.data.splits import SPLITS, split_in, split_of, split_of_folders
from ripeness.data.text import read_text


class DeclaredSplits:
    """Gathers what data.yaml, obj.data, lists of photos and the label files say."""

    def __init__(self, index: PhotoIndex, records: Mapping[Path, list[Record]]) -> None:
        self.index, self.records = index, records
        self.members: dict[str, set[Path]] = {split: set() for split in SPLITS}
        self.lists: set[Path] = set()  # the files that were read as lists of photos
        self.absent: list[str] = []
        for photo, own in records.items():
            for split in filter(None, (record.split for record in own)):
                self.members[split].add(photo)

    def add_description(self, description: Description) -> None:
        homes = [description.file.parent, self.index.folder]
        homes = [*_places(description.root, homes), *homes]
        for split, names in description.splits.items():
            for name in names:
                place = next(_places(name, homes), None)
                if place is None:
                    self.absent.append(name)
                elif place.is_dir():
                    self.members[split].update(p for p in self.index.photos if p.is_relative_to(place))
                elif place.suffix.lower() == ".txt":
                    self._add_list(place, split)

    def add_lists(self, files: list[Path]) -> None:
        """Those that their names give away: `val.txt`, `autosplit_test.txt`, VOC's `ImageSets/Main/`."""
        for file in files:
            of_voc = file.parent.parent.name.casefold() == "imagesets"
            if file in self.lists or file.suffix.lower() != ".txt":
                continue
            if of_voc and file.parent.name != "Main" and file.parent.with_name("Main").is_dir():
                continue  # the splits of another task, such as segmentation
            # VOC's `apple_val.txt` says which photos show that class.
            if split := split_of(file.stem) if of_voc else split_in(file.stem):
                self._add_list(file, split)

    def assign(self, photos: list[Path]) -> tuple[dict[Path, str], list[str]]:
        """Each photo's split, and notes. Where nothing is declared, the folders' names decide."""
        train, val, test = self.members.values()
        # Tools demand all three, so people name the same photos again.
        stated = {"test": set() if test in (train, val) else test, "val": set() if val == train else val}
        stated["train"] = train
        wrapping = len(Path(os.path.commonpath([photo.parent for photo in photos])).parts)
        chosen, twice, left = {}, [], []
        for photo in photos:
            named = [split for split, members in stated.items() if photo in members]
            if len(named) > 1:
                twice.append(self.index.shown(photo))
            split = named[0] if named else self._by_folder(photo, wrapping)
            if split or not train:
                chosen[photo] = split or "train"
            else:
                left.append(self.index.shown(photo))
        facts = {
            "Photos or folders that a split names, but that are missing": self.absent,
            "Photos in two splits, kept only in the later of train, val and test": twice,
            "Photos left out because no split lists them": left,
        }
        return chosen, [f"{fact}: {some(names)}." for fact, names in facts.items() if names]

    def _by_folder(self, photo: Path, wrapping: int) -> str | None:
        """Of the photo's folders, or else its labels'."""
        paths = [photo, *(record.file for record in self.records.get(photo, []))]
        found = [split_of_folders(path.relative_to(self.index.folder).parts[:-1]) for path in paths]
        # `test_images` is a split beside other folders, but around all the photos it is only a name.
        found += map(split_of, photo.parts[wrapping:-1])
        return next(filter(None, found), None)

    def _add_list(self, file: Path, split: str) -> None:
        self.lists.add(file)
        for line in filter(None, map(str.strip, read_text(file).splitlines())):
            if photo := self.index.find(file, [line.strip('"')]):
                self.members[split].add(photo)
            else:
                self.absent.append(line)


def _places(name: str, homes: list[Path]) -> Iterator[Path]:
    """Where a path may be, inside the set. One from another computer only ends as it does here."""
    path = PureWindowsPath(name)
    parts = [part for part in path.parts if part not in ("..", path.anchor)]
    endings = [parts[start:] for start in range(len(parts)) if not start or parts[start:] != ["images"]]
    return filter(None, (_inside(home, ending) for ending in endings or [[]] for home in homes))


def _inside(place: Path, parts: list[str]) -> Path | None:
    """In any letter case, as on the Windows or Mac computer where the path was typed."""
    for part in parts:
        alike = [child for child in place.glob("*") if plain(child.name).casefold() == plain(part).casefold()]
        if not alike:
            return None
        place = next((child for child in alike if child.name == part), alike[0])
    return place
