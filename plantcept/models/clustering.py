"""What post-processors that cluster by geometry alone have in common: classes, specks, scores and planning."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from itertools import product
from statistics import fmean
from typing import Any, ClassVar

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from plantcept.cloud import Cloud, OrganClass
from plantcept.conventions import NO_INSTANCE
from plantcept.interfaces import Instances, Postprocessor
from plantcept.metrics.overlaps import Overlaps
from plantcept.ops.kdtree import KDTree

Scale = float | Mapping[str, float]  # one value, or one for each class by name

_NEIGHBOURS = 12
_LONGEST_STEP = 4.0  # spacings, on the way from a leftover point to an organ
_PLANNING_POINTS = 25_000  # of one class; a search sees as many plants as fit, and at least three


class Patch:
    """The points of one class in one plant of `plant_points`, each with its nearest neighbours, itself first."""

    def __init__(self, coord: np.ndarray, plant_points: int) -> None:
        self.coord, self.plant_points = coord, plant_points
        self.distance, self.neighbour = KDTree(coord).neighbours(_NEIGHBOURS + 1)
        near = self.distance <= _LONGEST_STEP
        ends = np.array([np.nonzero(near)[0], self.neighbour[near]], np.int32)
        self._steps = csr_array((self.distance[near] + 1e-9, ends), shape=(len(coord), len(coord)))

    def organs(self, cluster: np.ndarray, min_points: int) -> np.ndarray:
        """Number the clusters that are large enough. Other points join the nearest along the surface, if any."""
        large = np.append(np.bincount(cluster[cluster >= 0]) >= max(min_points, 1), False)
        ids = np.where(large, np.cumsum(large) - 1, NO_INSTANCE)[cluster]
        placed = np.flatnonzero(ids >= 0)
        if 0 < len(placed) < len(ids):
            source = dijkstra(self._steps, directed=False, indices=placed, return_predecessors=True, min_only=True)[2]
            ids[source >= 0] = ids[source[source >= 0]]
        return ids


class Clustering(Postprocessor):
    """Clusters each counted class on its own."""

    defaults: ClassVar[Mapping[str, float]]  # of the scales
    candidates: ClassVar[Mapping[str, Sequence[float]]]  # for `plan`, ascending and with the default among them

    def __init__(self, min_points: int, **scales: Scale) -> None:
        super().__init__(min_points)
        for name, scale in scales.items():
            if not all(0 < value < np.inf for value in (scale.values() if isinstance(scale, Mapping) else [scale])):
                raise ValueError(f"{name} must be a positive number")
        self.scales = scales

    @abstractmethod
    def clusterer(self, patch: Patch) -> Callable[..., np.ndarray]:
        """A function from the scales, by name, to each point's cluster or -1."""

    def __call__(self, cloud: Cloud, predictions: Mapping[str, np.ndarray]) -> Instances:
        ids, scores = np.full(len(cloud), NO_INSTANCE), np.empty(0)
        for index, organ_class in enumerate(cloud.classes):
            rows = np.flatnonzero(cloud.segment == organ_class.id)
            if not organ_class.counted or len(rows) == 0:
                continue
            scales = {
                name: scale.get(organ_class.name, self.defaults[name]) if isinstance(scale, Mapping) else scale
                for name, scale in self.scales.items()
            }
            patch = Patch(cloud.coord[rows], len(cloud))
            organ = patch.organs(self.clusterer(patch)(**scales), self.min_points)
            rows, organ = rows[organ >= 0], organ[organ >= 0]
            ids[rows] = len(scores) + organ
            belief = np.bincount(organ, predictions["probability"][rows, index])
            scores = np.r_[scores, belief / (np.bincount(organ) + self.min_points)]
        return Instances(ids, scores)

    @classmethod
    def plan(cls, clouds: Iterable[Cloud], min_points: int) -> dict[str, Any]:
        """The options under which the true classes of these plants are clustered best."""
        searcher, clouds = cls(min_points), list(clouds)
        counted = dict.fromkeys(each for cloud in clouds for each in cloud.classes if each.counted)
        found = {each.name: searcher._search(plants) for each in counted if (plants := _plants_with(each, clouds))}
        if len(found) < 2:
            return next(iter(found.values()), {})
        return {scale: {name: best[scale] for name, best in found.items()} for scale in cls.candidates}

    def _search(self, plants: Sequence[tuple[Patch, np.ndarray]]) -> dict[str, float]:
        """Walk from the defaults to adjacent candidates for as long as the coverage rises."""
        trials = [(patch, self.clusterer(patch), truth) for patch, truth in plants]

        @cache
        def coverage(**scales: float) -> float:
            return fmean(
                Overlaps.count(truth, patch.organs(cluster(**scales), self.min_points)).best_iou().mean()
                for patch, cluster, truth in trials
            )

        best, before = dict(self.defaults), None
        while best != before:
            steps = product(*(_adjacent(values, best[name]) for name, values in self.candidates.items()))
            near = [dict(zip(self.candidates, step, strict=True)) for step in steps]
            before, best = best, max([best, *near], key=lambda scales: coverage(**scales))
        return best


def _adjacent(values: Sequence[float], value: float) -> Sequence[float]:
    place = values.index(value)
    return values[max(place - 1, 0) : place + 2]


def _plants_with(organ_class: OrganClass, clouds: Sequence[Cloud]) -> list[tuple[Patch, np.ndarray]]:
    """The class's points and their true organs, in an even choice of the plants that have some."""
    having = [
        (cloud, cloud.instance, rows)
        for cloud in clouds
        if cloud.instance is not None and (rows := (cloud.segment == organ_class.id) & (cloud.instance >= 0)).any()
    ]
    points = sum(int(rows.sum()) for *_, rows in having)
    count = min(len(having), max(3, len(having) * _PLANNING_POINTS // max(points, 1)))
    chosen = [having[int((index + 0.5) * len(having) / count)] for index in range(count)]
    return [(Patch(cloud.coord[rows], len(cloud)), instance[rows]) for cloud, instance, rows in chosen]
