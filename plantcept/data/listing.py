"""Finds the scans in and below a folder."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from plantcept.console import counted, listed, log
from plantcept.data.scan_table import sheet_headings
from plantcept.errors import DatasetNotFoundError
from plantcept.io.formats import SUFFIXES, is_pointcept_folder
from plantcept.io.organ_files import could_be_scan
from plantcept.io.reading import is_organ_folder
from plantcept.labels import Labels

_NO_SCANS = re.compile(r"\.|__MACOSX|licen[cs]es$", re.IGNORECASE)


def scan_paths(path: Path, labels: Labels | None = None, skip: Path | None = None) -> list[Path]:
    """The file itself, or the files and folders that are one scan each. Nothing below `skip` is listed."""
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise DatasetNotFoundError(f"{path}: no such file or folder")
    skipped = {skip.resolve()} - {path.resolve()} if skip else set()
    found = sorted(_walk(path, labels, skipped))
    if sheets := [each for each in found if sheet_headings(each)]:
        log.info(f"taken for tables, not scans: {listed([each.name for each in sheets])}")
    scans = [each for each in found if each not in sheets]
    if not scans:
        raise DatasetNotFoundError(f"{path}: no scans ({' '.join(SUFFIXES)}) are in or below this folder")
    if organs := [each.absolute().name for each in scans if each.is_dir() and not is_pointcept_folder(each)]:
        log.info(f"{counted(len(organs), 'folder')} taken for plants with one file for each organ: {listed(organs)}")
    return scans


def _walk(folder: Path, labels: Labels | None, visited: set[Path]) -> Iterator[Path]:
    if folder.resolve() in visited:
        return
    visited.add(folder.resolve())
    folders = [each for each in sorted(folder.iterdir()) if each.is_dir() and not _NO_SCANS.match(each.name)]
    if is_pointcept_folder(folder) or is_organ_folder(folder, labels):
        yield folder
        folders = [each for each in folders if each.name != "Annotations"]
    else:
        yield from filter(could_be_scan, folder.iterdir())
    for each in folders:
        yield from _walk(each, labels, visited)
