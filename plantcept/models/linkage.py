"""The `affinity` post-processor: average linkage on the graph of links."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from plantcept.cloud import Cloud
from plantcept.conventions import NO_INSTANCE
from plantcept.interfaces import Instances, Postprocessor


class AffinityLinkage(Postprocessor):
    """Merges neighbouring groups, surest first, while their mean affinity is above `threshold`.

    It needs no centre, so it suits long leaves, and a few wrong links do not join two organs.
    """

    needs = ("link", "affinity")

    def __init__(self, min_points: int = 1, threshold: float = 0.5) -> None:
        super().__init__(min_points)
        self.threshold = threshold

    def __call__(self, cloud: Cloud, predictions: Mapping[str, np.ndarray]) -> Instances:
        counted = [index for index, organ_class in enumerate(cloud.classes) if organ_class.counted]
        member = np.isin(np.asarray(cloud.segment), [cloud.classes[index].id for index in counted])
        ids = np.full(len(cloud), NO_INSTANCE)
        if not member.any():
            return Instances(ids, np.empty(0))
        belief = predictions["probability"][:, counted].sum(axis=1)
        graph = _Graph(member, predictions["link"], predictions["affinity"], belief)
        for level in 1 - (1 - self.threshold) * np.geomspace(1 / 32, 1, 8):
            while graph.merge(graph.closest()[1] > level):
                pass
        # Specks join the organ that they touch; one that touches none is no organ.
        while graph.merge(graph.sizes() < self.min_points):
            pass
        kept = graph.sizes() >= self.min_points
        ids[member] = np.where(kept, np.cumsum(kept) - 1, NO_INSTANCE)[graph.group]
        scores = graph.sizes() / (np.bincount(graph.group) + self.min_points) * (1 - graph.closest()[1])
        return Instances(ids, scores[kept])


class _Graph:
    """Groups of points, with the weight and the summed affinity of the links between each pair of groups.

    A point counts only as far as it is believed to be part of an organ, in a link and in a group's size.
    """

    def __init__(self, member: np.ndarray, link: np.ndarray, affinity: np.ndarray, belief: np.ndarray) -> None:
        self.count = int(member.sum())
        self.group = np.arange(self.count)
        self._margin = np.clip(2 * belief[member] - 1, 0, 1)
        link = link % len(member)  # a cloud that was filled up by repeating its points links to the repeats
        rows, columns = np.nonzero(member[:, None] & member[link])
        node, ends = np.cumsum(member) - 1, link[rows, columns]
        one, other, weight = node[rows], node[ends], (belief[rows] * belief[ends]) ** 2 + 1e-9
        total = affinity[rows, columns] * weight
        self._link(np.r_[one, other], np.r_[other, one], np.r_[total, total], np.r_[weight, weight])

    def sizes(self) -> np.ndarray:
        return np.bincount(self.group, self._margin, minlength=self.count)

    def closest(self) -> tuple[np.ndarray, np.ndarray]:
        """Each group's likeliest partner and their mean affinity; itself and 0 if it touches none."""
        mean, best, partner = self.total / self.links, np.zeros(self.count), np.arange(self.count)
        np.maximum.at(best, self.one, mean)
        winners = mean == best[self.one]
        partner[self.one[winners]] = self.other[winners]
        return partner, best

    def merge(self, willing: np.ndarray) -> bool:
        """Join every willing group to its likeliest partner, and say whether any did."""
        partner = self.closest()[0]
        movers = np.flatnonzero(willing & (partner != np.arange(self.count)))
        if len(movers) == 0:
            return False
        joins = coo_array((np.ones(len(movers)), (movers, partner[movers])), shape=(self.count, self.count))
        self.count, merged = connected_components(joins, directed=False)
        self.group = merged[self.group]
        self._link(merged[self.one], merged[self.other], self.total, self.links)
        return True

    def _link(self, one: np.ndarray, other: np.ndarray, total: np.ndarray, links: np.ndarray) -> None:
        apart = one != other
        pairs, pair = np.unique(one[apart].astype(np.int64) * self.count + other[apart], return_inverse=True)
        self.one, self.other = np.divmod(pairs, self.count)
        self.total, self.links = np.bincount(pair, total[apart]), np.bincount(pair, links[apart])
