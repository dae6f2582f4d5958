"""How a tomato plant is built. Lengths are in mm and angles in degrees."""

from __future__ import annotations

import numpy as np

from plantcept import OrganClass
from plantcept.simulate import (
    GOLDEN_ANGLE,
    PAIR_GAP,
    GrowingDataset,
    Growth,
    Leaf,
    Leaflet,
    Node,
    Plant,
    Shoot,
    arc,
    berry,
    expansion,
    heading,
    leaf_color,
    tube,
    whorl,
)

_GREEN = np.array([0.21, 0.42, 0.18])
_STALK = (0.42, 0.55, 0.27)
_RIPENING = np.array([[0.45, 0.62, 0.28], [0.68, 0.72, 0.35], [0.9, 0.48, 0.14], [0.8, 0.13, 0.08]])
_TRUSS_NODES = (6, 9)
_TRUSS_DELAY = 3  # nodes that appear above a truss before its fruit has set


class SimulatedTomato(GrowingDataset):
    """Tomato from a seedling with cotyledons to a plant with twelve pinnate leaves and two trusses.

    An instance is a leaflet. Petioles, rachises, fruit stalks and calyces are stem.
    """

    classes = (
        OrganClass("soil", 0),
        OrganClass("stem", 1),
        OrganClass("leaf", 2, counted=True),
        OrganClass("fruit", 3, counted=True),
    )
    leaf_instance = "leaflet"

    def grow_to(self, age: float, rng: np.random.Generator) -> Plant:
        growth = Growth(1.6 + 11.3 * age**1.4)
        vigour, first_azimuth = rng.uniform(0.8, 1.2), rng.uniform(0, 360)
        green, lifespan = _GREEN * rng.uniform(0.85, 1.2, 3), rng.uniform(6, 8)
        gaps = rng.uniform(0.5, 1.2) * np.minimum(10 + 6 * np.arange(len(growth.ages)), 55)
        heights = rng.uniform(26, 45) + (gaps * expansion(growth.ages, 4, start=0.1)).cumsum()
        diameter = (1.6 + 0.65 * growth.clock) * vigour
        stem = Shoot([0, heights[-1] + 1], [diameter, 0.55 * diameter], _STALK, rng, wander=7)
        growth.plant.add("stem", stem.part)

        for number, leaf_age, own in growth.nodes(rng):
            azimuth = first_azimuth + number * GOLDEN_ANGLE + own.normal(0, 10)
            life = lifespan + 2 * number
            color = leaf_color(green, leaf_age, life)
            for side in range(1 if number else 2):
                if number:
                    leaf = _pinnate(number, leaf_age, azimuth, vigour, color, own)
                else:
                    leaf = _cotyledon(leaf_age, first_azimuth + 45 + 180 * side, vigour, color, own)
                growth.add_leaf(leaf, stem.node(heights[number] + side * PAIR_GAP), own, fallen=leaf_age > life)
            if (below := number - _TRUSS_DELAY) in _TRUSS_NODES:
                node = stem.node((heights[below] + heights[below + 1]) / 2)
                _add_truss(growth.plant, node, first_azimuth + below * GOLDEN_ANGLE - 60, leaf_age, own)
        return growth.finish()


def _cotyledon(age: float, azimuth: float, vigour: float, color: np.ndarray, rng: np.random.Generator) -> Leaf:
    length = rng.uniform(28, 38) * vigour * float(expansion(age, 3))
    form = {"widest": 0.42, "pointed": 0.3, "droop": rng.uniform(10, 50), "curl": rng.uniform(0, 40)}
    lean = rng.uniform(45, 65) + 3 * age
    return Leaf(azimuth, lean, length, 0.3 * length, color, form, 0.3 * length, 1.3, _STALK, sag=15)


def _pinnate(
    number: int, age: float, azimuth: float, vigour: float, color: np.ndarray, rng: np.random.Generator
) -> Leaf:
    grown, pairs = float(expansion(age, 4)), min(3, (number + 1) // 2)
    length = min(42 + 7 * number, 92) * vigour * grown * rng.uniform(0.9, 1.1)
    leaflets = [Leaflet()]
    for pair in range(pairs):
        for side in (1, -1):
            along = 1 - (0.25 + 0.55 * pair) / (0.4 + 0.55 * pairs) + rng.normal(0, 0.012)
            size = rng.uniform(0.7, 0.92) - 0.08 * pair
            leaflets.append(Leaflet(along, side * rng.uniform(62, 85), size, rng.uniform(0.08, 0.2)))
    form = {
        "widest": rng.uniform(0.36, 0.45),
        "pointed": rng.uniform(0.2, 0.5),
        "lobes": int(rng.integers(2, 4)),
        "lobe_depth": rng.uniform(0.25, 0.7),
        "droop": rng.uniform(20, 70),
        "twist": rng.normal(0, 15),
        "fold": rng.uniform(5, 25) + 40 * (1 - grown),
        "curl": rng.uniform(10, 60),
    }
    lean, width = 15 + rng.uniform(28, 48) * grown + age, length * rng.uniform(0.52, 0.72)
    stalk, diameter = length * (0.4 + 0.55 * pairs), 0.8 + length / 28
    sag = rng.uniform(20, 55) * grown
    return Leaf(azimuth, lean, length, width, color, form, stalk, diameter, _STALK, sag, 10, leaflets=leaflets)


def _add_truss(plant: Plant, node: Node, azimuth: float, age: float, rng: np.random.Generator) -> None:
    """Fruit hangs to the left and right of a stalk in turn, and the nearest to the stem ripens first."""
    count, final = int(rng.integers(2, 6)), rng.uniform(24, 48)
    axis = arc(node.surface(azimuth), azimuth, rng.uniform(25, 50), 45 + 0.65 * final * count, 55 + 6 * age)
    plant.add("stem", tube(axis, 2.6, _STALK))
    for order in range(count):
        fork = axis[round((len(axis) - 1) * (45 + 0.65 * final * (order + 1)) / (45 + 0.65 * final * count))]
        diameter = final * rng.uniform(0.85, 1.05) * float(expansion(age - 0.25 * order, 2.5, start=0.35))
        pedicel = arc(fork, azimuth + (-1) ** order * 90, 10, 0.65 * final, 70)
        frame = heading(azimuth + (-1) ** order * 90, rng.uniform(-85, -60))
        color = [np.interp(age - 0.4 * order, [1, 2, 2.6, 3.2], channel) for channel in _RIPENING.T]
        calyx = whorl(pedicel[-1] - frame[0], frame, 8 + 0.4 * diameter, _GREEN, cup=-10, pointed=True)
        plant.add("stem", tube(pedicel, 1.8, _STALK), calyx)
        plant.add("fruit", berry(pedicel[-1], frame, diameter * rng.uniform(0.8, 1.05), diameter, color))
