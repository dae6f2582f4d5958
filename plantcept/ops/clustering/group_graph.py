"""A graph whose nodes are merged into groups, for average linkage."""

from __future__ import annotations

import numpy as np
from numba import njit, uint64

from plantcept.ops.clustering.components import connected_pieces


class GroupGraph:
    """Groups of points, with the weight and the weighted affinity of the links between each pair of groups.

    `partner` is each group's likeliest partner and `best` their mean affinity; itself and 0 if it touches none.
    """

    def __init__(
        self, count: int, one: np.ndarray, other: np.ndarray, affinity: np.ndarray, weight: np.ndarray
    ) -> None:
        self.group = np.arange(count)
        self._ends, self._sums = np.stack([one, other], dtype=np.int64), np.stack([affinity * weight, weight], 1)
        self._renumber(self.group)

    def sums(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.group, values, minlength=len(self.best))

    def merge(self, willing: np.ndarray) -> bool:
        """Join every willing group to its likeliest partner, and say whether any did."""
        partner = self.partner
        # Two large groups that both liked a small one between them would be joined unexamined.
        size, own = np.bincount(self.group), np.arange(len(partner))
        may_move = (size <= size[partner]) | (partner[partner] == own) | ~willing[partner]
        moves = willing & (partner != own) & may_move
        if moves.any():
            self._renumber(connected_pieces(partner[:, None], moves[:, None]))
        return bool(moves.any())

    def _renumber(self, merged: np.ndarray) -> None:
        count = int(merged.max()) + 1
        self.group, self.best, self.partner = merged[self.group], np.zeros(count), np.arange(count)
        self._ends, self._sums = _summed(self._ends, self._sums, merged, self.best, self.partner)


@njit(cache=True, nogil=True)
def _summed(
    ends: np.ndarray, sums: np.ndarray, merged: np.ndarray, best: np.ndarray, partner: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """One link for each pair of merged groups. It also fills in `best` and `partner`."""
    # The links of each lower end form a chain, which spares a sort.
    last, before = np.full(len(best), -1), np.empty(len(sums), np.int64)
    for link in range(len(sums)):
        one, other = merged[uint64(ends[0, link])], merged[uint64(ends[1, link])]
        if one != other:
            before[link], last[uint64(min(one, other))] = last[uint64(min(one, other))], link
    new_ends, new_sums, place, made = np.empty_like(ends), np.empty_like(sums), np.full(len(best), -1), 0
    for one in range(len(best)):
        first, link = made, last[one]
        while link >= 0:
            other = max(merged[uint64(ends[0, link])], merged[uint64(ends[1, link])])
            if place[other] < first:
                place[other], new_ends[0, made], new_ends[1, made] = made, one, other
                new_sums[made, 0], new_sums[made, 1], made = 0, 0, made + 1
            new_sums[place[other], 0] += sums[link, 0]
            new_sums[place[other], 1] += sums[link, 1]
            link = before[link]
    for link in range(made):
        for side in range(2):
            one, mean = new_ends[side, link], new_sums[link, 0] / new_sums[link, 1]
            if mean >= best[one]:
                best[one], partner[one] = mean, new_ends[1 - side, link]
    return new_ends, new_sums[:made]
