"""Whether plantcept wrote a file, as which kind of output, and whether it is unchanged since."""

from __future__ import annotations

import json
from pathlib import Path
from typing import BinaryIO

from plantcept.io.formats import is_pointcept_folder
from plantcept.io.outputs import unsealed
from plantcept.io.pointcept import NOTES, has_its_arrays
from plantcept.io.seal import checksum, sealed_as

CHECKSUMS = "plantcept-checksums.json"  # beside tables and other files that have no room for a seal


def written_as(path: Path) -> str | None:
    """The command that wrote this file, or "write" for a call from Python, if the file is unchanged since.

    A scan of version 0.1 has no seal, and is judged by its header and fields.
    """
    return proven_kind(path) or unsealed.scan_kind(path)


def was_written_here(path: Path) -> bool:
    """Whether plantcept was the last to save this scan."""
    return proven_kind(path) is not None or unsealed.is_scan(path)


def proven_kind(path: Path) -> str | None:
    try:
        if is_pointcept_folder(path):
            return proven_kind(path / NOTES) if has_its_arrays(path) else None
        if not path.is_file():
            return None
        with path.open("rb") as file:
            if kind := sealed_as(file):
                return kind
            listed = listed_in(path.parent).get(path.name, "")
            kind = listed.partition(":")[0]
            return kind if listed and listed == entry(kind, file) else None
    except OSError:
        return None


def listed_in(folder: Path) -> dict[str, str]:
    """The `entry` of each file that a folder's list of checksums names."""
    try:
        return {name: str(each) for name, each in json.loads((folder / CHECKSUMS).read_bytes()).items()}
    except (OSError, ValueError, AttributeError, RecursionError):
        return {}


def entry(kind: str, file: BinaryIO) -> str:
    return f"{kind}:{checksum(file)}"
