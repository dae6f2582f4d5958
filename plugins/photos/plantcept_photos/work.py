"""Where the stages keep their results, so that a later run goes on from them."""

from __future__ import annotations

import hashlib
import shutil
from importlib.metadata import version
from pathlib import Path

from plantcept_photos.sources import Source

_DIGITS = 16


def work_folder(work: Path, source: Source) -> Path:
    """The folder in `work` for these very photos and this version. Those for any others are removed."""
    key = hashlib.sha256(f"{version('plantcept-photos')} {source.fingerprint()}".encode()).hexdigest()
    folder = work / f"photos-{key[:_DIGITS]}"
    for stale in set(work.glob("photos-" + "[0-9a-f]" * _DIGITS)) - {folder}:
        shutil.rmtree(stale)
    return folder
