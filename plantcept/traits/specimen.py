"""A plant and its organs, as traits see them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from plantcept.cloud import Cloud
from plantcept.conventions import MILLIMETRES_PER_UNIT
from plantcept.data.base import foot_of
from plantcept.data.frames import frame
from plantcept.errors import PlantceptError
from plantcept.labels.kinds import LIVING, STALKS, kind_of
from plantcept.ops.geometry.columns import norms
from plantcept.ops.kdtree import KDTree
from plantcept.traits.gathering import gather, whole_plant
from plantcept.traits.records import Footing
from plantcept.up import decide_up, up_from_organs

Fit = TypeVar("Fit")


@dataclass(eq=False)
class Organ:
    """One organ, or the whole plant.

    points   N x 3, in mm (or the scan's unit if it has none) with +z up. They are distinct, free of strays, in
             random order, and thinned to a few thousand.
    spacing  N x 2: the distance from each point to its nearest, and to its sixth nearest.
    """

    kind: str
    id: int | None
    points: np.ndarray
    spacing: np.ndarray
    plant: Specimen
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
    def closeness(self) -> float:
        """How near the nearest pairs of points are, as a share of the distance to the sixth nearest."""
        return float(np.quantile(self.spacing[:, 0] / self.spacing[:, 1], 0.03))

    def require(self, count: int) -> None:
        if len(self.points) < count:
            raise PlantceptError(f"too few points ({len(self.points)})")


class Specimen:
    """The organs of one labelled scan. `whole` is the plant as one organ, without soil or pot."""

    def __init__(
        self, cloud: Cloud, leaf_instance: str = "leaf", diameter_height: float = 20.0, footing: Footing | None = None
    ) -> None:
        if cloud.segment is None:
            raise PlantceptError(f"{cloud.name} has no labels to measure; segment it first")
        if leaf_instance not in ("leaf", "leaflet"):
            raise PlantceptError(f"leaf_instance must be leaf or leaflet, not {leaf_instance!r}")
        if not 0 <= diameter_height < np.inf:
            raise PlantceptError(f"the height of the stem's diameter must be 0 mm or more, not {diameter_height}")
        self.leaf_instance, self.diameter_height = leaf_instance, diameter_height
        self.has_unit, self.has_up = cloud.unit is not None, cloud.up is not None
        self.kinds = {kind_of(each.name) for each in cloud.classes}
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
        self._soil = (footing.soil - self._origin) @ self._frame.T * self._scale if footing else self.points("ground")

    def organs(self, kind: str) -> list[Organ]:
        """The organs of one kind. It is an error to ask for a kind that the scan's classes lack."""
        if kind == "plant":
            return [self.whole]
        if kind not in self.kinds:
            raise PlantceptError(f"no {kind} class")
        return [organ for organ in self._organs if organ.kind == kind]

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
                return foot_of(points)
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
    def _stalks(self) -> KDTree | None:
        return KDTree(points) if len(points := self.points(*STALKS)) else None
