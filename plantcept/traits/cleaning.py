"""Frees an organ's points of duplicates, strays and bits of other organs, and caps their number."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from plantcept.ops.clustering.components import connected_pieces
from plantcept.ops.geometry.columns import norms
from plantcept.ops.kdtree import KDTree

NEIGHBOURS = 6

_LINK = 3.0  # the longest step within a piece, in typical distances to the last of the neighbours
_STEP = 1.5  # and in that distance of the point that is stepped to, so that a stray cannot reach a dense leaf
_NEAR = 0.1  # the gap that any piece may leave, as a share of the organ's size
_LARGE = 0.15  # the share of an organ's points that lets a piece leave a gap of half its size
_FEWEST_BEYOND = 8  # points of a piece that may continue a blade
_BEYOND = 6.0  # the gap that it may leave, in sizes of the blade, times the root of its share of the points
_IN_LINE = 0.25  # half the cosine of the sharpest turn that a blade takes into a gap
_EMBEDDED = 1.5  # of a round piece's N points, about 3 √N are on its edge, so this is half of its edge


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


def attached(
    points: np.ndarray, others: Callable[[], np.ndarray] | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each point's `spacing`, whether it is of the largest piece or of one that only a shadow parts from it, and
    whether it is of any other piece that is more than a speck.

    For a blade, `others` gives the points of all other organs. It then keeps what continues it beyond a wide gap.
    """
    piece, distance = pieces(points)
    counts = np.bincount(piece)
    kept = np.arange(len(counts)) == counts.argmax()
    waiting = ~kept & (counts >= max(3, 0.001 * len(points)))
    while waiting.any():
        body, rows = points[kept[piece]], np.flatnonzero(waiting[piece])
        gaps, reach = np.full(len(counts), np.inf), np.median(distance[:, -1])
        apart, nearest = (each[:, 0] for each in KDTree(body).nearest(points[rows], 1))
        np.minimum.at(gaps, piece[rows], apart)
        size = 2 * norms(body - body.mean(axis=0)).max()
        allowed = size * np.where(counts > _LARGE * len(points), 0.5, _NEAR)
        joining = gaps < np.minimum(allowed, 0.6 * counts * reach)
        if others and not joining.any():
            allowed = size * np.minimum(_BEYOND * np.sqrt(counts / len(points)), 1.5)
            for each in np.flatnonzero((gaps < allowed) & (counts >= _FEWEST_BEYOND)):
                own = piece[rows] == each
                near = own & (apart < 1.2 * gaps[each] + reach)
                start, stop = body[nearest[near]].mean(axis=0), points[rows[near]].mean(axis=0)
                joining[each] = _heads_for(body, start, stop, size) and _is_free(points[rows[own]], others(), reach)
        if not joining.any():
            break
        kept, waiting = kept | joining, waiting & ~joining
    return distance[:, [min(1, len(points) - 1), -1]], kept[piece], waiting[piece]


def touching(body: np.ndarray, spacing: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Which points are of a piece that is within a step of `body`."""
    piece, (gap, near) = pieces(points)[0], KDTree(body).nearest(points, 1)
    return np.isin(piece, piece[gap[:, 0] <= _STEP * spacing[near[:, 0], 1]])


def _heads_for(body: np.ndarray, end: np.ndarray, target: np.ndarray, size: float) -> bool:
    """Whether `body` ends at `end`, and would come near to `target` if it went on."""
    remoteness = norms(body - end)
    radius = remoteness.min() + size / 3
    heading = (end - body[remoteness <= radius].mean(axis=0)) / radius
    return bool(heading @ (target - end) > _IN_LINE * np.linalg.norm(target - end))


def _is_free(piece: np.ndarray, others: np.ndarray, reach: float) -> bool:
    """Whether a piece has air around it, unlike a patch of another organ that got the wrong label."""
    others = others[((others > piece.min(axis=0) - reach) & (others < piece.max(axis=0) + reach)).all(axis=1)]
    return len(others) == 0 or bool((KDTree(others).nearest(piece, 1)[0] < reach).sum() < _EMBEDDED * len(piece) ** 0.5)
