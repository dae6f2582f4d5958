"""Leaf traits as the CKG-PointNet++ rapeseed paper defines them, so that results compare with its own."""

from __future__ import annotations

import numpy as np

from plantcept import PlantceptError
from plantcept.interfaces import Trait
from plantcept.traits import Organ, Reading, blade_of


def _straight(line: np.ndarray) -> float:
    return float(np.linalg.norm(line[-1] - line[0]))


class LeafLength(Trait):
    """The straight distance from the base of the blade to its tip."""

    organ, unit, trait_id, crop = "leaf", "mm", "TO:0000135", "rapeseed"

    def __call__(self, organ: Organ) -> Reading:
        blade = organ.fit(blade_of)
        return Reading(_straight(blade.midrib.points), blade.midrib_flag)


class LeafWidth(Trait):
    """The straight distance between the margins, where the blade is widest."""

    organ, unit, trait_id, crop = "leaf", "mm", "TO:0000370", "rapeseed"

    def __call__(self, organ: Organ) -> Reading:
        blade = organ.fit(blade_of)
        return Reading(_straight(blade.section.points), blade.midrib_flag)


class LeafArea(Trait):
    """0.7425 (length x width) ^ 0.9167, a formula of Cargnelutti Filho et al. that takes cm and gives cm2."""

    organ, unit, trait_id, crop = "leaf", "mm2", "TO:0000540", "rapeseed"

    def __call__(self, organ: Organ) -> Reading:
        if not organ.plant.has_unit:
            raise PlantceptError("the formula takes cm, and the scan has no unit")
        length, width = LeafLength()(organ), LeafWidth()(organ)
        return Reading(100 * 0.7425 * (length.value * width.value / 100) ** 0.9167, length.flag)
