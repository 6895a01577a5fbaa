"""Unpacking a zip into the user's data sets. It cannot write elsewhere, or fill the disk."""

import json
import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath, PureWindowsPath

from ripeness import paths
from ripeness.data.tables import SHEETS
from ripeness.data.text import IN_ZIPS, encoding_of
from ripeness.errors import InputError
from ripeness.files import MAX_DEPTH, files_in, free_name, remove_own, short_stem, write_text
from ripeness.photos import SUFFIXES

MAX_FILES = 500_000
MAX_BYTES = 50 * 10**9
SPARE_BYTES = 10**9  # left free on the disk
# Photos barely compress, so a zip that grows this much (and past FREE_BYTES) holds something else.
MAX_GROWTH = 50
FREE_BYTES = 200 * 10**6
_LABELS = (".txt", ".json", ".xml", ".yaml", ".yml", ".names", ".labels", ".data")
KEPT = (*SUFFIXES, *_LABELS, *SHEETS)
MANIFEST = ".ripeness-files.json"  # lists the files that we put in a data set


def datasets_folder() -> Path:
    return paths.home() / "datasets"


def list_datasets() -> dict[str, Path]:
    return {path.name: path for path in sorted(datasets_folder().glob("[!.]*/"))}


def add_dataset(files: Path, name: str, into: Path) -> Path:
    """Move a whole scratch folder into place, under a free name."""
    write_text(files / MANIFEST, json.dumps([path.as_posix() for path in files_in(files)]))
    return files.rename(into / free_name(name, into))


def copy_dataset(folder: Path) -> Path:
    (into := datasets_folder()).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=into) as scratch:
        return add_dataset(shutil.copytree(folder, Path(scratch, "files")), folder.name, into)


def delete_dataset(name: str) -> None:
    """Delete the files that were uploaded or downloaded. What the user has added stays."""
    if not (folder := list_datasets().get(name)):
        raise InputError("Only an uploaded or downloaded data set can be deleted here.")
    if folder.is_symlink():
        return folder.unlink()
    try:
        remove_own(folder, [*json.loads((folder / MANIFEST).read_bytes()), MANIFEST])
    except (FileNotFoundError, ValueError):
        raise InputError(f"{folder} has no list of uploaded files. Delete it in your file manager.") from None
    if folder.exists():
        raise InputError(f"The uploaded files are deleted. Files that you added are kept in {folder}.")


def import_zip(
    file: Path,
    name: str | None = None,
    wanted: Callable[[PurePosixPath], bool] = lambda _: True,
    into: Path | None = None,
) -> Path:
    """Unpack as a new data set, less any wrapping folder. It appears whole or not at all."""
    into = into or datasets_folder()
    into.mkdir(parents=True, exist_ok=True)
    try:
        with _open(file) as archive, tempfile.TemporaryDirectory(prefix=".", dir=into) as scratch:
            members = {path: info for path, info in _members(archive, file.name).items() if wanted(path)}
            _check_size(file, [info.file_size for info in members.values()], into)
            root = Path(scratch, "files")
            for path, info in members.items():
                (root / path).parent.mkdir(parents=True, exist_ok=True)
                # zipfile reads no more than the stated size, and a link becomes an ordinary file.
                with archive.open(info) as source, (root / path).open("xb") as target:
                    shutil.copyfileobj(source, target)
            while len(inside := list(root.iterdir())) == 1 and any(inside[0].glob("*/")):
                root = inside[0]
            return add_dataset(root, name or file.stem, into)
    except (zipfile.BadZipFile, zlib.error, EOFError):
        raise InputError(f"{file.name} is not a zip, or is damaged or cut short.") from None
    except UnicodeDecodeError as error:
        raise InputError(f"{file.name} mixes {error.encoding} names with others. Zip it again.") from None
    except NotImplementedError:
        raise InputError(f"{file.name} uses an unusual compression. Unpack it and name the folder.") from None
    except OSError as error:
        raise InputError(f"{file.name} cannot be unpacked: {error.strerror or error}.") from None


@contextmanager
def unpacked(data: Path) -> Iterator[Path]:
    """A folder as it is, or a zip's files for as long as they are needed."""
    if not data.is_file():
        yield data
        return
    datasets_folder().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=datasets_folder()) as scratch:
        yield import_zip(data, into=Path(scratch))


def _open(file: Path) -> zipfile.ZipFile:
    """A name that is not marked as UTF-8 is in the encoding of the computer that made the zip."""
    with zipfile.ZipFile(file) as archive:
        unmarked = [info.orig_filename for info in archive.infolist() if not info.flag_bits & 0x800]
    words = dict.fromkeys(part for name in unmarked for part in name.split("/") if not part.isascii())
    encoding = encoding_of(" ".join(words).encode("cp437"), IN_ZIPS)  # zipfile read the bytes as cp437
    return zipfile.ZipFile(file, metadata_encoding=encoding)


def _members(archive: zipfile.ZipFile, name: str) -> dict[PurePosixPath, zipfile.ZipInfo]:
    members = {}
    for info in archive.infolist():
        path = PurePosixPath(info.filename.replace("\\", "/"))
        on_a_drive = PureWindowsPath(info.filename).drive or (os.name == "nt" and ":" in info.filename)
        if path.is_absolute() or ".." in path.parts or on_a_drive:
            raise InputError(f"{name} was refused: '{info.filename}' points outside its folder.")
        hidden = any(part.startswith(".") or part == "__MACOSX" for part in path.parts)
        if hidden or info.filename.endswith(("/", "\\")) or path.suffix.lower() not in KEPT:
            continue
        if len(path.parts) > MAX_DEPTH:
            raise InputError(f"{name} was refused: its folders are nested over {MAX_DEPTH} deep.")
        # Windows counts a name's length in letters, and other systems in bytes.
        path = path.with_name(short_stem(path.stem, 250) + path.suffix)
        if info.flag_bits & 1:
            raise InputError(f"{name} has a password. Zip it again without one.")
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise NotImplementedError  # zipfile would unpack the others in memory, without a bound
        if path in members:
            raise InputError(f"{name} holds two files named '{path}'.")
        members[path] = info
    if not any(path.suffix.lower() in SUFFIXES for path in members):
        raise InputError(f"{name} holds no photos.")
    return members


def _check_size(file: Path, sizes: list[int], into: Path) -> None:
    if not sizes:
        raise InputError(f"{file.name} does not hold the expected photos.")
    size = sum(sizes)
    if len(sizes) > MAX_FILES or size > MAX_BYTES:
        raise InputError(f"{file.name} is over the limit of {MAX_FILES:,} files or {MAX_BYTES // 10**9} GB.")
    if size > max(FREE_BYTES, MAX_GROWTH * file.stat().st_size):
        raise InputError(f"{file.name} was refused: it unpacks to over {MAX_GROWTH} times its size.")
    needed = size + 4096 * len(sizes) + SPARE_BYTES
    if needed > shutil.disk_usage(into).free:
        raise InputError(f"The disk has no room for {file.name}, which needs {needed / 1e9:.1f} GB free.")
