"""Tells whether a file is still as plantcept left it, where other programs would carry our name along."""

from __future__ import annotations

import zlib
from typing import BinaryIO


def checksum(file: BinaryIO, start: int = 0) -> str:
    file.seek(start)
    value = 0
    while block := file.read(1 << 20):
        value = zlib.crc32(block, value)
    return f"crc32 {value:08x}"
