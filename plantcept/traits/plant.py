"""The traits of a whole plant."""

from __future__ import annotations

import numpy as np

from plantcept.interfaces import Trait
from plantcept.traits.leaf import LeafArea
from plantcept.traits.records import Reading
from plantcept.traits.specimen import Organ


class PlantHeight(Trait):
    organ, unit, trait_id, needs_up = "plant", "mm", "TO:0000207", True

    def __call__(self, organ: Organ) -> Reading:
        base = organ.plant.base
        height = float(organ.points[:, 2].max() - base[2])
        return Reading(height, kind="height", line=base + np.outer([0, height], [0, 0, 1]))


class LeafCount(Trait):
    organ, unit, trait_id = "plant", "count", "TO:0000241"

    def __call__(self, organ: Organ) -> float:
        return len(organ.plant.organs("leaf"))


class FruitCount(Trait):
    organ, unit = "plant", "count"

    def __call__(self, organ: Organ) -> float:
        return len(organ.plant.organs("fruit"))


class TotalLeafArea(Trait):
    organ, unit = "plant", "mm2"

    def __call__(self, organ: Organ) -> float:
        return sum(LeafArea()(leaf) for leaf in organ.plant.organs("leaf"))
