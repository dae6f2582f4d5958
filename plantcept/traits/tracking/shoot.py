"""What tracking keeps of a scan: a few numbers for each organ, none of which depends on ids or row order."""

from __future__ import annotations

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree
from scipy.special import expit

from plantcept.data.frames import frame
from plantcept.labels.kinds import STALKS
from plantcept.shapes.curve import unit
from plantcept.traits import Specimen

_FEWEST_POINTS = 4
_SAMPLE = 1000
_LYING = np.cos(np.radians(40))

OrganKey = tuple[str, int]  # kind, and id in the scan


@dataclass(frozen=True)
class Organs:
    """One row for each organ, in a frame whose z is up and whose origin is the plant's foot."""

    kind: np.ndarray
    base: np.ndarray  # where it is attached
    heading: np.ndarray  # the unit vector from there to its middle
    size: np.ndarray  # ln of a length: about the square root of its area
    slenderness: np.ndarray  # ln of its extent over the square root of its area
    roll: np.ndarray  # how far its left edge is raised; it tells one cotyledon from the other

    def __len__(self) -> int:
        return len(self.kind)

    @cached_property
    def typical_size(self) -> float:
        return float(np.sqrt(np.exp(2 * self.size).mean()))

    @cached_property
    def smallness(self) -> np.ndarray:
        """How far each one's size is below that of the largest of its kind."""
        return np.where(self.kind[:, None] == self.kind, self.size, -np.inf).max(1) - self.size

    @property
    def youth(self) -> np.ndarray:
        """About the share of its kind's area that is attached below each one, since a shoot grows at its top."""
        area = np.exp(2 * self.size) * (self.kind[:, None] == self.kind)
        above = expit((self.base[:, None, 2] - self.base[:, 2]) / (0.2 * self.typical_size))
        return (above * area).sum(1) / area.sum(1)

    def __getitem__(self, rows: np.ndarray) -> Organs:
        return Organs(*(getattr(self, each.name)[rows] for each in fields(self)))

    def __add__(self, other: Organs) -> Organs:
        return Organs(*(np.concatenate([getattr(self, f.name), getattr(other, f.name)]) for f in fields(self)))


@dataclass(frozen=True)
class Shoot:
    """The first pose stands on the scan's up. A second stands on the stem, if the scan may be lying on its side."""

    keys: tuple[OrganKey, ...]
    poses: tuple[Organs, ...]


def describe_shoot(plant: Specimen) -> Shoot:
    """The numbered organs of a scan, from the lowest up."""
    organs = [organ for kind in sorted(plant.kinds) for organ in plant.organs(kind)]
    parts = {
        (organ.kind, organ.id): organ.points
        for organ in organs
        if organ.id is not None and len(organ.points) >= _FEWEST_POINTS
    }
    if not parts:
        return Shoot((), ())
    stalks = plant.points(*STALKS)
    stalks = stalks[:: len(stalks) // (2 * _SAMPLE) + 1]
    has_stalk = len(stalks) >= _FEWEST_POINTS
    support, crown = (
        KDTree(stalks if has_stalk else plant.foot[None]),
        KDTree(plant.foot[None]),
    )
    bases = {
        key: _extreme(points[:_SAMPLE], -(crown if key[0] in STALKS else support).query(points[:_SAMPLE])[0])
        for key, points in parts.items()
    }
    keys = tuple(sorted(parts, key=lambda key: bases[key][2]))
    base = np.array([bases[key] for key in keys])
    heading = unit(np.array([parts[key].mean(0) for key in keys]) - base)
    spread = np.array([np.cov(parts[key].T) for key in keys])
    extent = np.log(np.trace(spread, axis1=1, axis2=2)) / 2
    breadth = np.log([_area(parts[key]) for key in keys]) / 2

    def stood(foot: np.ndarray, axes: np.ndarray) -> Organs:
        return Organs(
            kind=np.array([kind for kind, _ in keys]),
            base=(base - foot) @ axes.T,
            heading=heading @ axes.T,
            size=(extent + breadth) / 2 + 0.45,  # an oval's extent is 0.9 below its breadth
            slenderness=extent - breadth,
            roll=_roll(spread, heading, axes[2]),
        )

    poses = [stood(plant.foot, np.eye(3))]
    if has_stalk:
        far_end = _extreme(stalks, KDTree(base).query(stalks)[0])
        axis = unit(base.mean(0) - far_end)
        if axis.any() and axis[2] < _LYING:
            poses.append(stood(far_end, frame(axis)))
    return Shoot(keys, tuple(poses))


def _extreme(points: np.ndarray, score: np.ndarray) -> np.ndarray:
    return points[score >= np.quantile(score, 0.97)].mean(0)


def _area(points: np.ndarray) -> float:
    """From the radius of a disc that holds a fixed share of the points, which bending and density hardly change."""
    neighbours = min(max(len(points) // 50, 6), len(points) - 1)
    radius = KDTree(points).query(points[:300], [neighbours + 1])[0]
    return float(np.pi * np.median(radius) ** 2 * len(points) / neighbours)


def _roll(spread: np.ndarray, heading: np.ndarray, up: np.ndarray) -> np.ndarray:
    """For a flat blade, the sine of twice its roll about its heading; 0 for anything round or thread-like."""
    across = unit(np.cross(up, heading))
    axes = np.stack([across, np.cross(heading, across)], 1)
    section = axes @ spread @ axes.transpose(0, 2, 1)
    return 2 * section[:, 0, 1] / (section[:, 0, 0] + section[:, 1, 1] + 1e-9 * np.trace(spread, axis1=1, axis2=2))
