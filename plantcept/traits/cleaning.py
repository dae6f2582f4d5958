"""Frees an organ's points of duplicates, strays and bits of other organs, and caps their number."""

from __future__ import annotations

import numpy as np

from plantcept.ops.clustering.components import connected_pieces
from plantcept.ops.geometry.columns import norms
from plantcept.ops.kdtree import KDTree

NEIGHBOURS = 6

_LINK = 3.0  # the longest step within a piece, in typical distances to the last of the neighbours
_STEP = 1.5  # and in that distance of the point that is stepped to, so that a stray cannot reach a dense leaf
_NEAR = 0.1  # the gap that any piece may leave, as a share of the organ's size
_LARGE = 0.15  # the share of an organ's points that lets a piece leave a gap of half its size


def distinct(points: np.ndarray) -> np.ndarray:
    """The rows of the distinct points, in an order that no shift, turn, scaling or shuffling changes."""
    remoteness = norms(points - np.ones(len(points)) @ points / len(points))
    rows = remoteness.argsort()
    ordered = remoteness[rows]
    tied = np.flatnonzero(ordered[1:] == ordered[:-1])
    if len(tied):
        tied = np.union1d(tied, tied + 1)
        own = points[rows[tied]]
        order = np.lexsort((*own.T, ordered[tied]))
        rows[tied], own = rows[tied][order], own[order]
        rows = np.delete(rows, tied[1:][(own[1:] == own[:-1]).all(axis=1)])
    return rows


def drawn(rows: np.ndarray, most: int) -> np.ndarray:
    """Up to `most` of the rows, shuffled in the same way each time."""
    return rows[np.random.default_rng(0).choice(len(rows), min(most, len(rows)), replace=False)]


def pieces(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which connected piece each point is in, and its distances to itself and its `NEIGHBOURS`."""
    distance, rows = KDTree(points).neighbours(NEIGHBOURS + 1)
    reach = distance[:, -1]
    longest = np.minimum(_LINK * np.median(reach), _STEP * reach)
    return connected_pieces(rows, distance <= longest[rows]), distance


def attached(points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each point's `spacing`, whether it is of the largest piece or of one that only a shadow parts from it, and
    whether it is of any other piece that is more than a speck."""
    piece, distance = pieces(points)
    counts = np.bincount(piece)
    kept = np.arange(len(counts)) == counts.argmax()
    waiting = ~kept & (counts >= max(3, 0.001 * len(points)))
    while waiting.any():
        body, rows = points[kept[piece]], np.flatnonzero(waiting[piece])
        gaps = np.full(len(counts), np.inf)
        np.minimum.at(gaps, piece[rows], KDTree(body).nearest(points[rows], 1)[0][:, 0])
        size = 2 * norms(body - body.mean(axis=0)).max()
        allowed = size * np.where(counts > _LARGE * len(points), 0.5, _NEAR)
        joining = gaps < np.minimum(allowed, 0.6 * counts * np.median(distance[:, -1]))
        if not joining.any():
            break
        kept, waiting = kept | joining, waiting & ~joining
    return distance[:, [min(1, len(points) - 1), -1]], kept[piece], waiting[piece]


def touching(body: np.ndarray, spacing: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Which points are of a piece that is within a step of `body`."""
    piece, (gap, near) = pieces(points)[0], KDTree(body).nearest(points, 1)
    return np.isin(piece, piece[gap[:, 0] <= _STEP * spacing[near[:, 0], 1]])
