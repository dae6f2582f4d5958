"""Where each piece of leaf lies: its base, its tip, and its gaps to the others."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from plantcept.graph.repair.patches import DEPTH, Patches, length
from plantcept.graph.repair.pieces import Pieces
from plantcept.graph.repair.sample import TOUCHING, Sample

_PARTNERS = 4  # the nearest pieces that each is compared with, besides the one that the network likes best
_END_SHARE = 0.06  # of a piece's length, which is its base or its tip


class Layout:
    """Arrays of points have those of one piece after another: `rows`, with each piece's from its `first`.

    start, length  Of each piece, along the way from the plant's foot.
    gap            To each other piece, and last to the stem.
    farthest       How far any of its points is from the stem, and from anything else at all.
    affinity       The mean of its short, middling and long links to each piece, and last to the stem.
    liking         The mean of all its links to each other piece.
    """

    def __init__(self, sample: Sample, pieces: Pieces) -> None:
        self.pieces, count = pieces, pieces.count
        self.size = np.bincount(pieces.of + 1, minlength=count + 1)[1 : count + 1]
        self.first = self.size.cumsum() - self.size
        order = np.argsort(np.where(pieces.of < 0, count, pieces.of).astype(np.int16), kind="stable")
        self.rows = order[: self.size.sum()]
        own, places = pieces.of[self.rows], np.arange(len(self.rows))

        distance = pieces.distance[:, self.rows]
        distance[own, places] = np.inf
        self.gap = np.minimum.reduceat(distance, self.first, axis=1).T
        clear = np.column_stack([distance[-1], distance.min(axis=0)])
        self.farthest = np.maximum.reduceat(clear, self.first)
        self.columns = np.column_stack([sample.columns[self.rows], np.log1p(clear), clear[:, 1] > TOUCHING])

        self.start = np.minimum.reduceat(self.columns[:, DEPTH], self.first)
        self.along = self.columns[:, DEPTH] - self.start[own]
        self.length = np.maximum.reduceat(self.along, self.first) + 1
        scale = 1 + _END_SHARE * self.length[own]
        self.in_base, self.in_tip = np.exp(-self.along / scale), np.exp((self.along - self.length[own]) / scale)
        self.whole, self.base, self.tip = (
            Patches.of(self.columns, places, self.size, weight)
            for weight in (np.ones(len(places)), self.in_base, self.in_tip)
        )

        links, affinity = pieces.links[:count], pieces.affinity[:count]
        self.affinity = (affinity + 0.05) / (links + 0.5)  # which is low if there are no links
        self.liking = affinity.sum(axis=2)[:, :count] / (links.sum(axis=2)[:, :count] + 2) * (1 - np.eye(count))

    @cached_property
    def reach(self) -> float:
        """The plant's size."""
        return float(length(self.tip.centre).max()) + 1

    @cached_property
    def pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """The pieces that are compared. The second half has each pair in its other order."""
        count = self.pieces.count
        is_pair = np.zeros((count, count), bool)
        partners = np.column_stack([np.argsort(self.gap[:, :count], axis=1)[:, :_PARTNERS], self.liking.argmax(axis=1)])
        is_pair[np.arange(count)[:, None], partners] = True
        one, other = np.nonzero(np.triu(is_pair | is_pair.T, 1))
        return np.r_[one, other], np.r_[other, one]
