"""Keeps outputs off files that would be missed."""

from __future__ import annotations

import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from plantcept.console import listed
from plantcept.errors import PlantceptError
from plantcept.interfaces import Scan
from plantcept.io import OUTPUT_SUFFIXES, was_written_here


def name_outputs(scans: Sequence[Scan], out: Path, format: str, overwrite: bool) -> list[Path]:
    """The output of each scan. None may replace an input, nor without `overwrite` what another program saved."""
    if format not in OUTPUT_SUFFIXES:
        raise PlantceptError(f"--format must be one of {', '.join(OUTPUT_SUFFIXES)}, not {format!r}")
    if out.exists() and not out.is_dir():
        raise PlantceptError(f"{out} is a file; --out names a folder")
    outputs = [out / f"{scan.name}{OUTPUT_SUFFIXES[format]}" for scan in scans]
    refuse_inputs(outputs, [scan.path for scan in scans if scan.path])
    if not overwrite:
        refuse_foreign(outputs)
    return outputs


def refuse_foreign(outputs: Iterable[Path]) -> None:
    if foreign := [path for path in outputs if path.exists() and not was_written_here(path)]:
        raise would_be_lost(foreign)


def would_be_lost(outputs: Sequence[Path]) -> PlantceptError:
    return PlantceptError(
        f"{listed(list(map(str, outputs)))}: saved by another program, perhaps with corrections, and would be "
        "replaced; choose another --out, or give --overwrite"
    )


def remove_unfinished(outputs: Iterable[Path]) -> None:
    """Remove what killed writers of these left behind, looking through each folder once."""
    own = set(outputs)
    for folder in {path.parent for path in own}:
        for partial in folder.glob(".*.*.partial"):
            if folder / partial.name[1:].rsplit(".", 2)[0] in own:
                shutil.rmtree(partial) if partial.is_dir() else partial.unlink()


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
