"""Finds the files of a batch that hold one scan: as scanned, as a command wrote it, and as the user corrected it."""

from __future__ import annotations

import filecmp
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from pathlib import Path

import numpy as np

from plantcept.console import listed
from plantcept.conventions import CONFIDENCE, GROUND_NAMES
from plantcept.errors import PlantceptError
from plantcept.experiment.names import without_processing
from plantcept.io import Chunks, written_as

_PROBES = 64
_FOUND = 0.9  # of a copy's probes lie on the scan's points
_CLASS_FIELD = re.compile(r"class_\d+_([\w%-]+)", re.ASCII)
_HEAD_BYTES = 1 << 16


class Stage(IntEnum):
    """How far a file is from the scanner. The later wins."""

    SCANNED = 0
    CLEANED = 1
    PREDICTED = 2
    CORRECTED = 3


@dataclass(frozen=True)
class Copies:
    """The files of one scan, from the earliest stage to the latest."""

    files: Sequence[tuple[Stage, Path]]

    @property
    def original(self) -> Path:
        return self.files[0][1]

    def chosen(self, keep_outputs: bool) -> tuple[Stage, Path]:
        """The corrected file if there is one. Else the original, unless what a command made of it is to be kept."""
        if len(corrected := [path for stage, path in self.files if stage == Stage.CORRECTED]) > 1:
            raise PlantceptError(f"{listed(list(map(str, corrected)))} are corrections of one scan; keep only one")
        return self.files[-1 if corrected or keep_outputs else 0]


def find_copies(paths: Sequence[Path]) -> list[Copies]:
    """The sets of two or more files that hold one scan. A copy's name starts with its scan's, and it has its points."""
    stage, same = cache(stage_of), {path: {path} for path in paths}
    for namesakes in _namesakes(paths):
        for one, other in _on_the_same_points(namesakes, [path for path in namesakes if stage(path)]):
            united = same[one] | same[other]
            same |= dict.fromkeys(united, united)
    sets = dict.fromkeys(frozenset(each) for each in same.values() if len(each) > 1)
    return [Copies(_distinct(sorted((stage(path), path) for path in each))) for each in sets]


def stage_of(path: Path) -> Stage:
    if not (classes := set(_CLASS_FIELD.findall(_field_names(path)))):
        return Stage.SCANNED
    if classes <= {"plant", *GROUND_NAMES} or (kind := written_as(path)) in ("clean", "split"):
        return Stage.CLEANED
    return Stage.PREDICTED if kind == "segment" else Stage.CORRECTED


def is_corrected_prediction(path: Path) -> bool:
    """Only a model's labels come with a confidence."""
    return CONFIDENCE in _field_names(path) and stage_of(path) == Stage.CORRECTED


def _field_names(path: Path) -> str:
    """Text that has them, without parsing the file. Other programs keep the field that plantcept gives each class."""
    try:
        if path.is_dir():
            return " ".join(each.stem for each in path.glob("*.npy"))
        with path.open("rb") as file:
            return file.read(_HEAD_BYTES).decode("latin-1")
    except OSError:
        return ""


def _distinct(files: list[tuple[Stage, Path]]) -> list[tuple[Stage, Path]]:
    """A correction that was copied to a second folder is still one correction."""
    stage, last = files[-1]
    return [
        (Stage.PREDICTED if own == stage == Stage.CORRECTED and path != last and filecmp.cmp(path, last) else own, path)
        for own, path in files
    ]


def _namesakes(paths: Sequence[Path]) -> Iterator[list[Path]]:
    names = {path: without_processing(path.name if path.is_dir() else path.stem).casefold() for path in paths}
    known, groups = set(names.values()), defaultdict(list)
    for path, name in names.items():
        starts = (name[: gap.start()] for gap in re.finditer(r"[ _.(-]", name))
        groups[next(filter(known.__contains__, starts), name)].append(path)
    return (group for group in groups.values() if len(group) > 1)


def _on_the_same_points(paths: Sequence[Path], labelled: Sequence[Path]) -> Iterator[tuple[Path, Path]]:
    """A copy may have lost points, changed their order, and been rounded."""
    probes: dict[Path, np.ndarray] = {}
    counts: dict[Path, int] = {}
    for path in labelled:
        coord = np.concatenate([each[:: len(each) // _PROBES + 1] for each in _coords(path)] or [np.empty((0, 3))])
        if len(coord) > 1:
            probes[path] = coord
    for path in paths if probes else ():
        found = {copy: np.zeros(len(coord), bool) for copy, coord in probes.items() if copy != path}
        for coord in _coords(path):
            counts[path] = counts.get(path, 0) + len(coord)
            coord = coord[np.argsort(coord[:, 0])]
            for copy in found:
                found[copy] |= _are_among(probes[copy], coord)
        yield from ((copy, path) for copy, is_found in found.items() if is_found.mean() >= _FOUND)
    # `clean` may turn and scale a scan, and keeps its rows.
    for copy in (each for each in probes if written_as(each) == "clean"):
        if len(sources := [p for p in paths if p not in probes and counts.get(p) == counts[copy]]) == 1:
            yield copy, sources[0]


def _are_among(probes: np.ndarray, coord: np.ndarray) -> np.ndarray:
    """`coord` is in the order of x."""
    reach = 2e-5 * np.ptp(probes, axis=0).max()  # far less than the spacing, and more than 32-bit floats lose
    x = np.ascontiguousarray(coord[:, 0])
    starts, ends = np.searchsorted(x, probes[:, 0] - reach), np.searchsorted(x, probes[:, 0] + reach, "right")
    return np.array(
        [(abs(coord[a:b] - p) <= reach).all(axis=1).any() for p, a, b in zip(probes, starts, ends, strict=True)]
    )


def _coords(path: Path) -> Iterator[np.ndarray]:
    try:
        for cloud in Chunks(path):
            yield cloud.coord[np.isfinite(cloud.coord).all(axis=1)]
    except PlantceptError:
        return  # it is reported when its scan is read
