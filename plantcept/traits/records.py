"""What measuring a plant gives."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from plantcept.graph.plant_graph import PlantGraph
from plantcept.interfaces import MarkKind


@dataclass(frozen=True)
class Measurement:
    """One value, or None with the reason in `flag`. A value may have a flag too, as a caution."""

    organ: str  # plant, stem, branch, petiole, leaf, leaflet, fruit or flower
    organ_id: int | None  # the organ's id in its scan; None for the plant and its stem
    trait: str
    value: float | None
    unit: str  # mm, mm2, mm3, deg, count and so on; "scan units" and its powers if the scan has no unit
    trait_id: str = ""
    flag: str = ""


@dataclass(frozen=True)
class Mark:
    """A line that shows where a measurement was taken, as M x 3 points in the scan's own frame."""

    organ: str
    organ_id: int | None
    kind: MarkKind
    points: np.ndarray
    trait: str = ""


@dataclass(frozen=True)
class Footing:
    """The up direction and points of the soil, from a pot or ground that was removed, in the scan's own frame."""

    up: np.ndarray
    soil: np.ndarray


@dataclass(frozen=True)
class PlantTraits:
    """`up` is a unit vector and `base` the foot of the plant. They and the `graph` are in the scan's own frame."""

    measurements: Sequence[Measurement]
    marks: Sequence[Mark]
    up: np.ndarray
    base: np.ndarray
    graph: PlantGraph | None = None


def flags(*cautions: str) -> str:
    """Several cautions as one flag. Empty ones are skipped."""
    return "; ".join(filter(None, cautions))
