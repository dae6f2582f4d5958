"""A plant and its organs, as traits see them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from plantcept.cloud import Cloud
from plantcept.conventions import MILLIMETRES_PER_UNIT
from plantcept.data.base import foot_of
from plantcept.data.frames import frame
from plantcept.errors import PlantceptError
from plantcept.graph.building import build_graph
from plantcept.graph.plant_graph import Lateral, Part, PlantGraph
from plantcept.labels.kinds import LIVING, STALKS, kind_of
from plantcept.ops.geometry.columns import norms
from plantcept.ops.kdtree import KDTree
from plantcept.shapes.curve import Curve
from plantcept.traits.blades import blade_of
from plantcept.traits.gathering import gather, whole_plant
from plantcept.traits.records import Footing
from plantcept.up import decide_up, up_from_organs

Fit = TypeVar("Fit")

_SHOWN_BY = {"leaflet": "leaf", "branch": "stem"}  # the class in which the graph finds them


@dataclass(eq=False)
class Organ:
    """One organ, or the whole plant.

    points   N x 3, in mm (or the scan's unit if it has none) with +z up. They are distinct, free of strays, in
             random order, and thinned to a few thousand.
    spacing  N x 2: the distance from each point to its nearest, and to its sixth nearest.
    leaflets Those of a compound leaf that was labelled blade by blade, the terminal one first.
    """

    kind: str
    id: int | None
    points: np.ndarray
    spacing: np.ndarray
    plant: Specimen
    leaflets: Sequence[Organ] = ()
    _fits: dict[Callable, Any] = field(default_factory=dict, repr=False)

    def fit(self, function: Callable[[Organ], Fit]) -> Fit:
        """`function(self)`, computed once. If it fails, it fails in the same way for all who ask."""
        if function not in self._fits:
            try:
                self._fits[function] = function(self)
            except Exception as error:
                self._fits[function] = error
        if isinstance(self._fits[function], Exception):
            raise self._fits[function]
        return self._fits[function]

    @property
    def lateral(self) -> Lateral:
        """Its place in the plant's graph. A leaflet has its leaf's."""
        return self.plant.laterals[kind_of(self.kind), self.id]

    @property
    def closeness(self) -> float:
        """How near the nearest pairs of points are, as a share of the distance to the sixth nearest."""
        return float(np.quantile(self.spacing[:, 0] / self.spacing[:, 1], 0.03))

    def require(self, count: int) -> None:
        if len(self.points) < count:
            raise PlantceptError(f"too few points ({len(self.points)})")


class Specimen:
    """The organs of one labelled scan. `whole` is the plant as one organ, without soil or pot."""

    def __init__(
        self,
        cloud: Cloud,
        leaf_instance: str = "leaf",
        diameter_height: float | None = None,
        footing: Footing | None = None,
        leaves: Sequence[Sequence[int]] = (),
    ) -> None:
        if cloud.segment is None:
            raise PlantceptError(f"{cloud.name} has no labels to measure; segment it first")
        if leaf_instance not in ("leaf", "leaflet", "mixed"):
            raise PlantceptError(f"leaf_instance must be leaf, leaflet or mixed, not {leaf_instance!r}")
        if diameter_height is not None and not 0 <= diameter_height < np.inf:
            raise PlantceptError(f"the height of the stem's diameter must be 0 mm or more, not {diameter_height}")
        self.leaf_instance, self.diameter_height = leaf_instance, diameter_height
        self._known_leaves = leaves  # the ids of each one's blades, if other scans show them
        self.has_unit, self.has_up = cloud.unit is not None, cloud.up is not None
        self.kinds = {kind_of(each.name) for each in cloud.classes}
        self._last_id = 0 if cloud.instance is None else int(cloud.instance.max(initial=0))  # that of a speck, too
        gathering = gather(cloud)
        self.specks, self._unnumbered = gathering.specks, gathering.unnumbered
        self._origin, self._scale = gathering.origin, MILLIMETRES_PER_UNIT[cloud.unit or "mm"]
        self._organs = [Organ(*found, self) for found in gathering.organs]
        organs = self.points(*STALKS), self.points("leaf"), self.points("ground")
        self.up = decide_up(cloud, footing.up if footing else None, lambda: up_from_organs(*organs))
        self._frame = frame(self.up)
        self.whole = Organ(*whole_plant(gathering, self.kinds & {*LIVING} or self.kinds - {"ground"}), self)
        for organ in [*self._organs, self.whole]:
            organ.points, organ.spacing = organ.points @ self._frame.T * self._scale, organ.spacing * self._scale
        self._stalk_points, self._is_stem = gathering.stalks @ self._frame.T * self._scale, gathering.is_stem
        self._soil = (footing.soil - self._origin) @ self._frame.T * self._scale if footing else self.points("ground")

    def organs(self, kind: str) -> list[Organ]:
        """The organs of one kind. It is an error to ask for a kind that the scan's classes lack."""
        if kind == "plant":
            return [self.whole]
        if not self.has(kind):
            raise PlantceptError(f"no {_SHOWN_BY.get(kind, kind)} class")
        if kind == "branch":
            return self._branches
        if kind == "leaflet":
            return [leaflet for leaf in self._leaves for leaflet in leaf.leaflets]
        return self._leaves if kind == "leaf" else [organ for organ in self._organs if organ.kind == kind]

    def has(self, kind: str) -> bool:
        """Whether the scan's classes could show such an organ."""
        return kind == "plant" or _SHOWN_BY.get(kind, kind) in self.kinds

    @cached_property
    def blades(self) -> list[Organ]:
        """The instances of the leaf class, whether they are leaves or leaflets."""
        return [organ for organ in self._organs if organ.kind == "leaf"]

    @cached_property
    def graph(self) -> PlantGraph:
        parts = [
            Part(organ.kind, organ.id, organ.points, _midrib(organ))
            for organ in self._organs
            if organ.kind in ("leaf", "fruit", "flower") and organ.id is not None
        ]
        gathers, leaves = self.leaf_instance != "leaf", self._known_leaves
        return build_graph(self._stalk_points, self.foot, parts, gathers, leaves, self._is_stem, self._last_id)

    @cached_property
    def laterals(self) -> dict[tuple[str, int | None], Lateral]:
        """By the kind and id of each organ, and of each leaflet as if it were a leaf."""
        return {(each.kind, id): each for each in self.graph.laterals for id in (each.id, *(p.id for p in each.parts))}

    def caution(self, kind: str) -> str:
        """What to bear in mind about every organ of a kind."""
        return "no instance labels, so organs that touch count as one" if kind in self._unnumbered else ""

    def points(self, *kinds: str) -> np.ndarray:
        """The points of all the organs of these kinds."""
        return np.vstack([np.empty((0, 3)), *(organ.points for organ in self._organs if organ.kind in kinds)])

    @cached_property
    def foot(self) -> np.ndarray:
        """The lowest end of the stem, or of the plant if it shows none."""
        for points in (self.points("stem", "crown"), self.points(*STALKS), self.whole.points):
            if len(points) >= 10:
                foot = _lowest_end(points)
                return _below_gap(foot, self._stalk_points) if len(points) == len(self.points(*STALKS)) else foot
        return np.zeros(3)

    @cached_property
    def base(self) -> np.ndarray:
        """Where the plant leaves the soil, or its `foot` if the scan shows no soil."""
        ground = self._soil
        if len(ground) < 10:
            return self.foot
        nearest = np.argsort(norms(ground - self.foot))[: max(10, len(ground) // 30)]
        return np.append(self.foot[:2], np.median(ground[nearest, 2]))

    def gap_to_stalks(self, points: np.ndarray) -> np.ndarray:
        """How far each point is from the nearest stem, branch or petiole."""
        return self._stalks.nearest(points, 1)[0][:, 0] if self._stalks else np.full(len(points), np.inf)

    def stalk_near(self, point: np.ndarray, count: int) -> np.ndarray:
        """The nearest points of stem, branch or petiole."""
        return self.points(*STALKS)[self._stalks.nearest(point[None], count)[1][0]] if self._stalks else point[None]

    def in_scan(self, points: np.ndarray) -> np.ndarray:
        """Back to the scan's own frame and unit."""
        return points / self._scale @ self._frame + self._origin

    @cached_property
    def _leaves(self) -> list[Organ]:
        if self.leaf_instance == "leaf":
            return self.blades
        blades, leaves = {blade.id: blade for blade in self.blades}, []
        for leaf in sorted(self.graph.of_kind("leaf"), key=lambda leaf: leaf.id):
            own = [blades[part.id] for part in leaf.parts]
            leaves.append(own[0] if len(own) == 1 else _compound(leaf.id, own))
        return leaves

    @cached_property
    def _branches(self) -> list[Organ]:
        branches = []
        for branch in self.graph.of_kind("branch"):
            assert branch.axis is not None
            points = self.graph.stalks[branch.axis.rows]
            spacing = KDTree(points).neighbours(7)[0][:, [min(1, len(points) - 1), -1]]
            branches.append(Organ("branch", branch.id, points, spacing, self))
        return branches

    @cached_property
    def _stalks(self) -> KDTree | None:
        return KDTree(points) if len(points := self.points(*STALKS)) else None


def _lowest_end(points: np.ndarray) -> np.ndarray:
    """A single stem that leans far over is stood up first."""
    variances, axes = np.linalg.eigh(np.cov(points.T))
    if variances[2] <= 0.9 * variances.sum() or not 0.1 < abs(axes[2, 2]) < 0.7:
        return foot_of(points)
    upright = frame(axes[:, 2] * np.sign(axes[2, 2]))
    return foot_of(points @ upright.T) @ upright


def _below_gap(foot: np.ndarray, stalks: np.ndarray) -> np.ndarray:
    """The stem may go on under a gap, as a stump or as the sparse points of a whole stalk."""
    depth, aside = foot[2] - stalks[:, 2], norms(stalks[:, :2] - foot[:2])
    below = stalks[(depth > 0) & (aside < depth / 2)]
    return _lowest_end(below) if len(below) >= max(10, 0.02 * len(stalks)) else foot


def _midrib(organ: Organ) -> Curve | None:
    try:
        return organ.fit(blade_of).midrib if organ.kind == "leaf" else None
    except Exception:  # the leaf's own traits report it; it still has a place on the plant
        return None


def _compound(id: int, blades: Sequence[Organ]) -> Organ:
    points, spacing = np.vstack([each.points for each in blades]), np.vstack([each.spacing for each in blades])
    order = np.random.default_rng(0).permutation(len(points))
    leaflets = [replace(blade, kind="leaflet") for blade in blades]  # which share their fits with the blades
    return Organ("leaf", id, points[order], spacing[order], blades[0].plant, leaflets)
