"""Text from users' files, in whichever encoding their computer saved it."""

from collections.abc import Sequence
from pathlib import Path

import chardet

_ANYWHERE = ("utf-8", "gb18030", "big5hkscs", "cp949", "cp932", "cp1251")
# Windows saves text in one of its code pages, but the names in a zip in one of DOS's.
IN_FILES = (*_ANYWHERE, "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "cp1250")
IN_ZIPS = (*_ANYWHERE, "cp437", "cp850", "cp852", "cp866")


def encoding_of(content: bytes, among: Sequence[str] = IN_FILES) -> str:
    found = chardet.detect(content, max_bytes=10**8, include_encodings=among, no_match_encoding="utf-8")
    return found["encoding"] or "utf-8"


def read_text(file: Path) -> str:
    content = file.read_bytes()
    return content.decode(encoding_of(content), "replace")
