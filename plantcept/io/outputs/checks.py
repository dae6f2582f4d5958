"""Keeps outputs off files that would be missed."""

from __future__ import annotations

import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from plantcept.errors import PlantceptError
from plantcept.io.outputs.replacing import check_replaceable


def check_out(out: Path, outputs: Sequence[Path], inputs: Iterable[Path], kind: str, overwrite: bool) -> None:
    """Stop before the work if its results could not be written, or would replace something of the user's."""
    nearest = next(folder for folder in (out.absolute(), *out.absolute().parents) if folder.exists())
    if not nearest.is_dir():
        raise PlantceptError(f"{nearest} is a file; --out names a folder")
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise PlantceptError(f"{out} cannot be written: {error.strerror}") from error
    refuse_inputs(outputs, inputs)
    check_replaceable(outputs, kind, overwrite)


def refuse_inputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Stop if an output is an input under any name, or would become part of a folder that is one scan."""
    sources = {_identity(path) for path in inputs if path.exists()}
    for output in outputs:
        if output.exists() and _identity(output) in sources:
            raise PlantceptError(f"{output} is an input and would be replaced; choose another --out")
        if output.parent.exists() and _identity(output.parent) in sources:
            raise PlantceptError(f"{output.parent} is one of the scans; choose another --out")


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
