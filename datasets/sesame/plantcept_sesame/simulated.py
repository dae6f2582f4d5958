"""How a sesame plant is built. Lengths are in mm and angles in degrees."""

from __future__ import annotations

import numpy as np

from plantcept import OrganClass
from plantcept.simulate import (
    PAIR_GAP,
    GrowingDataset,
    Growth,
    Leaf,
    Node,
    Part,
    Plant,
    Shoot,
    berry,
    bites,
    expansion,
    heading,
    leaf_color,
)

# Leaves are broad and long-stalked low on the stem, and narrow and nearly sessile at the top.
_NODES = [0, 2, 4, 7, 13]
_LENGTHS = [42, 100, 145, 145, 105]
_BREADTHS = [0.58, 0.62, 0.55, 0.33, 0.2]
_PETIOLES = [18, 50, 70, 42, 18]
_GAPS = [16, 48, 66, 62, 48]
_GREEN = np.array([0.22, 0.43, 0.18])
_STALK = (0.46, 0.6, 0.28)
_CAPSULE = (0.4, 0.56, 0.24)
_FIRST_FERTILE_NODE = 4
_CAPSULE_DELAY = 3  # nodes that appear above a leaf before its capsule does


class SimulatedSesame(GrowingDataset):
    """Single-stemmed sesame from two pairs of leaves to fourteen, with capsules in the axils of older plants.

    Each pair of leaves stands across the one below. Capsules are stem.
    """

    classes = (OrganClass("stem", 0), OrganClass("petiole", 1, counted=True), OrganClass("leaf", 2, counted=True))

    def grow_to(self, age: float, rng: np.random.Generator) -> Plant:
        growth = Growth(1.8 + 12.1 * age**1.3)
        vigour, first_azimuth, turn = rng.uniform(0.8, 1.2), rng.uniform(0, 360), rng.normal(90, 6)
        green, lifespan, spread = _GREEN * rng.uniform(0.85, 1.2, 3), rng.uniform(7, 10), rng.uniform(25, 42)
        gaps = np.interp(np.arange(len(growth.ages)), _NODES, _GAPS) * rng.uniform(0.65, 1.25)
        heights = rng.uniform(28, 45) + (gaps * expansion(growth.ages, 3.5, start=0.1)).cumsum()
        diameter = (1.8 + 0.8 * growth.clock) * vigour
        stem = Shoot([0, heights[-1] + 1], [diameter, 0.4 * diameter], _STALK, rng)
        growth.plant.add("stem", stem.part)

        for number, leaf_age, own in growth.nodes(rng):
            grown, life = float(expansion(leaf_age, 3.2, start=0.25)), lifespan + number
            for side in range(2):
                length = np.interp(number, _NODES, _LENGTHS) * vigour * grown * own.uniform(0.9, 1.1)
                leaf = Leaf(
                    azimuth=first_azimuth + number * turn + 180 * side + own.normal(0, 8),
                    lean=18 + spread * grown * own.uniform(0.75, 1.25) + leaf_age,
                    length=length,
                    width=length * np.interp(number, _NODES, _BREADTHS) * own.uniform(0.9, 1.1),
                    color=leaf_color(green, leaf_age, life),
                    form=_form(number, grown, own),
                    stalk=np.interp(number, _NODES, _PETIOLES) * vigour * grown * own.uniform(0.85, 1.15),
                    stalk_diameter=1.2 + length / 60,
                    stalk_color=_STALK,
                    sag=own.uniform(0, 18) * grown,
                    hang=own.uniform(5, 30) * grown,
                )
                node = stem.node(heights[number] + side * PAIR_GAP)
                growth.add_leaf(leaf, node, own, fallen=leaf_age > life, stalk_class="petiole")
                if (below := number - _CAPSULE_DELAY) >= _FIRST_FERTILE_NODE:
                    azimuth = first_azimuth + below * turn + 180 * side
                    growth.plant.add("stem", _capsule(stem.node(heights[below] + 7), azimuth, leaf_age, own))
        return growth.finish()


def _form(number: int, grown: float, rng: np.random.Generator) -> dict[str, object]:
    return {
        "widest": rng.uniform(0.35, 0.45),
        "pointed": min(0.45, 0.12 * number),
        "lobes": 4 if 2 <= number <= 5 else 0,
        "lobe_depth": rng.uniform(0.03, 0.2),
        "droop": rng.uniform(20, 70) * grown,
        "twist": rng.normal(0, 15),
        "fold": rng.uniform(8, 28) + 30 * (1 - grown),
        "curl": rng.uniform(0, 45),
        "waves": 3,
        "ruffle": rng.uniform(0, 16),
        "holes": bites(rng, 0.05),
    }


def _capsule(node: Node, azimuth: float, age: float, rng: np.random.Generator) -> Part:
    length = rng.uniform(24, 32) * float(expansion(age, 2, start=0.4))
    frame = heading(azimuth + rng.normal(0, 12), rng.uniform(62, 74))
    return berry(node.surface(azimuth), frame, length, 0.3 * length, _CAPSULE, oblong=0.9)
