"""The comment line under the header of a text file that plantcept wrote."""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from urllib.parse import quote, unquote

_OPENING = "//Written by plantcept"
_LONGEST_LINE = 1 << 20


def stamp(facts: Mapping[str, str | None], checksum: int) -> bytes:
    """`checksum` covers every other line. Values are percent-quoted, so that no spreadsheet splits them into cells."""
    pairs = [f"{key}={quote(value, safe=':+')}" for key, value in facts.items() if value]
    return " ".join([_OPENING, *pairs, f"crc={checksum:08x}\n"]).encode()


def facts_in(lines: Iterable[str]) -> dict[str, str]:
    line = next((line for line in lines if line.lstrip('"').startswith(_OPENING)), "")
    return {key: unquote(value) for key, value in re.findall(r' (\w+)=([^\s,;|"]+)', line)}


def was_written_here(path: Path) -> bool:
    """Whether plantcept was the last to save this file. An editor keeps the comment, but not its checksum true."""
    with path.open("rb") as file:
        checksum = zlib.crc32(file.readline(_LONGEST_LINE))
        claimed = facts_in([file.readline(_LONGEST_LINE).decode("latin-1")]).get("crc")
        while claimed and (data := file.read(_LONGEST_LINE)):
            checksum = zlib.crc32(data, checksum)
    return claimed == f"{checksum:08x}"
