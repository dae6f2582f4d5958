"""Pieces of leaf, with the sums that describe them. Joining pieces only adds up their sums."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy.sparse import csr_array

from plantcept.graph.repair.sample import TOUCHING, Sample

_LINK_LENGTHS = TOUCHING, 7.0  # between short, middling and long links
_AFFINITIES = 0.15, 0.75
_MOST_TARGETS = 4096  # distances are taken to so many points, which cover the plant evenly


@dataclass(frozen=True)
class Pieces:
    """Tables have a row for each piece, and a last one for the stem.

    of        Each point's piece. It is `count` for the stem, and -1 for anything else.
    distance  From each piece to each point.
    links     Between two pieces, the number of short, middling and long links.
    affinity  The sums of those links' affinities.
    votes     The number of links with a low, a middling and a high affinity.
    flow      The points whose way to the foot passes from one piece into another.
    """

    of: np.ndarray
    distance: np.ndarray
    links: np.ndarray
    affinity: np.ndarray
    votes: np.ndarray
    flow: np.ndarray

    @property
    def count(self) -> int:
        return len(self.distance) - 1

    @classmethod
    def of_sample(cls, sample: Sample, piece: np.ndarray) -> Pieces:
        """`piece` numbers the pieces of leaf from 0, and is -1 elsewhere."""
        rows = int(piece.max()) + 2
        of = np.where(sample.is_stem & (piece < 0), rows - 1, piece)
        is_target = np.arange(len(of)) < _MOST_TARGETS
        is_target[np.unique(of, return_index=True)[1]] = True
        distance = _distances(np.ascontiguousarray(sample.coord.T, np.float32), np.where(is_target, of, -1), rows)

        cell, length, liked = (of[:, None] + 1) * (rows + 1) + 1, sample.link_length, sample.affinity
        by_length = cell + of[sample.link], (length > _LINK_LENGTHS[0]).astype(int) + (length > _LINK_LENGTHS[1])
        by_affinity = by_length[0], (liked > _AFFINITIES[0]).astype(int) + (liked > _AFFINITIES[1])
        tables = _table(rows, *by_length), _table(rows, *by_length, liked), _table(rows, *by_affinity)
        flow = _table(rows, cell[:, 0] + of[sample.paths.before], 0, sample.paths.carried)[..., 0]
        links, affinity, votes = (each + each.swapaxes(0, 1) for each in tables)
        return cls(of, distance, links, affinity, votes, flow)

    def joined(self, target: np.ndarray) -> Pieces:
        """Each piece goes to its `target`: itself, another that stays, or `count` for the stem."""
        kept, new = np.unique(np.append(target, self.count), return_inverse=True)
        distance = self.distance[kept]
        for old in np.flatnonzero(target != np.arange(self.count)):
            np.minimum(distance[new[old]], self.distance[old], out=distance[new[old]])
        adding = csr_array((np.ones(len(new)), (new, np.arange(len(new)))))

        def summed(table: np.ndarray) -> np.ndarray:
            for _ in range(2):
                table = (adding @ table.reshape(len(table), -1)).reshape(-1, *table.shape[1:]).swapaxes(0, 1)
            return table

        tables = self.links, self.affinity, self.votes, self.flow
        return Pieces(np.append(new, -1)[self.of], distance, *map(summed, tables))


def _table(rows: int, cell: np.ndarray, kind: np.ndarray | int, weight: np.ndarray | None = None) -> np.ndarray:
    """Sums for each two pieces and each of three kinds. `cell` counts what is in no piece as a first one."""
    sums = np.bincount((3 * cell + kind).ravel(), None if weight is None else weight.ravel(), 3 * (rows + 1) ** 2)
    return sums.reshape(rows + 1, rows + 1, 3)[1:, 1:].astype(float)


@njit(cache=True, nogil=True, fastmath=True)
def _distances(columns: np.ndarray, piece: np.ndarray, count: int) -> np.ndarray:
    x, y, z = columns[0], columns[1], columns[2]
    squares = np.full((count, len(x)), 1e6, np.float32)  # the stem may have no points
    for target in range(len(x)):
        if piece[target] >= 0:
            least, own_x, own_y, own_z = squares[piece[target]], x[target], y[target], z[target]
            for row in range(len(x)):
                least[row] = min(least[row], (x[row] - own_x) ** 2 + (y[row] - own_y) ** 2 + (z[row] - own_z) ** 2)
    return np.sqrt(squares)
