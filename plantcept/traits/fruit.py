"""The traits of fruits and flowers."""

from __future__ import annotations

import numpy as np

from plantcept.data.frames import frame
from plantcept.errors import PlantceptError
from plantcept.interfaces import Reading, Trait
from plantcept.shapes.curve import circle, principal_axes
from plantcept.shapes.edges import Sampling
from plantcept.shapes.ovoid import Ovoid, fit_ovoid
from plantcept.traits.specimen import Organ


def body_of(fruit: Organ) -> tuple[Ovoid, str]:
    """A fruit's whole shape without its calyx, and any caution. Use as `fruit.fit(body_of)`."""
    fruit.require(20)
    ovoid = fit_ovoid(fruit.points)
    if not ovoid.seen > 0.12:
        raise PlantceptError("too little of the fruit was seen")
    looseness = ovoid.scatter / ovoid.radii.max()
    if looseness > 0.25 or ovoid.heights[-1] < 0.3 * ovoid.radii.max():
        raise PlantceptError("the points do not show a rounded fruit")
    if looseness > 0.12 or len(fruit.points) < 60:
        return ovoid, "the points show the fruit's shape only roughly"
    return ovoid, "less than a third of the fruit was seen" if ovoid.seen < 0.33 else ""


class FruitVolume(Trait):
    """Of the fitted body, hidden side included."""

    organ, unit, trait_id = "fruit", "mm3", "TO:0002742"

    def __call__(self, organ: Organ) -> Reading:
        ovoid, flag = organ.fit(body_of)
        return Reading(ovoid.volume, flag)


class FruitSurfaceArea(Trait):
    """Of the fitted body, hidden side included."""

    organ, unit = "fruit", "mm2"

    def __call__(self, organ: Organ) -> Reading:
        ovoid, flag = organ.fit(body_of)
        return Reading(ovoid.area, flag)


class FruitDiameter(Trait):
    """The greatest, across the fruit's axis."""

    organ, unit, trait_id = "fruit", "mm", "TO:0000848"

    def __call__(self, organ: Organ) -> Reading:
        ovoid, flag = organ.fit(body_of)
        radius, height = ovoid.radii.max(), ovoid.heights[ovoid.radii.argmax()]
        ring = circle(ovoid.centre + height * ovoid.axis, radius, frame(ovoid.axis))
        return Reading(2 * radius, flag, "diameter", ring)


class FlowerDiameter(Trait):
    """Of the circle through the tips of the petals."""

    organ, unit = "flower", "mm"

    def __call__(self, organ: Organ) -> Reading:
        organ.require(10)
        middle, axes = organ.points.mean(axis=0), principal_axes(organ.points)[:2]
        flat = (organ.points - middle) @ (axes[0] + 1j * axes[1])
        centre = 0j
        for step in range(2, 150):  # ever shorter steps to the farthest point end in the smallest enclosing circle
            centre += (flat[np.abs(flat - centre).argmax()] - centre) / step
        radius = Sampling.judged(0.0, organ.closeness).far_end(np.abs(flat - centre), 1.5)
        return Reading(2 * radius, "", "diameter", circle(middle + [centre.real, centre.imag] @ axes, radius, axes))
