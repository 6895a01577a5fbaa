"""Mending a JPEG that has all its pixels but no end marker, as some phones' panoramas do."""

import io
import re

from PIL import Image

_MARKER = re.compile(rb"\xff([^\x00\xd0-\xd7\xff])")  # those left out occur inside the pixel data
_SCAN, _PROGRESSIVE = b"\xda", b"\xc2"
_BETWEEN_SCANS = (_SCAN, b"\xc4", b"\xdb", b"\xdd")
_END = b"\xff\xd9"


def mend(content: bytes) -> bytes:
    """The file with a proper end. Raises OSError if it lacks pixels."""
    position, end, channels = 2, len(content), 0  # channels are counted in a progressive file only
    scans: list[bytes] = []
    while marker := _MARKER.search(content, position):
        if scans and marker[1] not in _BETWEEN_SCANS:
            end = marker.start()
            break
        position = marker.end() + int.from_bytes(content[marker.end() : marker.end() + 2])
        header = content[marker.end() : position]
        if marker[1] == _PROGRESSIVE:
            channels = int.from_bytes(header[7:8])
        elif marker[1] == _SCAN:
            scans.append(header)
    # Each channel's last scan brings the lowest bit of its finest detail, coefficient 63.
    finished = sum(scan[-2:-1] == bytes([63]) and scan[-1] % 16 == 0 for scan in scans) >= channels
    # A whole picture is the same whatever follows it. One that is cut short takes the filler for pixels.
    tries = [content[:end] + filler * 64 + (_END if channels else b"") for filler in (b"\x00", b"\xa5")]
    if not finished or len({Image.open(io.BytesIO(one), formats=["JPEG"]).tobytes() for one in tries}) > 1:
        raise OSError("the file is cut short")
    return content[:end] + _END
