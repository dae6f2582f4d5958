"""Finds the files of a batch that hold one scan: as scanned, as a command wrote it, and as the user corrected it."""

from __future__ import annotations

import filecmp
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

import numpy as np

from plantcept.console import listed
from plantcept.conventions import CONFIDENCE, GROUND_NAMES
from plantcept.errors import PlantceptError
from plantcept.experiment.names import without_processing
from plantcept.io import written_as
from plantcept.io.chunks import Chunks
from plantcept.io.seal import CORRECTED

_PROBES = 64
_FOUND = 0.9  # of a copy's probes lie on the scan's points
_CLASS_FIELD = re.compile(r"class_\d+_([\w%-]+)", re.ASCII)
_EDITED = re.compile("labell?ed|annotated|segmented|corrected", re.IGNORECASE)
_HEAD_BYTES = 1 << 16


class Stage(IntEnum):
    """How far a file is from the scanner. The later wins."""

    SCANNED = 0
    EDITED = 1  # labelled in another program, by its name
    CLEANED = 2
    PREDICTED = 3
    COPY_OF_CORRECTED = 4
    CORRECTED = 5


@dataclass(frozen=True)
class Copies:
    """The files of one scan, from the earliest stage to the latest."""

    files: Sequence[tuple[Stage, Path]]

    def chosen(self, keep_outputs: bool) -> tuple[Stage, Path]:
        """The corrected file if there is one. Else the user's own, unless what a command made of it is to be kept."""
        stage, last = self.files[-1]
        corrected = [path for own, path in self.files if own == Stage.CORRECTED]
        if not all(path == last or filecmp.cmp(path, last) for path in corrected):
            raise PlantceptError(f"{listed(list(map(str, corrected)))} are corrections of one scan; keep only one")
        if keep_outputs or stage > Stage.PREDICTED:
            return stage, last
        return max((each for each in self.files if each[0] <= Stage.EDITED), default=self.files[0])


def find_copies(paths: Sequence[Path]) -> Iterator[Copies]:
    """The sets of two or more files that hold one scan. A copy's name starts with its scan's, and it has its points."""
    for namesakes in _namesakes(paths):
        files = sorted((stage_of(path), path) for path in namesakes)
        if files[-1][0] == Stage.SCANNED or files[0][0] == files[-1][0] == Stage.EDITED:
            continue
        sets: dict[Path, list[tuple[Stage, Path]]] = {}
        sources = _sources([path for _, path in files], [path for stage, path in files if stage])
        for stage, path in files:
            sets[path] = sets[sources[path]] if path in sources else []
            sets[path].append((stage, path))
        yield from (Copies(own) for path, own in sets.items() if len(own) > 1 and path not in sources)


def stage_of(path: Path) -> Stage:
    if not (classes := set(_CLASS_FIELD.findall(_field_names(path)))):
        return Stage.EDITED if _EDITED.search(f"{path.parent.name}/{path.name}") else Stage.SCANNED
    if classes <= {"plant", *GROUND_NAMES} or (kind := written_as(path) or "") in ("clean", "split"):
        return Stage.CLEANED
    if kind.endswith(CORRECTED):
        return Stage.COPY_OF_CORRECTED
    return Stage.PREDICTED if kind == "segment" else Stage.CORRECTED


def is_corrected_prediction(path: Path) -> bool:
    """Only a model's labels come with a confidence."""
    return CONFIDENCE in _field_names(path) and stage_of(path) > Stage.PREDICTED


def _field_names(path: Path) -> str:
    """Text that has them, without parsing the file. Other programs keep the field that plantcept gives each class."""
    try:
        if path.is_dir():
            return " ".join(each.stem for each in path.glob("*.npy"))
        with path.open("rb") as file:
            return file.read(_HEAD_BYTES).decode("latin-1")
    except OSError:
        return ""


def _plain_name(path: Path) -> str:
    return without_processing(path.name if path.is_dir() else path.stem).casefold()


def _namesakes(paths: Sequence[Path]) -> Iterator[list[Path]]:
    names = {path: _plain_name(path) for path in paths}
    known, groups = set(names.values()), defaultdict(list)
    for path, name in names.items():
        starts = (name[: gap.start()] for gap in re.finditer(r"[ _.(-]", name))
        groups[next(filter(known.__contains__, starts), name)].append(path)
    return (group for group in groups.values() if len(group) > 1)


def _sources(paths: Sequence[Path], copies: Sequence[Path]) -> dict[Path, Path]:
    """For each copy, the earlier file that it was made from, if that is among `paths`.

    A copy may have lost points, changed their order and been rounded, or else have been moved and scaled as a whole.
    Under a longer name it must have most of the points, and be the only such copy: the rest are plants cut from a tray.
    """
    scans = {path: _summary(path) for path in paths}
    probes = {path: own.probes for path in copies if (own := scans[path])}
    sources: dict[Path, Path] = {}
    for at, path in enumerate(paths):
        later = {copy: probes[copy] for copy in paths[at + 1 :] if copy in probes}
        if not (scan := scans[path]) or not later:
            continue
        for copy, share in _shares_found(later, path).items():
            own, is_namesake = scans[copy], _plain_name(copy) == _plain_name(path)
            assert own is not None
            is_moved = own.points == scan.points and np.allclose(own.shape, scan.shape, rtol=1e-4)
            if is_namesake and (share >= _FOUND or is_moved):
                sources[copy] = path
            elif share >= _FOUND and 2 * own.points > scan.points:
                sources.setdefault(copy, path)
    renamed = {copy: path for copy, path in sources.items() if _plain_name(copy) != _plain_name(path)}
    claims = Counter(path for path, _ in {(path, _plain_name(copy)) for copy, path in renamed.items()})
    return {copy: path for copy, path in sources.items() if copy not in renamed or claims[path] == 1}


class _Summary(NamedTuple):
    points: int
    probes: np.ndarray
    shape: np.ndarray  # quantiles of the distance from the centre, which no shift, turn or scale changes


def _summary(path: Path) -> _Summary | None:
    try:
        chunks = Chunks(path)
    except PlantceptError:
        return None  # it is reported when its scan is read
    if len(coord := _finite(chunks.sample.coord)) < 2 or not np.ptp(coord, axis=0).any():
        return None
    radii = np.linalg.norm(coord - coord.mean(axis=0), axis=1)
    shape = np.quantile(radii, np.linspace(0.1, 1, 10)) / radii.mean()
    return _Summary(chunks.count, coord[:: len(coord) // _PROBES + 1], shape)


def _shares_found(probes: dict[Path, np.ndarray], path: Path) -> dict[Path, float]:
    found = {copy: np.zeros(len(own), bool) for copy, own in probes.items()}
    for cloud in Chunks(path):
        coord = _finite(cloud.coord)
        coord = np.asfortranarray(coord[np.argsort(coord[:, 0])])
        for copy, own in probes.items():
            # More than six digits or 32-bit floats lose, and less than any spacing.
            reach = np.clip(1e-5 * abs(own).max(), *np.ptp(own, axis=0).max() * np.array([2e-5, 2e-4]))
            spans = np.searchsorted(coord[:, 0], own[:, :1] + [-reach, reach])
            found[copy] |= [
                (abs(coord[a:b] - p) <= reach).all(axis=1).any() for p, (a, b) in zip(own, spans, strict=True)
            ]
    return {copy: float(own.mean()) for copy, own in found.items()}


def _finite(coord: np.ndarray) -> np.ndarray:
    return coord[np.isfinite(coord).all(axis=1)]
