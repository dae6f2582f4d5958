"""What the fitted rules know of each piece of leaf, and of each pair that might be one blade.

Nothing here changes if the plant is turned about the vertical, or mirrored. A change needs weights/fit_repair.py.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np
from numpy import log, log1p

from plantcept.graph.repair.layout import Layout
from plantcept.graph.repair.patches import (
    BELIEF,
    DEPTH,
    IS_SURE,
    THICKNESS,
    TO_ANY,
    TO_STEM,
    Patches,
    direction,
    dot,
    length,
)  # fmt: skip

PAIR_COLUMNS, PLANT_COLUMNS = 49, 11  # that a pair adds to those of its first piece, and of the whole plant

_EDGE, _END = 1.5, 6.0  # spacings from where two pieces are closest


class Features(Layout):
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
                weight @ (self.base.centre[:, 2] / self.reach),
                weight @ (length(self.base.centre[:, :2]) / self.reach),
                *weight @ self.whole.means[:, [IS_SURE, THICKNESS]],
                weight @ _logit(self.affinity[np.diag_indices(len(weight))][:, 2]),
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
            self.whole.means[:, BELIEF:],
        ]

    def _places(self) -> list[np.ndarray]:
        base, tip = self.base.centre, self.tip.centre
        return [
            base[:, 2] / self.reach,
            tip[:, 2] / self.reach,
            length(base[:, :2]) / self.reach,
            length(tip[:, :2]) / self.reach,
            direction(self.whole.centre - base)[:, 2],
            direction(tip - self.whole.centre)[:, 2],
            np.abs(self.whole.normal[:, 2]),
        ]

    def _attachments(self) -> list[np.ndarray]:
        """A leaf hangs on the stem by one end and carries nothing. A sliver lies along it, and the plant goes on."""
        count = self.pieces.count
        own, flow, touching = np.arange(count), self.pieces.flow, self.pieces.links[:count, :, 0]
        inner, on_stem = touching[own, own], touching[:, -1]
        passed_on = flow[own].sum(axis=1) - flow[own, own]
        return [
            log1p(self.gap[:, -1]),
            log1p(self.gap.min(axis=1)),
            log1p(self.farthest),
            self.base.means[:, [BELIEF, TO_STEM, TO_ANY]],
            self.tip.means[:, [BELIEF, TO_STEM, TO_ANY]],
            log1p(on_stem),
            np.sqrt(on_stem / (touching.sum(axis=1) + 1)),
            np.sqrt((touching.sum(axis=1) - inner - on_stem) / (touching.sum(axis=1) + 1)),
            log1p(passed_on / self.size),
            flow[own, -1] / (passed_on + 1),
            _logit(self.affinity[own, own]),
            _logit(self.affinity[:, -1, :2]),
            np.sqrt(self.liking.max(axis=1)),
            _shares(self.pieces.votes[own, own]),
        ]

    def _meetings(self, one: np.ndarray, other: np.ndarray) -> list[np.ndarray]:
        """Where a piece comes closest to the other: its width, its heading and its bend, against the other's."""
        sizes, back = self.size[one], np.roll(np.arange(len(one)), len(one) // 2)
        starts = sizes.cumsum() - sizes
        places = np.arange(sizes.sum()) + np.repeat(self.first[one] - starts, sizes)
        distance = self.pieces.distance[np.repeat(other, sizes), self.rows[places]]
        beyond = distance - self.gap[one, other].repeat(sizes)
        from_base, from_tip = (
            np.add.reduceat(distance * weight[places], starts) for weight in (self.in_base, self.in_tip)
        )
        parting = np.maximum.reduceat(self.along[places] * (beyond < _EDGE), starts)
        edge, end = (Patches.of(self.columns, places, sizes, np.exp(-beyond / scale)) for scale in (_EDGE, _END))
        heading, earlier = direction(edge.centre - end.centre), direction(end.centre - self.whole.centre[one])
        across = end.centre[back] - end.centre
        return [
            log1p(np.add.reduceat(distance, starts) / sizes),
            log1p(from_base / self.base.weight[one]),
            log1p(from_tip / self.tip.weight[one]),
            log(self.length[one] - parting),
            log(edge.weight),
            edge.weight / sizes,
            end.weight / sizes,
            (edge.means[:, DEPTH] - self.start[one]) / self.length[one],
            edge.means[:, [BELIEF, TO_STEM]],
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
            _logit(self.affinity[one, other]),
            _shares(self.pieces.votes[one, other]),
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


def _shares(votes: np.ndarray) -> np.ndarray:
    """Of the links with a low affinity, and of those with a high one."""
    return np.sqrt(votes[:, ::2] / (votes.sum(axis=1, keepdims=True) + 2))


def _logit(share: np.ndarray) -> np.ndarray:
    return log((share + 0.01) / (1.01 - share))
