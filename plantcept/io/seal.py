"""The seal in a file that plantcept wrote: the kind of output, and a checksum of the whole file.

Other programs may carry the seal along when they save a file, but then its checksum is no longer true.
"""

from __future__ import annotations

import re
import zlib
from contextvars import ContextVar
from typing import BinaryIO

KIND: ContextVar[str] = ContextVar("kind", default="write")  # of what this thread is writing
CORRECTED = "-corrected"  # ends the kind of an output that holds the user's corrections

_SEAL = re.compile(rb"plantcept_seal=([a-z-]+):([0-9a-f]{8})")
_REACH = 1 << 18  # a seal lies within so many bytes of the start
_BLOCK = 1 << 20
_PNG = b"\x89PNG"


def blank_seal() -> str:
    """The text to put near the start of a file, which `seal` completes."""
    return f"plantcept_seal={KIND.get()}:00000000"


def seal(file: BinaryIO) -> None:
    """Complete the blank seal of a finished file. If the file is not open for reading too, it stays untrue."""
    if file.readable() and (found := find_seal(file)):
        digits = _checksum_around(file, found).encode()
        if found.string.startswith(_PNG):  # the seal ends a text chunk, which has a checksum of its own
            chunk = found.string[found.string.rindex(b"tEXt", 0, found.start()) : found.start(2)]
            digits += zlib.crc32(chunk + digits).to_bytes(4)
        file.seek(found.start(2))
        file.write(digits)
    file.seek(0, 2)


def find_seal(file: BinaryIO) -> re.Match[bytes] | None:
    file.seek(0)
    return _SEAL.search(file.read(_REACH))


def sealed_as(file: BinaryIO) -> str | None:
    """The kind that the seal names, if there is one and the file is unchanged."""
    found = find_seal(file)
    return found[1].decode() if found and found[2].decode() == _checksum_around(file, found) else None


def checksum(file: BinaryIO, start: int = 0, before: bytes = b"") -> str:
    """The CRC-32 of `before`, followed by the file from `start`."""
    file.seek(start)
    value = zlib.crc32(before)
    while block := file.read(_BLOCK):
        value = zlib.crc32(block, value)
    return f"{value:08x}"


def _checksum_around(file: BinaryIO, found: re.Match[bytes]) -> str:
    end = found.end() + (4 if found.string.startswith(_PNG) else 0)
    return checksum(file, end, found.string[: found.start(2)])
