"""The traits of a whole plant."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

import numpy as np
from scipy.spatial import ConvexHull

from plantcept.errors import PlantceptError
from plantcept.interfaces import Reading, Trait
from plantcept.ops.geometry.columns import norms
from plantcept.traits.fruit import FruitVolume
from plantcept.traits.leaf import LeafArea
from plantcept.traits.records import flags
from plantcept.traits.specimen import Organ, Specimen

_FEWEST_POINTS = 10


class PlantHeight(Trait):
    """From the soil, or from the plant's foot if the scan shows no soil, to the highest point."""

    organ, unit, trait_id, needs_up = "plant", "mm", "TO:0000207", True

    def __call__(self, organ: Organ) -> Reading:
        organ.require(_FEWEST_POINTS)
        base = organ.plant.base
        height = float(organ.points[:, 2].max() - base[2])
        apart = abs(organ.plant.foot[2] - base[2]) > 0.2 * height
        flag = "the plant does not stand on the soil that this was measured from" if apart else ""
        return Reading(height, flag, "height", base + np.outer([0, height], [0, 0, 1]))


class CanopyWidth(Trait):
    """The greatest horizontal distance between two points of the plant."""

    organ, unit, trait_id, needs_up = "plant", "mm", "TO:0006062", True

    def __call__(self, organ: Organ) -> Reading:
        organ.require(_FEWEST_POINTS)
        outer = organ.points[ConvexHull(organ.points[:, :2]).vertices]
        spans = norms(outer[:, None, :2] - outer[:, :2])
        ends = outer[list(np.unravel_index(spans.argmax(), spans.shape))]
        ends[:, 2] = ends[:, 2].mean()
        return Reading(spans.max(), "", "width", ends)


class _Count(Trait):
    organ, unit = "plant", "count"
    kind: str

    def __call__(self, organ: Organ) -> Reading:
        plant = organ.plant
        count, specks = len(plant.organs(self.kind)), plant.specks[self.kind]
        return Reading(count, flags(plant.caution(self.kind), f"specks left out: {specks}" if specks else ""))


class LeafCount(_Count):
    """Leaves. A compound leaf counts once."""

    kind, trait_id = "leaf", "TO:0000241"


class LeafletCount(_Count):
    """Blades: simple leaves, and each leaflet of a compound one."""

    kind = "leaf"

    def __call__(self, organ: Organ) -> Reading:
        return replace(super().__call__(organ), value=len(organ.plant.blades))


class BranchCount(_Count):
    """Branches and tillers of any order."""

    kind, needs_up = "branch", True


class FruitCount(_Count):
    """Fruits that the scan shows."""

    kind = "fruit"


class FlowerCount(_Count):
    """Flowers that the scan shows."""

    kind = "flower"


class TotalLeafArea(Trait):
    """The sum of `leaf_area`."""

    organ, unit = "plant", "mm2"

    def __call__(self, organ: Organ) -> Reading:
        return _total(organ.plant, LeafArea())


class TotalFruitVolume(Trait):
    """The sum of `fruit_volume`."""

    organ, unit = "plant", "mm3"

    def __call__(self, organ: Organ) -> Reading:
        return _total(organ.plant, FruitVolume())


class SourceSinkRatio(Trait):
    """Total leaf area over total fruit volume."""

    organ, unit = "plant", "mm2/mm3"

    def __call__(self, organ: Organ) -> Reading:
        source, sink = _total(organ.plant, LeafArea()), _total(organ.plant, FruitVolume())
        if sink.value == 0:
            raise PlantceptError("the plant has no fruit")
        return Reading(source.value / sink.value, flags(source.flag, sink.flag))


def _total(plant: Specimen, trait: LeafArea | FruitVolume) -> Reading:
    organs, values = [part for each in plant.organs(trait.organ) for part in each.leaflets or [each]], []
    plant.whole.require(_FEWEST_POINTS)
    for organ in organs:
        with suppress(Exception):  # the organ's own row gives the reason
            values.append(trait(organ).value)
    if organs and not values:
        raise PlantceptError(f"no {trait.organ} could be measured")
    missing = len(organs) - len(values)
    short = f"{trait.organ} total lacks {missing} of {len(organs)} that could not be measured" if missing else ""
    return Reading(sum(values), flags(plant.caution(trait.organ), short))
