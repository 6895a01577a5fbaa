"""A balanced set as a zip to hand out. No photo in it says where it was taken."""

import io
import zipfile
from pathlib import Path

from PIL import ExifTags, Image
from PIL.JpegImagePlugin import JpegImageFile

from ripeness.photos import SUFFIXES, open_photo


def pack(folder: Path) -> Path:
    """Beside the folder. Stored and not compressed, since photos do not shrink."""
    file = folder.with_name(f"{folder.name}.zip")
    with zipfile.ZipFile(file, "w") as archive:
        for path in filter(Path.is_file, folder.rglob("*")):
            content = without_location(path) if path.suffix.lower() in SUFFIXES else path.read_bytes()
            archive.writestr(path.relative_to(folder.parent).as_posix(), content)
    return file


def without_location(photo: Path) -> bytes:
    """The file as it is, unless it holds a position. Even then no pixel changes."""
    content = photo.read_bytes()
    with Image.open(stream := io.BytesIO(content)) as image:
        header, exif = stream.tell(), image.getexif()
        if ExifTags.IFD.GPSInfo not in exif and b"GPSLatitude" not in image.info.get("xmp", b""):
            return content
        if not isinstance(image, JpegImageFile):
            kind = image.format if image.format in ("WEBP", "TIFF") else "PNG"
            open_photo(photo).save(saved := io.BytesIO(), kind, lossless=True)
            return saved.getvalue()
        upright = Image.Exif()
        upright[ExifTags.Base.Orientation] = exif.get(ExifTags.Base.Orientation, 1)
        # A phone appends further pictures and clips, with tags of their own.
        if (end := content.find(b"\xff\xd9", header)) >= 0:
            content = content[: end + 2]
        for name, block in image.applist:
            if name in ("APP1", "APP13") or block.startswith(b"MPF"):
                size = (len(block) + 2).to_bytes(2)
                content = content.replace(bytes([0xFF, 0xE0 + int(name[3:])]) + size + block, b"", 1)
        tags = upright.tobytes()
        return content[:2] + b"\xff\xe1" + (len(tags) + 2).to_bytes(2) + tags + content[2:]
