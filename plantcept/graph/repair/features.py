"""What the fitted rules know of each piece of leaf, and of each pair that might be one blade.

Nothing here changes if the plant is turned about the vertical, or mirrored. A change needs weights/fit_repair.py.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np
from numpy import log, log1p

from plantcept.graph.repair.patches import Patches, direction, dot, length, with_moments
from plantcept.graph.repair.pieces import Pieces
from plantcept.graph.repair.sample import TOUCHING, Sample

_PARTNERS = 4  # the nearest pieces that each is compared with, besides the one that the network likes best
_EDGE, _END = 1.5, 6.0  # spacings from where two pieces are closest


def point_columns(sample: Sample) -> np.ndarray:
    """With the plant's foot as origin."""
    coord = sample.coord - sample.coord[sample.foot]
    return with_moments(coord, sample.paths.depth, sample.belief, sample.belief > 0.95, sample.thickness)


class Features:
    def __init__(self, columns: np.ndarray, pieces: Pieces) -> None:
        self.pieces, count = pieces, pieces.count
        self._rows = rows = np.argsort(np.where(pieces.of < 0, count, pieces.of).astype(np.int16), kind="stable")
        self.size = np.bincount(pieces.of + 1, minlength=count + 1)[1 : count + 1]
        self._rows = rows = rows[: self.size.sum()]
        self._starts = starts = self.size.cumsum() - self.size
        own = pieces.of[rows]
        distance = pieces.distance[:, rows]
        distance[own, np.arange(len(rows))] = np.inf
        self.gap = np.minimum.reduceat(distance, starts, axis=1).T  # to each other piece, and last to the stem
        to_stem, to_any = distance[-1], distance.min(axis=0)
        self._columns = columns = np.column_stack([columns[rows], log1p(to_stem), log1p(to_any), to_any > TOUCHING])
        self._farthest = np.maximum.reduceat(np.column_stack([to_stem, to_any]), starts)

        depth = columns[:, 10]
        self.start = np.minimum.reduceat(depth, starts)
        self.length = np.maximum.reduceat(depth, starts) - self.start + 1
        along, scale = depth - self.start[own], (1 + 0.06 * self.length)[own]
        weights = np.ones(len(rows)), np.exp(-along / scale), np.exp((along - self.length[own]) / scale)
        self.whole, self.base, self.tip = (Patches.of(columns, np.arange(len(rows)), self.size, w) for w in weights)

        links, affinity = pieces.links[:count], pieces.affinity[:count]
        self._affinity = (affinity + 0.05) / (links + 0.5)  # with no links, an affinity is low
        self.liking = affinity.sum(axis=2)[:, :count] / (links.sum(axis=2)[:, :count] + 2) * (1 - np.eye(count))

    @cached_property
    def pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """The pieces that are compared, each pair in both orders."""
        count = self.pieces.count
        is_pair = np.zeros((count, count), bool)
        partners = np.column_stack([np.argsort(self.gap[:, :count], axis=1)[:, :_PARTNERS], self.liking.argmax(axis=1)])
        is_pair[np.arange(count)[:, None], partners] = True
        one, other = np.nonzero(np.triu(is_pair | is_pair.T, 1))
        return np.r_[one, other], np.r_[other, one]

    @cached_property
    def of_plant(self) -> np.ndarray:
        of, weight, spread = self.pieces.of, self.size / self.size.sum(), self.whole.spread
        return np.array(
            [
                log(len(of)),
                np.sqrt(np.mean(of == self.pieces.count)),
                weight @ log(weight),
                weight @ log((spread[:, 2] + 1) / (spread[:, 1] + 1)),
                weight @ log(self.length),
                weight @ (self.base.centre[:, 2] / self._reach),
                weight @ (length(self.base.centre[:, :2]) / self._reach),
                weight @ self.whole.values[3],
                weight @ log1p(self.gap[:, -1]),
            ]
        )

    @cached_property
    def of_pieces(self) -> np.ndarray:
        return np.column_stack([*self._shapes(), *self._places(), *self._attachments()])

    @cached_property
    def of_pairs(self) -> np.ndarray:
        """A row for each of `pairs`: the first piece, and how it meets the second."""
        one, other = self.pairs
        return np.column_stack([self.of_pieces[one], *self._meetings(one, other), *self._relations(one, other)])

    @cached_property
    def _reach(self) -> float:
        return float(length(self.tip.centre).max()) + 1

    def _shapes(self) -> list[np.ndarray]:
        size, weight = log(self.size), self.size / self.size.sum()
        chord = self.tip.centre - self.base.centre
        bend = dot(direction(self.whole.centre - self.base.centre), direction(self.tip.centre - self.whole.centre))
        return [
            size,
            size - weight @ size,
            log(self.length),
            log1p(length(chord)),
            bend,
            log(self.whole.spread + 0.2),
            log(self.base.spread[:, 1:] + 0.2),
            log(self.tip.spread[:, 1:] + 0.2),
            self.whole.values[1:].T,
        ]

    def _places(self) -> list[np.ndarray]:
        base, tip = self.base.centre, self.tip.centre
        return [
            base[:, 2] / self._reach,
            tip[:, 2] / self._reach,
            length(base[:, :2]) / self._reach,
            length(tip[:, :2]) / self._reach,
            direction(self.whole.centre - base)[:, 2],
            direction(tip - self.whole.centre)[:, 2],
            np.abs(self.whole.normal[:, 2]),
        ]

    def _attachments(self) -> list[np.ndarray]:
        count = self.pieces.count
        own, flow, touching = np.arange(count), self.pieces.flow, self.pieces.links[:count, :, 0]
        inner, on_stem = touching[own, own], touching[:, -1]
        passed_on = flow[own].sum(axis=1) - flow[own, own]
        return [
            log1p(self.gap[:, -1]),
            log1p(self.gap.min(axis=1)),
            log1p(self._farthest),
            self.base.values[[1, 4, 5]].T,
            self.tip.values[[1, 4, 5]].T,
            log1p(on_stem),
            np.sqrt(on_stem / (touching.sum(axis=1) + 1)),
            np.sqrt((touching.sum(axis=1) - inner - on_stem) / (touching.sum(axis=1) + 1)),
            log1p(passed_on / self.size),
            flow[own, -1] / (passed_on + 1),
            _logit(self._affinity[own, own]),
            _logit(self._affinity[:, -1, :2]),
            np.sqrt(self.liking.max(axis=1)),
        ]

    def _meetings(self, one: np.ndarray, other: np.ndarray) -> list[np.ndarray]:
        """Where a piece comes closest to the other: its width, its heading and its bend, against the other's."""
        sizes, back = self.size[one], np.roll(np.arange(len(one)), len(one) // 2)
        places = np.arange(sizes.sum()) + np.repeat(self._starts[one] - sizes.cumsum() + sizes, sizes)
        beyond = self.pieces.distance[np.repeat(other, sizes), self._rows[places]] - self.gap[one, other].repeat(sizes)
        edge, end = (Patches.of(self._columns, places, sizes, np.exp(-beyond / scale)) for scale in (_EDGE, _END))
        heading, earlier = direction(edge.centre - end.centre), direction(end.centre - self.whole.centre[one])
        across = end.centre[back] - end.centre
        return [
            log(edge.weight),
            edge.weight / sizes,
            end.weight / sizes,
            (edge.values[0] - self.start[one]) / self.length[one],
            edge.values[[1, 4]].T,
            log(edge.spread[:, 2] + 0.2),
            log(end.spread + 0.2),
            log1p(length(edge.centre - edge.centre[back])),
            heading[:, 2],
            direction(across)[:, 2],
            dot(heading, direction(across)),
            dot(heading, heading[back]),
            dot(heading, earlier),
            dot(direction(2 * heading - earlier), direction(across)),
            dot(direction(heading[:, :2] * 4), direction(across[:, :2])),
            np.abs(dot(end.axis, direction(across))),
            np.abs(dot(end.axis, end.axis[back])),
            np.abs(dot(end.normal, end.normal[back])),
            log1p(np.abs(dot(end.normal, edge.centre[back] - edge.centre))),
        ]

    def _relations(self, one: np.ndarray, other: np.ndarray) -> list[np.ndarray]:
        """The two as wholes. Leaves lie side by side, while the pieces of a blade follow one another."""
        base, centre, tip, flow = self.base.centre, self.whole.centre, self.tip.centre, self.pieces.flow
        outward, onward = centre[one] - base[one], centre[other] - base[one]
        level = direction((tip + centre - 2 * base)[one, :2])
        rivals = np.sort(self.liking, axis=1)[one, -2:]
        liking = self.liking[one, other]
        return [
            log1p(self.gap[one, other]),
            log1p(self.gap[one, other] - self.gap[one].min(axis=1)),
            log1p(self.pieces.links[one, other]),
            _logit(self._affinity[one, other]),
            liking,
            np.where(liking < rivals[:, 1], rivals[:, 1], rivals[:, 0]),
            log1p(flow[one, other] / self.size[one]),
            np.arcsinh((self.start[other] - self.start[one]) / self.length[one] * 2),
            log1p(length(base[one] - base[other])),
            log1p(length(tip[one] - base[other])),
            log1p(length(tip[one] - tip[other])),
            dot(direction(outward), direction(onward)),
            dot(direction(outward), direction(centre[other] - base[other])),
            dot(level, direction(onward[:, :2])),
            log1p(np.abs(level[:, 0] * onward[:, 1] - level[:, 1] * onward[:, 0])),
            dot(direction(centre[one, :2]), direction(centre[other, :2])),
            np.abs(dot(self.whole.normal[one], self.whole.normal[other])),
        ]


def _logit(share: np.ndarray) -> np.ndarray:
    return log((share + 0.01) / (1.01 - share))
