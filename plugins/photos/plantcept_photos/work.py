"""Where the stages keep their results, so that a later run goes on from them."""

from __future__ import annotations

import hashlib
import shutil
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path

from plantcept import PlantceptError
from plantcept_photos.sources import Source

_DIGITS = 16


def work_folder(work: Path, source: Source) -> Path:
    """The folder in `work` for these very photos and this version. Those for any others are removed."""
    key = fingerprint(source.files(), version("plantcept-photos"), *map(source.name_of, source.photos))
    folder = work / f"photos-{key[:_DIGITS]}"
    for stale in set(work.glob("photos-" + "[0-9a-f]" * _DIGITS)) - {folder}:
        shutil.rmtree(stale)
    return folder


def fingerprint(paths: Iterable[Path], *facts: object) -> str:
    """It changes with these facts, and with the name or the content of any of the files."""
    digest = hashlib.sha256(ascii(facts).encode())
    for path in paths:
        try:
            with path.open("rb") as file:
                digest.update(bytes(Path(path.name)) + hashlib.file_digest(file, "sha256").digest())
        except OSError as error:
            raise PlantceptError(f"{path}: {error.strerror or error}") from error
    return digest.hexdigest()
