"""Picks out what of a scan is analysed: its surface, without NaN rows, duplicates or far strays."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache

import numpy as np

from plantcept import splats
from plantcept.cloud import Cloud
from plantcept.console import log
from plantcept.data.mesh_surface import is_mesh, lost_faces, mesh_surface
from plantcept.errors import PlantceptError, UnreadableError
from plantcept.io.crs import is_in_degrees
from plantcept.ops.geometry.columns import median_point, rows_within, squared_distances
from plantcept.ops.search.duplicates import without_duplicates

_HUGE = 1e30  # some scanners write the largest float for "no return"
_STRAY_GAP = 3.0  # strays begin where the next point is this many times as far out as the last
_STRAY_SHARE = 0.02  # any more, and they are part of the scene


def valid_points(cloud: Cloud) -> tuple[np.ndarray, Cloud]:
    """The scan's valid rows, and a cloud of their distinct points, without fields."""
    _refuse_degrees(cloud)
    if splats.is_splats(cloud):
        solid = splats.solid_rows(cloud)
        surface = splats.surface(replace(cloud, mesh=None), solid=solid)
    elif is_mesh(cloud):
        solid, surface = mesh_surface(replace(cloud, fields={}))
    else:
        return valid_rows_as_points(cloud)
    valid = valid_rows_as_points(surface)[1]
    return solid[_valid_rows(Cloud(cloud.coord[solid]))[0]], valid


def as_surface(cloud: Cloud) -> Cloud:
    """Points on the surface that splats or a mesh show. Other clouds whose coordinates are lengths stay as they are."""
    _refuse_degrees(cloud)
    if splats.is_splats(cloud):
        return splats.surface(replace(cloud, mesh=None))
    if lost := lost_faces(cloud):
        _warn_once(f"{cloud.name}: {lost}, so its areas may be too small")
    return mesh_surface(cloud)[1] if is_mesh(cloud) else cloud


def has_surface(cloud: Cloud) -> bool:
    """Whether its rows only describe a surface, on which other points are drawn."""
    return splats.is_splats(cloud) or is_mesh(cloud)


@lru_cache(maxsize=1)
def _warn_once(message: str) -> None:
    log.warning(message)


def valid_rows_as_points(cloud: Cloud) -> tuple[np.ndarray, Cloud]:
    """`valid_points`, for a cloud whose rows are taken as the points that they are."""
    rows, distinct = _valid_rows(cloud)
    valid = replace(cloud, fields={}, mesh=None)
    return rows, valid if len(distinct) == len(cloud) else valid[distinct]


def _refuse_degrees(cloud: Cloud) -> None:
    if is_in_degrees(cloud):
        raise PlantceptError(f"{cloud.name}: x and y are degrees, not lengths; project it first, for example to UTM")


def _valid_rows(cloud: Cloud) -> tuple[np.ndarray, np.ndarray]:
    """The finite rows that are no strays, far beyond everything else, and those of them that are no duplicates."""
    rows = rows_within(cloud.coord, -_HUGE, _HUGE)
    if len(rows) == 0:
        raise UnreadableError(f"{cloud.name} has no points with finite coordinates")
    distinct = without_duplicates(cloud.coord, rows)
    if len(distinct) < 10:
        return rows, distinct
    points = cloud.coord if len(distinct) == len(cloud) else cloud.coord.take(distinct, axis=0)
    centre, inner = median_point(points), len(points) - 1 - max(1, int(_STRAY_SHARE * len(points)))
    (squared := squared_distances(points, centre)).partition(inner)
    outermost = np.sort(squared[inner:])
    gaps = np.flatnonzero(outermost[1:] > _STRAY_GAP**2 * outermost[:-1])
    if len(gaps) == 0:
        return rows, distinct
    is_near = squared_distances(cloud.coord, centre) <= outermost[gaps[0]]
    return rows[is_near[rows]], distinct[is_near[distinct]]
