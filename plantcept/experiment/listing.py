"""Finds the scans in and below a folder."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

from plantcept.console import counted, listed, log
from plantcept.errors import DatasetNotFoundError
from plantcept.experiment.table_files import sheet_headings
from plantcept.experiment.walking import walk
from plantcept.io.formats import SUFFIXES, is_pointcept_folder
from plantcept.io.organ_files import could_be_scan
from plantcept.io.reading import is_organ_folder
from plantcept.labels import Labels

_NO_SCANS = re.compile(r"licen[cs]es$", re.IGNORECASE)
_OTHER_FORMATS = re.compile(
    r"\.(3ds|3mf|abc|dae|drc|fbx|fls|h5|hdf5|ksplat|lgs|off|ptg|rcp|rcs|rxp|sbf|usd[ac]?|vrml|vtk|vtp|wrl|x3d|zfs"
    rf"|7z|rar|tar|tgz|(tar|{'|'.join(suffix[1:] for suffix in SUFFIXES)})\.(gz|bz2|xz|zst))$",
    re.IGNORECASE,
)
# Where the trainers of Gaussian splats save them as they go, and what else they leave beside that.
_CHECKPOINTS = "point_cloud/iteration_*/point_cloud.ply", "ply/point_cloud_*.ply"
_OF_A_TRAINING = "input.ply", "point_cloud", "ply", "sparse", "ckpts", "renders", "stats", "train", "test"


def scan_paths(path: Path, labels: Labels | None = None, skip: Path | None = None) -> list[Path]:
    """The file itself, or the files and folders that are one scan each. Nothing below `skip` is listed.

    What looks like a scan and cannot be read is listed too, so that it fails by name.
    """
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise DatasetNotFoundError(f"{path}: no such file or folder")
    found = sorted(_candidates(path, labels, skip))
    if sheets := {each for each in found if sheet_headings(each)}:
        log.info(f"taken for tables, not scans: {listed(sorted(each.name for each in sheets))}")
    scans = [each for each in found if each not in sheets]
    if not scans:
        raise DatasetNotFoundError(f"{path}: no scans ({' '.join(SUFFIXES)}) are in or below this folder")
    return scans


def training_folder(path: Path) -> Path | None:
    """The folder of the splat training that this file is a checkpoint of."""
    return next((path.parents[each.count("/")] for each in _CHECKPOINTS if path.match(each)), None)


def _candidates(root: Path, labels: Labels | None, skip: Path | None) -> Iterator[Path]:
    closed: list[OSError] = []
    organ_folders = []
    for folder, folders, files in walk(root, skip, closed.append):
        folders[:] = [name for name in folders if not _NO_SCANS.match(name)]
        if checkpoints := [each for pattern in _CHECKPOINTS for each in folder.glob(pattern)]:
            last = max(checkpoints, key=lambda each: list(map(int, re.findall(r"\d+", str(each.relative_to(folder))))))
            log.info(f"{folder} is taken for a training of splats, and its scan is {last.relative_to(folder)}")
            yield last
            folders[:], files = ([name for name in names if name not in _OF_A_TRAINING] for names in (folders, files))
        elif is_pointcept_folder(folder) or is_organ_folder(folder, labels):
            organ_folders += [] if is_pointcept_folder(folder) else [folder.absolute().name]
            yield folder
            folders[:] = [name for name in folders if name != "Annotations"]
            continue
        yield from _files(folder, files, folders)
    if closed and Path(closed[0].filename) == root:
        raise closed[0]
    yield from (Path(error.filename) for error in closed)
    if organ_folders:
        count = counted(len(organ_folders), "folder")
        log.info(f"{count} taken for plants with one file for each organ: {listed(organ_folders)}")


def _files(folder: Path, files: list[str], folders: list[str]) -> Iterator[Path]:
    """An archive or another format is passed over if what was unpacked or exported from it lies beside it."""
    scans = list(filter(could_be_scan, (folder / name for name in files)))
    archives = [path for path in scans if path.suffix.lower() == ".zip"]
    scans = [path for path in scans if path not in archives]
    present = {*folders, *(path.stem for path in scans)}
    yield from scans
    if archives:
        from plantcept.io.archive import holds_scans

        yield from (path for path in archives if path.stem not in present and holds_scans(path))
    for name in files:
        ending = _OTHER_FORMATS.search(name)
        stem = name[: ending.start()] if ending else Path(name).stem
        if ending and stem not in present:
            yield folder / name
        elif _is_of_cloudcompare(path := folder / name):
            # One that is newer than its namesake may hold corrections.
            namesakes = [each for each in scans if each.stem == stem and each.exists()]
            if all(each.stat().st_mtime < path.stat().st_mtime for each in namesakes):
                yield path


def _is_of_cloudcompare(path: Path) -> bool:
    """Many other files end in .bin too."""
    if path.suffix.lower() != ".bin" or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        return file.read(3) == b"CCB"
