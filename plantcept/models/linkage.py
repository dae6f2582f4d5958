"""The `affinity` post-processor: average linkage on the graph of links."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from plantcept.cloud import Cloud
from plantcept.conventions import NO_INSTANCE
from plantcept.interfaces import Instances, Postprocessor
from plantcept.ops.clustering.group_graph import GroupGraph
from plantcept.ops.geometry.columns import norms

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
        graph = GroupGraph(int(member.sum()), *_weighted_links(cloud, predictions, member, belief))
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
    among = np.flatnonzero(member[:, None] & member[link])
    starts, ends, affinity = among // link.shape[1], link.take(among), predictions["affinity"].take(among)
    length = norms(cloud.coord.take(starts, axis=0) - cloud.coord.take(ends, axis=0))
    weight = (belief[starts] * belief[ends]) ** 2 * np.minimum(length / _LONG_LINK, 1)
    node = np.cumsum(member) - 1
    return node[starts], node[ends], affinity, weight + 1e-9
