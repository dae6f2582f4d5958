"""Finds the scans in and below a folder."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from plantcept.console import counted, listed, log
from plantcept.data.scan_table import sheet_headings
from plantcept.data.walking import walk
from plantcept.errors import DatasetNotFoundError
from plantcept.io.formats import SUFFIXES, is_pointcept_folder
from plantcept.io.organ_files import could_be_scan
from plantcept.io.reading import is_organ_folder
from plantcept.labels import Labels

_NO_SCANS = re.compile(r"licen[cs]es$", re.IGNORECASE)


def scan_paths(path: Path, labels: Labels | None = None, skip: Path | None = None) -> list[Path]:
    """The file itself, or the files and folders that are one scan each. Nothing below `skip` is listed."""
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise DatasetNotFoundError(f"{path}: no such file or folder")
    found = sorted(_candidates(path, labels, skip))
    if sheets := [each for each in found if sheet_headings(each)]:
        log.info(f"taken for tables, not scans: {listed([each.name for each in sheets])}")
    scans = [each for each in found if each not in sheets]
    if not scans:
        raise DatasetNotFoundError(f"{path}: no scans ({' '.join(SUFFIXES)}) are in or below this folder")
    if organs := [each.absolute().name for each in scans if each.is_dir() and not is_pointcept_folder(each)]:
        log.info(f"{counted(len(organs), 'folder')} taken for plants with one file for each organ: {listed(organs)}")
    return scans


def _candidates(root: Path, labels: Labels | None, skip: Path | None) -> Iterator[Path]:
    for folder, folders, files in walk(root, skip, _raise):
        folders[:] = [name for name in folders if not _NO_SCANS.match(name)]
        if is_pointcept_folder(folder) or is_organ_folder(folder, labels):
            yield folder
            folders[:] = [name for name in folders if name != "Annotations"]
        else:
            yield from filter(could_be_scan, (folder / name for name in files))


def _raise(error: OSError) -> None:
    raise error
