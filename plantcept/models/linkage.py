"""The `affinity` post-processor: average linkage on the graph of links."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from plantcept.cloud import Cloud
from plantcept.conventions import NO_INSTANCE
from plantcept.interfaces import Instances, Postprocessor

_LONG_LINK = 5.0  # spacings; shorter links weigh less, since they cannot see across a vague border


class AffinityLinkage(Postprocessor):
    """Merges linked groups, surest first, while their mean affinity is above `threshold`.

    It needs no centre, so it suits long leaves, and a few wrong links do not join two organs. A piece that hangs
    on no stem needs only the share `loose` of the threshold. Large lobed leaves do best with both low, and small
    crowded leaflets with both high.
    """

    needs = ("link", "affinity")
    trials = tuple(
        {"threshold": threshold, "loose": loose}
        for threshold, loose in ((0.45, 0.55), (0.35, 0.55), (0.6, 0.55), (0.45, 1.0), (0.6, 0.8), (0.7, 0.7))
    )

    def __init__(self, min_points: int = 1, threshold: float = 0.45, loose: float = 0.55) -> None:
        super().__init__(min_points)
        if not (0 < threshold < 1 and 0 < loose <= 1):
            raise ValueError("threshold and loose lie between 0 and 1")
        self.threshold, self.loose = threshold, loose

    def __call__(self, cloud: Cloud, predictions: Mapping[str, np.ndarray]) -> Instances:
        counted = [index for index, organ_class in enumerate(cloud.classes) if organ_class.counted]
        member = np.isin(np.asarray(cloud.segment), [cloud.classes[index].id for index in counted])
        ids = np.full(len(cloud), NO_INSTANCE)
        if not member.any():
            return Instances(ids, np.empty(0))
        belief = predictions["probability"][:, counted].sum(axis=1)
        graph = _Graph(int(member.sum()), *_weighted_links(cloud, predictions, member, belief))
        for level in 1 - (1 - self.threshold) * np.geomspace(1 / 32, 1, 8):
            while graph.merge(graph.best > level):
                pass

        # An organ grows from a stem. A piece that touches none is more likely a lobe or a tip.
        on_stem = ~member[predictions["neighbour"][member, :5]].all(axis=1)
        for level in np.linspace(1, self.loose, 4) * self.threshold:
            while graph.merge((graph.best > level) & (graph.sums(on_stem) == 0)):
                pass

        # Specks join the organ that they are linked to; one with no link is no organ. A point counts
        # towards the size only as far as it is believed to be of an organ's class.
        margin = np.clip(2 * belief[member] - 1, 0, 1)
        while graph.merge(graph.sums(margin) < self.min_points):
            pass
        kept = graph.sums(margin) >= self.min_points
        ids[member] = np.where(kept, np.cumsum(kept) - 1, NO_INSTANCE)[graph.group]
        scores = graph.sums(margin) / (np.bincount(graph.group) + self.min_points) * (1 - graph.best)
        return Instances(ids, scores[kept])


def _weighted_links(
    cloud: Cloud, predictions: Mapping[str, np.ndarray], member: np.ndarray, belief: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Both ends, counted among the members, the affinity and the weight of each link between two members."""
    link = predictions["link"] % len(cloud)  # a cloud that was filled up by repeating points links to the repeats
    starts, columns = np.nonzero(member[:, None] & member[link])
    ends, affinity = link[starts, columns], predictions["affinity"][starts, columns]
    length = np.linalg.norm(cloud.coord[starts] - cloud.coord[ends], axis=1)
    weight = (belief[starts] * belief[ends]) ** 2 * np.minimum(length / _LONG_LINK, 1)
    node = np.cumsum(member) - 1
    return node[starts], node[ends], affinity, weight + 1e-9


class _Graph:
    """Groups of points, with the weight and the weighted affinity of the links between each pair of groups.

    `partner` is each group's likeliest partner and `best` their mean affinity; itself and 0 if it touches none.
    """

    def __init__(
        self, count: int, one: np.ndarray, other: np.ndarray, affinity: np.ndarray, weight: np.ndarray
    ) -> None:
        self.count, self.group = count, np.arange(count)
        self._link(np.r_[one, other], np.r_[other, one], np.tile(affinity * weight, 2), np.tile(weight, 2))

    def sums(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.group, values, minlength=self.count)

    def merge(self, willing: np.ndarray) -> bool:
        """Join every willing group to its likeliest partner, and say whether any did."""
        partner = self.partner
        # Two large groups that both liked a small one between them would be joined unexamined.
        size, own = np.bincount(self.group), np.arange(self.count)
        may_move = (size <= size[partner]) | (partner[partner] == own) | ~willing[partner]
        movers = np.flatnonzero(willing & (partner != own) & may_move)
        if len(movers) == 0:
            return False
        joins = coo_array((np.ones(len(movers)), (movers, partner[movers])), shape=(self.count, self.count))
        self.count, merged = connected_components(joins, directed=False)
        self.group = merged[self.group]
        self._link(merged[self.one], merged[self.other], self.total, self.weight)
        return True

    def _link(self, one: np.ndarray, other: np.ndarray, total: np.ndarray, weight: np.ndarray) -> None:
        apart = one != other
        pairs, pair = np.unique(one[apart].astype(np.int64) * self.count + other[apart], return_inverse=True)
        self.one, self.other = np.divmod(pairs, self.count)
        self.total, self.weight = np.bincount(pair, total[apart]), np.bincount(pair, weight[apart])
        mean, self.best, self.partner = self.total / self.weight, np.zeros(self.count), np.arange(self.count)
        np.maximum.at(self.best, self.one, mean)
        winners = mean == self.best[self.one]
        self.partner[self.one[winners]] = self.other[winners]
