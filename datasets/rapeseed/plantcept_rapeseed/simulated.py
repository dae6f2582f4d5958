"""How a rapeseed seedling is built. Lengths are in mm and angles in degrees."""

from __future__ import annotations

import numpy as np

from plantcept import OrganClass
from plantcept.simulate import (
    GOLDEN_ANGLE,
    PAIR_GAP,
    GrowingDataset,
    Growth,
    Leaf,
    Plant,
    Shoot,
    bites,
    expansion,
    leaf_color,
)

_GREEN = np.array([0.25, 0.45, 0.28])
_GREEN_STALK = np.array([0.55, 0.66, 0.42])
_PURPLE_STALK = np.array([0.5, 0.4, 0.42])


class SimulatedRapeseed(GrowingDataset):
    """Rapeseed from cotyledons to a rosette of eight long-stalked leaves, some lobed and some bitten.

    A leaf is the blade. Petioles are stem.
    """

    classes = (OrganClass("stem", 0), OrganClass("leaf", 1, counted=True))

    def grow_to(self, age: float, rng: np.random.Generator) -> Plant:
        growth = Growth(2.1 + 6.8 * age)
        vigour, first_azimuth, sprawl = rng.uniform(0.75, 1.25), rng.uniform(0, 360), rng.uniform(18, 45)
        green, lifespan = _GREEN * rng.uniform(0.85, 1.2, 3), rng.uniform(5, 7)
        stalk_color = _GREEN_STALK + rng.random() ** 2 * (_PURPLE_STALK - _GREEN_STALK)
        heights = rng.uniform(22, 38) + (rng.uniform(3, 8) * expansion(growth.ages, 3)).cumsum()
        diameter = (1.5 + 0.55 * growth.clock) * vigour
        profile = np.array([0.85, 1, 0.6]) * diameter
        stem = Shoot([0, heights[0], heights[-1] + 1], profile, stalk_color, rng, wander=8)
        growth.plant.add("stem", stem.part)

        for number, leaf_age, own in growth.nodes(rng):
            grown, life = float(expansion(leaf_age, 3.2)), lifespan + 2 * number
            for side in range(1 if number else 2):
                if number:
                    length = min(46 + 9 * number, 100) * vigour * grown * own.uniform(0.85, 1.15)
                    width, form = length * own.uniform(0.62, 0.8), _true_leaf(number, grown, own)
                    azimuth = first_azimuth + number * GOLDEN_ANGLE + own.normal(0, 10)
                else:
                    length = own.uniform(14, 19) * vigour * grown
                    width, form = 1.3 * length, {"widest": 0.62, "fold": 12, "curl": 25, "droop": 15}
                    azimuth = first_azimuth + 45 + 180 * side
                leaf = Leaf(
                    azimuth,
                    lean=10 + sprawl * grown * own.uniform(0.75, 1.2) + 3 * leaf_age,
                    length=length,
                    width=width,
                    color=leaf_color(green, leaf_age, life),
                    form=form,
                    stalk=length * own.uniform(0.55, 1.1),
                    stalk_diameter=1.1 + length / 30,
                    stalk_color=stalk_color,
                    sag=own.uniform(0, 22) * grown,
                    hang=own.uniform(0, 25) * grown,
                )
                growth.add_leaf(leaf, stem.node(heights[number] + side * PAIR_GAP), own, fallen=leaf_age > life)
        return growth.finish()


def _true_leaf(number: int, grown: float, rng: np.random.Generator) -> dict[str, object]:
    """The first leaves are round. Later ones are lyrate: small lobes below a large end."""
    return {
        "widest": rng.uniform(0.42, 0.52) + 0.06 * min(number // 3, 2),
        "lobes": min(number // 3, 2),
        "lobed": 0.55,
        "lobe_depth": rng.uniform(0.3, 0.8),
        "droop": rng.uniform(10, 55) * grown,
        "twist": rng.normal(0, 14),
        "fold": rng.uniform(5, 22) + 45 * (1 - grown),
        "curl": rng.uniform(-15, 45),
        "waves": int(rng.integers(2, 5)),
        "ruffle": rng.uniform(6, 22),
        "holes": bites(rng, 0.2),
    }
