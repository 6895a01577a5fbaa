"""The Balance tab's data sets. A visitor's lies in a folder that only their page knows, and expires."""

import shutil
import time
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pages.server import access, upkeep
from ripeness.data import archives
from ripeness.errors import InputError
from ripeness.ripening.methods.registry import METHODS
from ripeness.words import counted

# What anyone but the owner may ask for, so that one visitor holds the server for a minute at most.
VISITOR_FILES, VISITOR_MB, VISITOR_MEGAPIXELS = 10_000, 400, 500
VISITOR_SECONDS = 60
PRACTICE_COUNTS = (24, 12, 6, 4)


@dataclass(frozen=True)
class Chosen:
    """The data set that one visitor is balancing."""

    folder: Path
    temporary: bool = False

    def opened(self) -> Path:
        if not self.temporary:
            access.require_owner()
        elif self.folder.exists():
            upkeep.kept(self.folder)
        else:
            raise InputError("Uploads are deleted after an hour. Upload the zip again.")
        return self.folder

    def lasting(self) -> "Chosen":
        """For the owner's study, which outlives the page and its temporary files."""
        if not self.temporary:
            return self
        return Chosen(archives.copy_dataset(self.opened()))

    def discard(self) -> None:
        if self.temporary:
            shutil.rmtree(self.folder.parent, ignore_errors=True)


def unpack(file: Path) -> Chosen:
    """The owner's zip joins their data sets, where a study can come back to it."""
    if access.is_owner():
        return Chosen(archives.import_zip(file))
    with suppress(zipfile.BadZipFile, UnicodeDecodeError), zipfile.ZipFile(file) as archive:
        sizes = [member.file_size for member in archive.infolist()]
        if len(sizes) > VISITOR_FILES or sum(sizes) > VISITOR_MB * 10**6:
            raise InputError(_too_much(f"{VISITOR_FILES:,} files and {VISITOR_MB} MB"))
    return Chosen(archives.import_zip(file, into=upkeep.output_folder()), temporary=True)


def practice() -> Chosen:
    """Rendered berries, with fewer of each riper stage."""
    from ripeness.data.render import PRACTICE_STAGES, write_practice_set

    folder = write_practice_set(upkeep.output_folder() / "rendered-berries", 30)
    for stage, count in zip(PRACTICE_STAGES, PRACTICE_COUNTS, strict=True):
        for photo in sorted((folder / "train" / stage).iterdir())[count:]:
            photo.unlink()
    return Chosen(folder, temporary=True)


def check_size(method: str, images: int, photos: list[Path]) -> None:
    from ripeness.photos import photo_size

    if access.is_owner():
        return
    largest = max((width * height for width, height in map(photo_size, photos)), default=1)
    most = min(METHODS[method].visitor_images, VISITOR_MEGAPIXELS * 10**6 // largest)
    if images > most:
        raise InputError(
            f"That would make {counted(images, 'image')}. " + _too_much(f"{most:,} of this kind and size")
        )


def check_time(began: float) -> None:
    """Counts alone do not bound the work: a photo of a heap takes as long as fifty of one fruit."""
    if time.monotonic() - began > VISITOR_SECONDS and not access.is_owner():
        raise InputError(_too_much(f"{VISITOR_SECONDS} seconds for a set"))


def _too_much(limit: str) -> str:
    return f"On this server a visitor may have up to {limit}. For more, run the app on your own computer."
