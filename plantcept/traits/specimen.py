"""A plant and its organs, as traits see them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from plantcept.cloud import Cloud
from plantcept.conventions import AXES, MILLIMETRES_PER_UNIT
from plantcept.errors import PlantceptError
from plantcept.traits.kinds import kind_of

Fit = TypeVar("Fit")


@dataclass(eq=False)
class Organ:
    """The points of one organ, in mm and with +z up."""

    kind: str
    id: int | None
    points: np.ndarray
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


class Specimen:
    """The organs of one labelled scan."""

    def __init__(self, cloud: Cloud, diameter_height: float) -> None:
        self.diameter_height = diameter_height
        self.has_unit = cloud.unit is not None
        self.kinds = {kind_of(each.name) for each in cloud.classes}
        cloud = cloud[np.isfinite(cloud.coord).all(axis=1) & (np.asarray(cloud.segment) >= 0)]
        self._scale = MILLIMETRES_PER_UNIT.get(cloud.unit or "mm", 1.0)
        self._origin = np.median(cloud.coord, axis=0) if len(cloud) else np.zeros(3)
        self.up = np.array(AXES[cloud.up or "+z"])
        across = np.roll(np.abs(self.up), 1)
        self._axes = np.array([across, np.cross(self.up, across), self.up])
        points = (cloud.coord - self._origin) @ self._axes.T * self._scale
        self._organs: list[Organ] = []
        for each in cloud.classes:
            rows, kind = np.flatnonzero(cloud.segment == each.id), kind_of(each.name)
            if each.counted and cloud.instance is not None:
                ids = cloud.instance[rows]
                self._organs += [Organ(kind, int(i), points[rows[ids == i]], self) for i in np.unique(ids[ids >= 0])]
            elif len(rows):
                self._organs.append(Organ(kind, None, points[rows], self))
        living = [organ.points for organ in self._organs if organ.kind != "ground"]
        self.whole = Organ("plant", None, np.vstack([np.empty((0, 3)), *living]), self)
        self.base = self.whole.points[self.whole.points[:, 2].argmin()] if living else np.zeros(3)

    def organs(self, kind: str) -> list[Organ]:
        """The organs of one kind. It is an error to ask for a kind that the scan's classes lack."""
        if kind == "plant":
            return [self.whole]
        if kind not in self.kinds:
            raise PlantceptError(f"no {kind} class")
        return [organ for organ in self._organs if organ.kind == kind]

    def in_scan(self, points: np.ndarray) -> np.ndarray:
        return points / self._scale @ self._axes + self._origin
