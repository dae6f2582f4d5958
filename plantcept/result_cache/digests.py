"""Short strings that change whenever a file, or the code of a package, does."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from functools import cache
from importlib.metadata import EntryPoint
from importlib.util import find_spec
from pathlib import Path


def digest_of(*facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:32]


def content_digest(path: Path) -> str:
    """The digest of a file, or of a folder that is one scan. Empty if it cannot be read."""
    try:
        if path.is_dir():
            shown = sorted(each for each in path.iterdir() if not each.name.startswith("."))
            return digest_of([(each.name, content_digest(each)) for each in shown])
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:32]
    except OSError:
        return ""


def code_digest(plugins: Iterable[EntryPoint]) -> str:
    """The digest of the source of plantcept and these plugins. A version number would miss edits in development."""
    named = sorted((each.name, each.value) for each in plugins)
    packages = sorted({"plantcept", *(value.partition(":")[0].partition(".")[0] for _, value in named)})
    return digest_of(named, list(map(_source_digest, packages)))


@cache
def _source_digest(package: str) -> str:
    if (spec := find_spec(package)) is None:
        return ""
    files = [file for folder in spec.submodule_search_locations or () for file in Path(folder).rglob("*.py")]
    return digest_of([content_digest(file) for file in sorted(files) or [Path(spec.origin or "")]])
