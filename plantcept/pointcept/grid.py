"""Prepares a scan as Pointcept does: at its true size, with one point in each voxel of a fixed grid."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy.spatial.transform import Rotation

from plantcept.cloud import Cloud
from plantcept.conventions import MILLIMETRES_PER_UNIT
from plantcept.data.features import CHANNELS
from plantcept.data.point_features import point_features
from plantcept.data.prepare import mapped, neighbourhoods
from plantcept.errors import PlantceptError
from plantcept.ops.conv.voxels import MAX_EXTENT
from plantcept.point import Point

# The input of ours whose first three channels carry each of Pointcept's.
CARRIERS = {"coord": "position", "color": "color", "normal": "facing"}

_NARROWEST = 8  # voxels across: four halvings leave nothing of fewer
_SPARSEST = 10  # voxels between neighbouring points, far beyond what a convolution reaches
_MOST_VOXELS = 2_000_000


@dataclass(frozen=True)
class MetricGrid:
    """What an imported network must be shown.

    size           The edge of a voxel, in `unit`, or in the scans' own if that is None, or in the sphere's radius.
    features       Keys of CARRIERS.
    before, after  Keys of _MOVES, for the coordinates before and after they are put on the grid.
    upright        Whether it was trained on plants with +z up.
    """

    size: float
    unit: str | None
    features: Sequence[str]
    before: Sequence[str]
    after: Sequence[str]
    upright: bool

    def __str__(self) -> str:
        unit = "of a plant's reach" if "sphere" in self.before else self.unit or "scan units"
        return f"voxels of {self.size:g} {unit}"

    def prepare(self, cloud: Cloud, up: np.ndarray, inputs: Sequence[str]) -> tuple[np.ndarray, Point]:
        """The rows of a finite cloud that are nearest to their voxels' centres, and the batch made of them."""
        for name in self.features:
            if getattr(cloud, name) is None:
                raise PlantceptError(f"{cloud.name} has no {name}, without which this imported model cannot label it")
        cloud = mapped(cloud, standing(up) * self._scale(cloud))
        coord = _moved(cloud.coord, self.before)
        rows, cell = self._sampled(coord, cloud.name)
        coord, sample = _moved(coord[rows], self.after), cloud[rows]
        feat = np.hstack([_columns(name, replace(sample, coord=coord)) for name in inputs], dtype=np.float32)
        return rows, Point(
            coord=torch.from_numpy(coord / self.size).float(),
            grid_coord=torch.from_numpy(cell),
            feat=torch.from_numpy(feat),
            offset=torch.tensor([len(rows)]),
            grid_size=1.0,
        )

    def _scale(self, cloud: Cloud) -> float:
        if "sphere" in self.before or not (self.unit or cloud.unit):
            return 1.0
        if cloud.unit is None:
            raise PlantceptError(f"{cloud.name}: this imported model works at true size, so give the scan's --unit")
        if self.unit is None:
            raise PlantceptError(
                f"{cloud.name} is in {cloud.unit}, but the unit that the model was trained in is not known; "
                "import it again with --unit"
            )
        return MILLIMETRES_PER_UNIT[cloud.unit] / MILLIMETRES_PER_UNIT[self.unit]

    def _sampled(self, coord: np.ndarray, name: str) -> tuple[np.ndarray, np.ndarray]:
        scaled = coord / self.size
        misfit = f"{name} does not suit the model's {self}"
        advice = "check --unit, or train from these weights"
        if not _NARROWEST <= (span := np.ptp(scaled, axis=0).max()) < MAX_EXTENT - 1:
            raise PlantceptError(f"{misfit}: it is {span:,.1f} of them across; {advice}")
        cell = np.floor(scaled).astype(np.int64)
        order = np.argsort(np.square(scaled - cell - 0.5).sum(axis=1))
        cell -= cell.min(axis=0)
        rows = order[np.unique((cell @ [MAX_EXTENT**2, MAX_EXTENT, 1])[order], return_index=True)[1]]
        if len(rows) > _MOST_VOXELS:
            raise PlantceptError(f"{misfit}: it fills {len(rows):,}, and the limit is {_MOST_VOXELS:,}; {advice}")
        if (spacing := neighbourhoods(scaled[rows], 4)[1]) > _SPARSEST:
            raise PlantceptError(f"{misfit}: its points are {spacing:,.0f} of them apart; {advice}")
        return rows, cell[rows]


def standing(up: np.ndarray) -> np.ndarray:
    """The smallest rotation that takes `up` to +z, so none for a scan that stands already."""
    return Rotation.align_vectors([0, 0, 1], up)[0].as_matrix().round(12)


def _centred(coord: np.ndarray) -> np.ndarray:
    return coord - (coord.min(axis=0) + coord.max(axis=0)) * [0.5, 0.5, 0]


def _grounded(coord: np.ndarray) -> np.ndarray:
    return _centred(coord) - [0, 0, coord[:, 2].min()]


def _positive(coord: np.ndarray) -> np.ndarray:
    return coord - coord.min(axis=0)


def in_sphere(coord: np.ndarray) -> np.ndarray:
    centred = coord - coord.mean(axis=0)
    return centred / (np.linalg.norm(centred, axis=1).max() or 1)


_MOVES = {"centred": _centred, "grounded": _grounded, "positive": _positive, "sphere": in_sphere}


def _moved(coord: np.ndarray, moves: Sequence[str]) -> np.ndarray:
    for move in moves:
        coord = _MOVES[move](coord)
    return coord


def _columns(name: str, cloud: Cloud) -> np.ndarray:
    if name in ("color", "facing"):
        return point_features(cloud, np.empty(0), [name])
    columns = np.zeros((len(cloud), CHANNELS[name]))  # the imported weights of our own inputs are zero
    if name == "position":
        columns[:, :3] = cloud.coord
    return columns
