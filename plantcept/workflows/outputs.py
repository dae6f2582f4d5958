"""Gives each input an output of its own, and keeps outputs off files that would be missed."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from plantcept.data.folder import scan_files
from plantcept.errors import PlantceptError


def name_outputs(inputs: Sequence[Path], out: Path, suffix: str) -> dict[Path, Path]:
    """The output of each scan. Subfolders are mirrored; names that clash keep their suffix, or their folders."""
    if out.exists() and not out.is_dir():
        raise PlantceptError(f"{out} is a file; --out names a folder")
    relative: dict[Path, Path] = {}
    for given in inputs:
        files = scan_files(given)
        if given.is_dir() and given.resolve() in out.resolve().parents:
            files = [file for file in files if out.resolve() not in file.resolve().parents] or files
        for file in files:
            # Only the folder is resolved: a link to a scan keeps the name that the user gave it.
            relative.setdefault(
                file.parent.resolve() / file.name, file.relative_to(given if given.is_dir() else given.parent)
            )

    clashing = _clashing(relative)
    if clashing:
        shared = Path(os.path.commonpath([file.parent for file in clashing]))
        relative |= {file: file.relative_to(shared) for file in clashing}
    names = _told_apart({file: path.with_suffix("") for file, path in relative.items()}, relative.__getitem__)
    # Only contrived names are still equal here, such as a.txt.ply beside a.txt and a.xyz.
    numbers = {file: number for number, file in enumerate(names, 1)}
    names = _told_apart(names, lambda file: Path(f"{relative[file]}.{numbers[file]}"))

    outputs = {file: out / f"{name}{suffix}" for file, name in names.items()}
    sources = {_identity(file) for file in outputs if file.exists()}
    for output in outputs.values():
        if output.exists() and _identity(output) in sources:
            raise PlantceptError(f"{output} is an input and would be replaced; choose another --out")
    return outputs


def _clashing(names: dict[Path, Path]) -> list[Path]:
    """Case is ignored, as the file systems of Windows and macOS ignore it."""
    counts = Counter(str(name).casefold() for name in names.values())
    return [file for file, name in names.items() if counts[str(name).casefold()] > 1]


def _told_apart(names: dict[Path, Path], longer: Callable[[Path], Path]) -> dict[Path, Path]:
    return names | {file: longer(file) for file in _clashing(names)}


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
