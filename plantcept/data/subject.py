"""Picks out what of a scan is analysed: its surface, without NaN rows, twins or far strays."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from plantcept import splats
from plantcept.cloud import Cloud
from plantcept.errors import PlantceptError, UnreadableError
from plantcept.io.crs import is_in_degrees
from plantcept.ops.twins import without_twins

_HUGE = 1e30  # some scanners write the largest float for "no return"
_STRAY_GAP = 3.0  # strays begin where the next point is this many times as far out as the last
_STRAY_SHARE = 0.02  # any more, and they are part of the scene


def subject_of(cloud: Cloud) -> tuple[np.ndarray, Cloud]:
    """The rows that belong to the scan's subject, and the distinct points that stand for them, without fields."""
    rows, subject = subject_points(as_surface(cloud))
    if splats.is_splats(cloud):
        solid = splats.solid_rows(cloud)
        rows = solid[_subject_rows(Cloud(cloud.coord[solid]))[0]]
    return rows, subject


def as_surface(cloud: Cloud) -> Cloud:
    """Points on the surface that Gaussian splats show. Any other cloud whose coordinates are lengths stays as it is."""
    if is_in_degrees(cloud):
        raise PlantceptError(f"{cloud.name}: x and y are degrees, not lengths; project it first, for example to UTM")
    return splats.surface(cloud) if splats.is_splats(cloud) else cloud


def subject_points(cloud: Cloud) -> tuple[np.ndarray, Cloud]:
    """`subject_of`, for a cloud whose rows are taken as the points that they are."""
    rows, distinct = _subject_rows(cloud)
    subject = replace(cloud, fields={})
    return rows, subject if len(distinct) == len(cloud) else subject[distinct]


def _subject_rows(cloud: Cloud) -> tuple[np.ndarray, np.ndarray]:
    """The finite rows that are no strays, far beyond everything else, and those of them that are no twins."""
    rows = np.flatnonzero(((cloud.coord > -_HUGE) & (cloud.coord < _HUGE)).all(axis=1))
    if len(rows) == 0:
        raise UnreadableError(f"{cloud.name} has no points with finite coordinates")
    distinct = without_twins(cloud.coord, rows)
    if len(distinct) < 10:
        return rows, distinct
    squared = np.zeros(len(cloud))
    for values in cloud.coord.T:
        with np.errstate(over="ignore", invalid="ignore"):
            squared += np.square(values - np.median(values[distinct], overwrite_input=True))
    inner = len(distinct) - 1 - max(1, int(_STRAY_SHARE * len(distinct)))
    outermost = np.sort(np.partition(squared[distinct], inner)[inner:])
    gaps = np.flatnonzero(outermost[1:] > _STRAY_GAP**2 * outermost[:-1])
    if len(gaps) == 0:
        return rows, distinct
    is_near = squared <= outermost[gaps[0]]
    return rows[is_near[rows]], distinct[is_near[distinct]]
