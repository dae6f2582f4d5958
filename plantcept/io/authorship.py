"""Whether plantcept was the last to save a scan."""

from __future__ import annotations

from importlib import import_module
from pathlib import Path

from plantcept.io.formats import TEXT_SUFFIXES, is_pointcept_folder

_MODULES = {".ply": "ply_writer", ".las": "las", ".laz": "las", **dict.fromkeys(TEXT_SUFFIXES, "text_stamp")}


def was_written_here(path: Path) -> bool:
    module = "pointcept" if is_pointcept_folder(path) else _MODULES.get(path.suffix.lower()) if path.is_file() else None
    return module is not None and import_module(f"plantcept.io.{module}").was_written_here(path)
