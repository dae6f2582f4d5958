"""The `curvature-dbscan` post-processor, as in the sesame paper."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import ClassVar

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from plantcept.conventions import NO_INSTANCE
from plantcept.models.clustering import Clustering, Patch, Scale


class CurvatureDBSCAN(Clustering):
    """Takes out the points whose curvature is above `threshold`, as where leaves touch, and clusters the rest.

    A point is at the core of a cluster if `core_points`, itself included, lie within `radius` spacings of it.
    """

    defaults: ClassVar[Mapping[str, float]] = {"threshold": 0.2, "radius": 1.5, "core_points": 6}
    candidates: ClassVar[Mapping[str, Sequence[float]]] = {
        "threshold": (0.05, 0.07, 0.1, 0.14, 0.2, 0.28, 0.4, 0.6, 1.5),
        "radius": (1.1, 1.3, 1.5, 1.75, 2.0, 2.4, 3.0, 4.0),
        "core_points": (2, 4, 6, 8, 10, 15),
    }

    def __init__(
        self,
        min_points: int = 1,
        threshold: Scale = defaults["threshold"],
        radius: Scale = defaults["radius"],
        core_points: Scale = defaults["core_points"],
    ) -> None:
        super().__init__(min_points, threshold=threshold, radius=radius, core_points=core_points)

    def clusterer(self, patch: Patch) -> Callable[..., np.ndarray]:
        bend, tree = curvature(patch.coord, patch.neighbour), KDTree(patch.coord)
        pairs = cache(lambda radius: tree.query_pairs(radius, output_type="ndarray").T.astype(np.int32, order="C"))
        return lambda threshold, radius, core_points: dbscan(bend <= threshold, pairs(radius), core_points)


def curvature(coord: np.ndarray, neighbour: np.ndarray) -> np.ndarray:
    """The paper's Eq. 5: how far each point's normal is from the mean of its neighbours', which follow its own row."""
    if len(coord) < 3:
        return np.zeros(len(coord))
    around = coord[neighbour]
    around -= around.mean(axis=1, keepdims=True)
    normal = np.linalg.eigh(around.mT @ around)[1][:, :, 0]
    others = normal[neighbour[:, 1:]]
    facing = np.where(others @ normal[:, :, None] < 0, -others, others)  # a fitted normal has no sign
    return np.linalg.norm(facing.mean(axis=1) - normal, axis=1)


def dbscan(kept: np.ndarray, pairs: np.ndarray, core_points: float) -> np.ndarray:
    """The cluster of each kept point, or -1, from the 2 x M pairs of points within the radius of each other."""
    count = len(kept)
    pairs = pairs.compress(kept[pairs[0]] & kept[pairs[1]], axis=1)
    core = kept & (np.bincount(pairs.ravel(), minlength=count) + 1 >= core_points)
    is_core = core[pairs]
    inner = pairs.compress(is_core[0] & is_core[1], axis=1)
    component = connected_components(coo_array((np.ones(inner.shape[1]), inner), (count, count)), directed=False)[1]
    cluster = np.full(count, count)
    cluster[core] = np.unique(component[core], return_inverse=True)[1]
    border = is_core & ~is_core[::-1]  # the core end of each pair that has one; the other goes to its first cluster
    np.minimum.at(cluster, pairs[::-1][border], cluster[pairs[border]])
    return np.where(cluster < count, cluster, NO_INSTANCE)
