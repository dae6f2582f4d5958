"""Turns Gaussian splats into points on the surfaces that they draw.

Their centres are no surface: some are nearly invisible, and a flat leaf may have only a few large ones.
"""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np

from plantcept.cloud import Cloud
from plantcept.errors import PlantceptError

_SPLAT_FIELD = re.compile(r"opacity|(scale|rot|f_dc|f_rest)_\d+")
_ROTATION = ("rot_0", "rot_1", "rot_2", "rot_3")
_FAINTEST = 0.2
_GIANT = 10  # times the size of an ordinary splat
_LARGEST_SHARE = 0.05  # of the scene's diagonal
_REACH = 1.5  # standard deviations: far enough to close the gaps between neighbours, without widening a leaf much
_POINTS_PER_SPLAT = 4  # of median area
_FEWEST_POINTS, _MOST_POINTS = 20_000, 2_000_000
_PLASTIC_NUMBER = 1.324717957244746  # any run of multiples of its inverse powers covers a square evenly


def is_splats(cloud: Cloud) -> bool:
    """Whether each row is a splat. Flat splats, with two scales, count too."""
    return all(name in cloud.fields for name in ("opacity", "scale_0", "scale_1", *_ROTATION))


def is_splat_field(name: str) -> bool:
    return _SPLAT_FIELD.fullmatch(name) is not None


def solid_rows(cloud: Cloud) -> np.ndarray:
    """The indices of the splats that draw a surface: all but the faint, the broken and the giant floaters."""
    size, rotation = _deviations(cloud).max(axis=1), _stack(cloud, _ROTATION)
    is_whole = np.isfinite(cloud.coord).all(axis=1) & np.isfinite(rotation).all(axis=1) & rotation.any(axis=1)
    is_visible = cloud.fields["opacity"] >= np.log(_FAINTEST / (1 - _FAINTEST))
    rows = np.flatnonzero(is_whole & is_visible & np.isfinite(size) & (size > 0))
    if len(rows) == 0:
        return rows
    diagonal = np.linalg.norm(np.ptp(np.percentile(cloud.coord[rows], (5, 95), axis=0), axis=0))
    median, large = np.percentile(size[rows], (50, 90))
    # Plain leaves are drawn with splats far above the median, so one must be large for the scene as well.
    limit = min(max(_GIANT * median, _LARGEST_SHARE * diagonal), _GIANT * large)
    return rows[size[rows] <= limit]


def surface(cloud: Cloud, points: int | None = None, solid: np.ndarray | None = None) -> Cloud:
    """Points on the solid splats, each with the colour, labels and other fields of its splat, but no longer splats."""
    rows, coord = sample_splats(cloud, points, solid)
    fields = {name: values for name, values in cloud.fields.items() if not is_splat_field(name)}
    return replace(replace(cloud, fields=fields)[rows], coord=coord)


def sample_splats(
    cloud: Cloud, points: int | None = None, solid: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """For each point of `surface`, the row of its splat and its position. `solid` are the `solid_rows`, if known.

    A splat counts as an ellipse across its two longest axes, and gets points in proportion to that area.
    """
    solid = solid_rows(cloud) if solid is None else solid
    if len(solid) == 0:
        raise PlantceptError(f"{cloud.name}: all of its {len(cloud)} splats are too faint to draw a surface")
    deviations = _deviations(cloud)[solid]
    axes = np.argsort(-deviations, axis=1, kind="stable")[:, :2]
    radii = _REACH * np.take_along_axis(deviations, axes, axis=1)
    area = np.maximum((radii / radii.max()).prod(axis=1), 1e-30)
    if points is None:
        wanted = np.clip(_POINTS_PER_SPLAT * area.sum() / np.median(area), _FEWEST_POINTS, _MOST_POINTS)
        points = int(float(f"{wanted:.2g}"))  # rounded, so that a change of unit does not change it

    serial = np.arange(points) + 1 / _PLASTIC_NUMBER  # a half would fall between equal splats, for rounding to decide
    owner = np.searchsorted(np.cumsum(area), serial * area.sum() / points)
    distance, angle = np.sqrt(serial / _PLASTIC_NUMBER % 1), 2 * np.pi * (serial / _PLASTIC_NUMBER**2 % 1)
    local = np.zeros((points, 3))
    on_ellipse = radii[owner] * distance[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
    np.put_along_axis(local, axes[owner], on_ellipse, axis=1)
    rows = solid[owner]
    return rows, cloud.coord[rows] + _rotate(local, _stack(cloud, _ROTATION)[rows])


def _stack(cloud: Cloud, names: tuple[str, ...]) -> np.ndarray:
    return np.stack([cloud.fields[name] for name in names if name in cloud.fields], axis=1, dtype=np.float64)


@np.errstate(over="ignore")
def _deviations(cloud: Cloud) -> np.ndarray:
    return np.exp(_stack(cloud, ("scale_0", "scale_1", "scale_2")))


def _rotate(vectors: np.ndarray, quaternions: np.ndarray) -> np.ndarray:
    from scipy.spatial.transform import Rotation  # here, so that reading and writing need not load it

    return Rotation.from_quat(np.roll(quaternions, -1, axis=1)).apply(vectors)
