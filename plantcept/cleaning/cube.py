"""Recognises a reference cube, and measures its edge."""

from __future__ import annotations

import numpy as np

from plantcept.cleaning.sample import Sample
from plantcept.ops.geometry.columns import norms

_FEWEST_POINTS, _POINTS = 40, 1_000
_PARALLEL = np.cos(np.radians(20))
_SKIN = 0.07  # of the edge


def cube_edges(points: np.ndarray) -> list[float]:
    """The edge of each cube that stands apart among the points."""
    if len(points) < _FEWEST_POINTS:
        return []
    sample = Sample(points, count=20_000)
    piece = sample.pieces()[sample.tree.nearest(points, 1)[1][:, 0]]
    edges = (cube_edge(points[piece == number]) for number in np.flatnonzero(np.bincount(piece) >= _FEWEST_POINTS))
    return [edge for edge in edges if edge]


def cube_edge(points: np.ndarray) -> float | None:
    """None unless the points show three or more faces of a cube, whose foot may be hidden, and little else."""
    if len(points) < _FEWEST_POINTS:
        return None
    sample = Sample(points, count=_POINTS)
    axes = _axes(sample.normals)
    facing = np.abs(sample.normals @ axes.T) > _PARALLEL
    if facing.any(axis=1).mean() < 0.5 or facing.mean(axis=0).min() < 0.05:
        return None
    place = sample.points @ axes.T
    low, high = np.quantile(place, [0.005, 0.995], axis=0)
    extent = np.sort(high - low)
    on_skin = np.minimum(place - low, high - place).min(axis=1) < _SKIN * extent[1] + sample.spacing / 2
    if extent[2] > 1.15 * extent[1] or extent[0] < 0.5 * extent[1] or on_skin.mean() < 0.9:
        return None
    # Opposite faces give the edge free of noise, which widens an extent.
    between = []
    for values, is_face, middle in zip(place.T, facing.T, (low + high) / 2, strict=True):
        near, far = values[is_face & (values < middle)], values[is_face & (values > middle)]
        if min(len(near), len(far)) > 0.03 * len(sample):
            between.append(np.median(far) - np.median(near))
    return float(np.mean(between) if between else extent[1:].mean())


def _axes(normals: np.ndarray) -> np.ndarray:
    """The three perpendicular directions that most normals follow."""
    is_parallel = np.abs(normals[:100] @ normals.T) > _PARALLEL
    first = normals[is_parallel.sum(axis=1).argmax()]
    second = normals[(is_parallel.sum(axis=1) * (np.abs(normals[:100] @ first) < 0.3)).argmax()]
    third = np.cross(first, second)
    axes = np.array([first, second, third / (norms(third) or 1)])
    for _ in range(3):
        cosines = axes @ normals.T
        left, _, right = np.linalg.svd(np.where(np.abs(cosines) > _PARALLEL, np.sign(cosines), 0) @ normals)
        axes = left @ right
    return axes
