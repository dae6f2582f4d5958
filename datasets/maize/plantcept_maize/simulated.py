"""How a maize plant is built. Lengths are in mm and angles in degrees."""

from __future__ import annotations

import numpy as np

from plantcept import OrganClass
from plantcept.simulate import GrowingDataset, Growth, Leaf, Plant, Shoot, expansion, leaf_color

# The final size of each leaf and of the stem below its collar, from the first leaf up.
_LENGTHS = np.array([60, 140, 240, 340, 440, 530, 610, 680, 730, 760, 760, 730])
_WIDTHS = np.array([16, 18, 26, 38, 50, 62, 72, 80, 86, 90, 90, 86])
_COLLAR_GAPS = np.array([42, 38, 42, 48, 56, 68, 82, 96, 110, 120, 125, 125])
_GREEN = np.array([0.22, 0.44, 0.19])
_SHEATH = np.array([0.45, 0.58, 0.28])


class SimulatedMaize(GrowingDataset):
    """Maize from two leaves to twelve, before the tassel shows.

    Labels follow the collar scheme: the stem includes the sheaths, and a leaf begins at its collar. A leaf that
    is still in the whorl begins where it leaves the sheaths.
    """

    classes = (OrganClass("soil", 0), OrganClass("stem", 1), OrganClass("leaf", 2, counted=True))

    def grow_to(self, age: float, rng: np.random.Generator) -> Plant:
        growth = Growth(1.7 + 10.2 * age**1.4)
        vigour, slender, lax = rng.uniform(0.7, 1.15), rng.uniform(0.8, 1.2), rng.uniform(0.65, 1.4)
        plane, spiral, lifespan = rng.uniform(0, 360), rng.normal(0, 10), rng.uniform(6, 9)
        green = _GREEN * rng.uniform(0.85, 1.2, 3)

        gaps = _COLLAR_GAPS[: len(growth.ages)] * vigour * rng.uniform(0.5, 1.15)
        gaps = gaps * expansion(growth.ages - 1, 2.5, start=0.06)
        collars = 24 + gaps.cumsum()
        culm = _culm(collars, gaps, (2 + 1.75 * growth.clock) * vigour, rng)
        growth.plant.add("stem", culm.part)

        for number, leaf_age, own in growth.nodes(rng):
            size, opened = expansion(leaf_age, 2.6, start=0.18), float(expansion(leaf_age - 0.6, 3, start=0))
            form = {
                "widest": own.uniform(0.38, 0.5) if number else 0.55,
                "pointed": own.uniform(0.2, 0.45) if number else 0,
                "clasp": 1,
                "droop": own.uniform(35, 125) * lax * (0.12 + 0.88 * opened) * min(1, 0.3 + number / 3),
                "stiff": own.uniform(0.1, 1.2),
                "twist": own.normal(0, 45) * opened,
                "fold": own.uniform(10, 28),
                "curl": own.uniform(0, 25) - 110 * (1 - opened) ** 2,
                "waves": int(own.integers(3, 7)) if number > 2 else 0,
                "ruffle": own.uniform(10, 45) * opened,
            }
            leaf = Leaf(
                azimuth=plane + number * (180 + spiral) + own.normal(0, 12),
                lean=7 + own.uniform(18, 38) * lax * opened + 1.5 * leaf_age,
                length=float(_LENGTHS[number] * vigour * size * own.uniform(0.9, 1.1)),
                width=float(_WIDTHS[number] * vigour / slender * size**0.7),
                color=leaf_color(green, leaf_age, lifespan + number),
                form=form,
                disorder=2,
            )
            growth.add_leaf(leaf, culm.node(collars[number]), own, fallen=leaf_age > lifespan + number)
        return growth.finish()


def _culm(collars: np.ndarray, gaps: np.ndarray, diameter: float, rng: np.random.Generator) -> Shoot:
    """The stem in its sheaths. Each flares below its collar, and the next is narrower."""
    sheaths = diameter * (1 - 0.4 * (collars - gaps) / collars[-1])
    distances = np.column_stack([collars - 0.85 * gaps, collars - 0.3 * gaps, collars])
    diameters = sheaths[:, None] * [0.97, 0.97, 1.06]
    return Shoot(distances.ravel(), diameters.ravel(), _SHEATH * rng.uniform(0.85, 1.15, 3), rng, wander=3)
