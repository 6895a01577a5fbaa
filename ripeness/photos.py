"""The one photo decoder: any file a camera or an editor saves becomes upright 8-bit sRGB."""

import io
import math
import os
import struct
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, Protocol

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError

from ripeness import jpeg
from ripeness.arrays import as_image
from ripeness.errors import InputError
from ripeness.files import is_generated, visible_files


@dataclass(frozen=True)
class FileContents:
    """What an open file held."""

    name: str
    data: bytes = field(repr=False)


class Array(Protocol):
    """A NumPy array or a torch tensor."""

    def __array__(self) -> Any: ...


Source = str | Path | Image.Image | FileContents  # can be decoded again and again
Photo = Source | Array | IO[bytes] | bytes

MAX_MEGAPIXELS = 120
_COMMON = (".jpg", ".jpeg", ".jfif", ".png", ".webp", ".bmp", ".gif")
SUFFIXES = (*_COMMON, ".heic", ".heif", ".avif", ".tif", ".tiff")
# Photo formats only: Pillow would hand some others, such as EPS, to outside programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF")
_SRGB = ImageCms.createProfile("sRGB")

pillow_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = MAX_MEGAPIXELS * 1_000_000


class PhotoError(InputError):
    """A file that cannot be read as a photo. The message names it."""


def as_source(photo: Photo) -> Source:
    """A form that can be decoded again, even after an open file has been closed."""
    if isinstance(photo, str | Path | Image.Image | FileContents):
        return photo
    if isinstance(photo, os.PathLike):
        return Path(photo)
    if isinstance(photo, bytes):
        return FileContents("", photo)
    if isinstance(photo, io.TextIOBase) or getattr(photo, "closed", False):
        raise PhotoError("A photo's file must be open, and in binary mode: open(path, 'rb').")
    if hasattr(photo, "read"):
        with suppress(OSError, AttributeError):  # a pipe or a download cannot be rewound
            photo.seek(0)  # type: ignore[union-attr]
        name = getattr(photo, "name", "")
        return FileContents(name if isinstance(name, str) else "", photo.read())
    if hasattr(photo, "__array__"):
        return as_image(photo)
    raise PhotoError(
        f"A photo is a path, a PIL image, an array, a tensor or an open file, not {type(photo).__name__}. "
        "`age_all`, `grade_all` and `ripen_all` take several."
    )


def file_of(photo: Photo) -> str:
    """Its path, or nothing if it was never a file."""
    name = photo if isinstance(photo, str | os.PathLike) else getattr(photo, "name", "")
    return os.fspath(name) if isinstance(name, str | os.PathLike) else ""


def each_photo(inputs: Photo | Iterable[Photo]) -> Iterator[Photo]:
    """The photos in one input or many, where a folder or an array of four axes stands for many."""
    axes = getattr(inputs, "ndim", None)
    single = isinstance(inputs, str | bytes) or hasattr(inputs, "read") or axes not in (None, 1, 4)
    listed: set[Path] = set()
    many: Iterable = inputs if isinstance(inputs, Iterable) and not single else [inputs]
    for each in many:
        if isinstance(each, str | os.PathLike):
            found = [path for path in list_photos([Path(each)]) if path not in listed]
            listed.update(found)
            yield from found
        else:
            with suppress(InputError):  # which the work on this photo will report
                each = as_source(each)  # now, as the caller may close the file or reuse the array
            yield each


def open_photo(photo: Photo, max_side: int | None = None) -> Image.Image:
    """Decode a photo, without its metadata. `max_side` shrinks it, which is much faster for a JPEG."""
    photo = as_source(photo)
    with _opened(photo) as image:
        try:
            upright = _upright(image, None if image is photo else max_side)
        except OSError:
            if isinstance(photo, Image.Image) or image.format not in ("JPEG", "MPO"):
                raise
            upright = _upright(Image.open(io.BytesIO(jpeg.mend(_contents(photo)))), max_side)
    if max_side and min(upright.size) * max_side < max(upright.size):  # thumbnail() would give a side of 0
        upright = upright.resize((max_side, 1) if upright.width > upright.height else (1, max_side))
    elif max_side:
        upright.thumbnail((max_side, max_side), Image.Resampling.BICUBIC)
    upright.info = {}
    return upright


def photo_size(photo: Photo) -> tuple[int, int]:
    """The upright width and height, from the header."""
    with _opened(as_source(photo)) as image:
        sideways = image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
        # Pillow reports a TIFF's size upright already.
        return (image.height, image.width) if sideways and image.format != "TIFF" else image.size


def photos_in(folder: Path) -> list[Path]:
    """The photos under a folder, sorted, less hidden files and what macOS adds to a zip."""
    return [file for file in visible_files(folder) if file.name.lower().endswith(SUFFIXES)]


def list_photos(inputs: Iterable[str | Path]) -> list[Path]:
    """Expand folders. Other paths stay, so that a bad one gets its own message when it is opened.

    Our own outputs in a folder are passed over, unless it holds no other photos.
    """
    found = []
    for path in map(Path, inputs):
        photos = photos_in(path)
        found += [photo for photo in photos if not is_generated(photo)] or photos or [path]
    return list(dict.fromkeys(found))


@contextmanager
def one_of_a_batch(photo: Photo) -> Iterator[None]:
    """Whatever goes wrong with this photo becomes an InputError that names it, so that the rest can go on."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise PhotoError(f"{_name(photo)} failed: {getattr(error, 'strerror', None) or error}") from error


def _name(photo: Photo) -> str:
    return Path(file_of(photo)).name or "The photo"


def _contents(photo: str | Path | FileContents) -> bytes:
    return photo.data if isinstance(photo, FileContents) else Path(photo).read_bytes()


@contextmanager
def _opened(photo: Source) -> Iterator[Image.Image]:
    name = _name(photo)
    too_large = f"{name} is over the limit of {MAX_MEGAPIXELS} megapixels."
    try:
        if isinstance(photo, Image.Image):
            yield photo
            return
        file = io.BytesIO(photo.data) if isinstance(photo, FileContents) else photo
        with Image.open(file, formats=_FORMATS) as image:
            if image.width * image.height > MAX_MEGAPIXELS * 1_000_000:
                raise Image.DecompressionBombError
            if _is_a_sequence(image):
                raise ValueError("it is an animation or has several pages. Save one frame as a photo.")
            yield image
    except Image.DecompressionBombError:
        raise PhotoError(too_large) from None
    except FileNotFoundError:
        raise PhotoError(f"{photo} does not exist.") from None
    except IsADirectoryError:
        raise PhotoError(f"{photo} holds no photos.") from None
    except UnidentifiedImageError:
        empty = not (photo.data if isinstance(photo, FileContents) else Path(str(photo)).stat().st_size)
        reason = "is empty" if empty else "is not a photo (JPEG, PNG, HEIC, WebP, AVIF, TIFF, BMP or GIF)"
        raise PhotoError(f"{name} {reason}.") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, TypeError, struct.error) as error:
        raise PhotoError(f"{name} cannot be read: {getattr(error, 'strerror', None) or error}") from None


def _is_a_sequence(image: Image.Image) -> bool:
    """A phone's JPEG or HEIC may hold more pictures too, but only as depth maps, previews and the like."""
    if image.format in ("MPO", "HEIF") or not getattr(image, "is_animated", False):
        return False
    size = image.size
    image.seek(1)
    is_preview = image.format == "TIFF" and image.width < size[0]
    image.seek(0)
    return not is_preview


def _upright(image: Image.Image, max_side: int | None) -> Image.Image:
    if max_side and max(image.size) > max_side:
        scale = max_side / max(image.size)
        image.draft(None, (math.ceil(image.width * scale), math.ceil(image.height * scale)))
    return _to_srgb(ImageOps.exif_transpose(image))


def _to_srgb(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.mode.startswith("I"):  # 16-bit grey, which convert() would clip
        image = Image.fromarray((np.asarray(image).clip(0, 65535) >> 8).astype(np.uint8))
    elif image.mode == "F":
        image = Image.fromarray((np.asarray(image).clip(0, 1) * 255).round().astype(np.uint8))
    if image.mode == "P":
        image = image.convert("RGBA")
    alpha = image.convert("RGBA").getchannel("A") if image.has_transparency_data else None
    if profile:
        with suppress(OSError, ValueError, ImageCms.PyCMSError):  # a damaged profile is taken for sRGB
            image = _converted(image, ImageCms.ImageCmsProfile(io.BytesIO(profile)))
    if image.mode != "RGB":
        image = image.convert("RGB")
    return Image.composite(image, Image.new("RGB", image.size, "white"), alpha) if alpha else image


def _converted(image: Image.Image, source: ImageCms.ImageCmsProfile) -> Image.Image:
    mode = {"GRAY": "L", "CMYK": "CMYK"}.get(source.profile.xcolor_space.strip(), "RGB")
    if mode not in ("RGB", image.mode.removesuffix("A")):  # left behind when an editor changed the mode
        return image
    return ImageCms.profileToProfile(image.convert(mode), source, _SRGB, outputMode="RGB") or image
