"""The comment line under the header of a text file that plantcept wrote."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from urllib.parse import quote, unquote

from plantcept.io.seal import blank_seal

_OPENING = "//Written by plantcept"


def stamp(facts: Mapping[str, str | None]) -> bytes:
    """Values are percent-quoted, so that no spreadsheet splits them into cells."""
    pairs = [f"{key}={quote(value, safe=':+')}" for key, value in facts.items() if value]
    return " ".join([_OPENING, blank_seal(), *pairs]).encode() + b"\n"


def facts_in(lines: Iterable[str]) -> dict[str, str]:
    line = next((line for line in lines if line.lstrip('"').startswith(_OPENING)), "")
    return {key: unquote(value) for key, value in re.findall(r' (\w+)=([^\s,;|"]+)', line)}
