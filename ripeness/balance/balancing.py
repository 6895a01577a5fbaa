"""Balancing a data set: what `ripeness augment`, the Balance tab and the Python API call."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ripeness import checkpoints
from ripeness.balance.layout import Layout, read_layout
from ripeness.balance.sheet import Sheet
from ripeness.balance.spans import stage_order
from ripeness.balance.synthesis import Synthesizer, SyntheticImage, estimated_day, save
from ripeness.data.archives import SPARE_BYTES, import_zip
from ripeness.data.download import Progress
from ripeness.data.order import names_of
from ripeness.errors import InputError
from ripeness.files import UniquePaths, check_empty, new_folder
from ripeness.photos import SUFFIXES, open_photo
from ripeness.ripening.crops import commonest_crop
from ripeness.ripening.methods.registry import weights_for
from ripeness.ripening.networks import check_request, load_networks

MOST_IMAGES = 1_000_000
PREVIEWS = 4  # of each class


@dataclass(frozen=True)
class Counts:
    """A class's training photos before and after balancing."""

    before: int
    after: int
    days: tuple[float, float] | None  # None for a class that is not one of the stages


@dataclass(frozen=True)
class Balanced:
    """What `augment` wrote."""

    folder: Path
    crop: str
    classes: dict[str, Counts]  # of the training split, least ripe first
    previews: dict[str, list[SyntheticImage]]
    notes: list[str]

    @property
    def added(self) -> int:
        return sum(counts.after - counts.before for counts in self.classes.values())


def augment(
    data: str | Path,
    crop: str | Path | None = None,
    out: str | Path | None = None,
    method: str | None = None,
    per_class: int | None = None,
    *,
    stages: list[str] | None = None,
    seed: int = 0,
    insist: bool = False,
    progress: Progress | None = None,
) -> Balanced:
    """Copy a data set (a folder or a zip) to `out`, filling each short training class with synthetic fruit.

    Classes are filled up to `per_class`, or else to the largest. Nothing is removed from a larger one.
    Without a crop, it is the one that the photos mostly show.
    """
    if out is None:
        raise InputError("Give `out`, a new folder for the balanced set.")
    data, out = Path(data).expanduser(), Path(out).expanduser().resolve()
    check_request(crop, method)
    if out.is_relative_to(data.resolve()):
        raise InputError("The balanced set cannot go inside the data set. Choose a folder beside it.")
    check_empty(out)
    with ExitStack() as stack:
        if data.is_file():
            data = import_zip(data, into=Path(stack.enter_context(tempfile.TemporaryDirectory())))
        layout = read_layout(data)
        crop = crop or commonest_crop(layout.photos)
        return Plan(layout, crop, method, per_class, stages, insist).write(out, seed, progress)


class Plan:
    """How many images each class needs, known before any is made."""

    def __init__(
        self,
        layout: Layout,
        crop: str | Path,
        method: str | None,
        per_class: int | None,
        stages: list[str] | None,
        insist: bool = False,
    ) -> None:
        if per_class is not None and (per_class < 1 or per_class % 1):
            raise InputError("The number for each class must be whole, and at least 1.")
        self.layout, self.crop, self.method, self.insist = layout, crop, method, insist
        aging = partial(estimated_day, crop=crop, method=method, insist=insist)
        self.labels = stage_order(layout.survey, stages, load_networks(crop, method).config, aging)
        wanted = int(per_class or max(layout.counts.values()))
        self.needs = [max(0, wanted - layout.counts[label]) for label in self.labels]
        if sum(self.needs) > MOST_IMAGES:
            raise InputError(f"That would make {sum(self.needs):,} images. The limit is {MOST_IMAGES:,}.")

    def synthesizer(self) -> Synthesizer:
        """Looks at some photos of each class, and refuses a wrong crop or a wrong order."""
        sources = [[entry.path for entry in self.layout.sources[label]] for label in self.labels]
        return Synthesizer(
            dict(zip(names_of(self.labels), sources, strict=True)), self.crop, self.method, insist=self.insist
        )

    def write(self, out: Path, seed: int = 0, progress: Progress | None = None) -> Balanced:
        if seed < 0:
            raise InputError("The seed cannot be negative.")
        layout, names, synthesizer = self.layout, names_of(self.labels), self.synthesizer()
        previews: dict[str, list[SyntheticImage]] = {name: [] for name in names}
        with new_folder(out) as folder:
            self._check_room(folder)
            for done, image in enumerate(self._files(synthesizer, folder, seed), 1):
                own = previews[names[image.stage]]
                if len(own) < PREVIEWS and all(other.source != image.source for other in own):
                    own.append(replace(image, file=out / image.file.relative_to(folder)))
                if progress:
                    progress(done, sum(self.needs))
        classes = {
            name: Counts(layout.counts[label], layout.counts[label] + need, span)
            for name, label, need, span in zip(names, self.labels, self.needs, synthesizer.spans, strict=True)
        }
        classes |= {k: Counts(n, n, None) for k, n in layout.counts.items() if k not in self.labels}
        notes = list(layout.notes)
        if missed := synthesizer.fruitless.sum():
            crop = synthesizer.config.crop
            notes.append(f"Sources passed over, with no {crop} as their main fruit: {missed:,}.")
        if not any(self.needs):
            notes.append("No class was short, so nothing was added. Ask for more images in each class.")
        return Balanced(out, synthesizer.config.crop, classes, previews, notes)

    def _files(self, synthesizer: Synthesizer, folder: Path, seed: int) -> Iterator[SyntheticImage]:
        """Write the copy and its sheet, and yield each synthetic image."""
        layout = self.layout
        entries, taken = {e.path: e for e in layout.places}, UniquePaths(layout.places.values())

        def name(source: Path, stage: int, number: int) -> Path:
            # The source's name and fruit folder come along, since they are how photos are split by fruit.
            suffix = source.suffix.lower() if source.suffix.lower() in (".png", ".jpeg") else ".jpg"
            home = layout.homes[self.labels[stage]] / (entries[source].group or "")
            return folder / taken.free(home / f"{source.stem[:60]}_synthetic{number}{suffix}")

        _copy(layout, folder)
        model = f"{synthesizer.method}:{checkpoints.name_of(weights_for(self.crop, self.method))}"
        with (
            (folder / "metadata.csv").open("w", encoding="utf-8", errors="replace", newline="") as file,
            closing(synthesizer.fill(self.needs, name, seed)) as images,
        ):
            sheet = Sheet(file, layout.places)
            for entry, place in layout.places.items():
                sheet.copied(place, entry)
            for image in images:
                entry, place = entries[image.source], image.file.relative_to(folder)
                sheet.generated(place, layout.places[entry], entry.fruit, image.day, model, seed)
                yield image

    def _check_room(self, folder: Path) -> None:
        sizes = [entry.path.stat().st_size for entry in self.layout.places]
        needed = sum(sizes) * (1 + 2 * sum(self.needs) / len(sizes)) + SPARE_BYTES
        if needed > shutil.disk_usage(folder).free:
            raise InputError(f"The disk has no room for this set, which needs {needed / 1e9:.1f} GB free.")


def _copy(layout: Layout, folder: Path) -> None:
    for parent in {place.parent for place in layout.places.values()}:
        (folder / parent).mkdir(parents=True, exist_ok=True)
    for entry, place in layout.places.items():
        if place.suffix == entry.path.suffix:
            shutil.copyfile(entry.path, folder / place)
        else:
            save(open_photo(entry.path), folder / place)
    for file in layout.folder.glob("[!.]*"):  # such as a licence
        if file.is_file() and file.suffix.lower() not in SUFFIXES and file.name.casefold() != "metadata.csv":
            shutil.copyfile(file, folder / file.name)
