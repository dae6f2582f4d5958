"""A grown broad-leaved plant: shoots, with leaves, buds, flowers and fruit at their nodes."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from plantcept.simulate.anyplant.branching import Architecture, Axil
from plantcept.simulate.anyplant.foliage import BUD, UNEXPANDED, Foliage
from plantcept.simulate.anyplant.inflorescences import OPENING, Inflorescence
from plantcept.simulate.fruits import pod
from plantcept.simulate.growth import expansion
from plantcept.simulate.paths import heading
from plantcept.simulate.plant import Plant

MOST_BLADES = 300
_MOST_FLOWERS = 90  # with the fruit; no inflorescence begins on a plant with so many


@dataclass(frozen=True)
class Adult:
    """A species at one moment of its life."""

    architecture: Architecture
    foliage: Foliage
    length: float  # of a grown blade
    per_node: int = 1  # leaves
    dwindling: float = 0.8  # the size of leaves at the top of the plant, over that at its foot
    expanding: float = 2.5  # the nodes that appear while a leaf expands
    shed: float = 0.0  # the share of its height up to which leaves have fallen
    lost: float = 0.05  # the chance that any other leaf is missing
    stubs: float = 0.0  # the chance that a lost leaf has left its petiole
    inflorescence: Inflorescence | None = None
    bearing: float = 0.0  # the chance of an inflorescence in an axil
    terminal: bool = False  # whether each shoot ends in one
    maturity: tuple[float, float] = (1.0, OPENING)  # of flowers at the foot of the plant and at its top

    def grow(self, rng: np.random.Generator, plant: Plant | None = None) -> Plant:
        """A new plant, or `plant` with these shoots added."""
        plant = plant or Plant()
        blades = self.per_node * (2 * self.foliage.pairs + 1)
        most_nodes = min(self.architecture.most_nodes, MOST_BLADES // blades)
        axils = replace(self.architecture, most_nodes=most_nodes).grow(plant, rng)
        top = max(axil.node.position[2] for axil in axils)
        room = MOST_BLADES
        # In random order, so that a limit thins the whole plant.
        for index in rng.permutation(len(axils)):
            axil = axils[index]
            level = max(axil.node.position[2], 0) / top
            if level >= self.shed * rng.uniform(0.6, 1.4) and room >= blades:
                room -= blades
                self._add_leaves(plant, axil, level, rng)
            self._add_flowers_or_bud(plant, axil, level, rng)
        return plant

    def _add_leaves(self, plant: Plant, axil: Axil, level: float, rng: np.random.Generator) -> None:
        grown = float(expansion(axil.age, self.expanding, 0.15))
        size = self.length * grown * 0.85**axil.order * float(np.interp(level, [0, 0.3, 1], [0.8, 1, self.dwindling]))
        node = replace(axil.node, radius=0.5 * axil.node.radius)
        for place in range(self.per_node):
            length = size * rng.uniform(0.8, 1.2)
            stalk = min(length * rng.uniform(0.022, 0.05) * (1 + self.foliage.pairs) ** 0.4, 1.7 * axil.node.radius)
            leaf = self.foliage.leaf(axil.azimuth + 360 * place / self.per_node, length, grown, stalk, rng)
            leaf = replace(leaf, clearance=-0.1 * length)
            if rng.random() >= self.lost:
                leaf.add_to(plant, node, rng, blade_class=BUD if grown < UNEXPANDED else "leaf")
            elif leaf.stalk and rng.random() < self.stubs:
                stub = replace(
                    leaf,
                    stalk=leaf.stalk * rng.uniform(0.2, 1),
                    leaflets=leaf.leaflets[:1],
                    stalk_color=self.architecture.color,
                )
                plant.add("stem", stub.build(node, rng)[0][0])

    def _add_flowers_or_bud(self, plant: Plant, axil: Axil, level: float, rng: np.random.Generator) -> None:
        is_tip = axil.age <= 1
        if self.inflorescence and _has_room(plant, axil):
            maturity = float(np.interp(level, [0, 1], self.maturity)) + rng.normal(0, 0.12)
            if is_tip and self.terminal:
                self.inflorescence.add(plant, axil.node.position, axil.azimuth, rng.uniform(70, 90), maturity, rng)
                return
            if level > 0.12 and rng.random() < self.bearing:
                azimuth = axil.azimuth + rng.normal(0, 70)
                self.inflorescence.add(plant, axil.node.position, azimuth, rng.uniform(25, 65), maturity, rng)
        if is_tip or rng.random() < 0.15:
            frame = heading(axil.azimuth, rng.uniform(65, 90) if is_tip else rng.uniform(30, 60))
            length = axil.node.radius * rng.uniform(3, 6)
            plant.add(BUD, pod(axil.node.position, frame, length, 0.4 * length, self.architecture.color))


def _has_room(plant: Plant, axil: Axil) -> bool:
    """Whether the plant can bear more flowers. The tip of the main stem always can."""
    is_top = axil.order == 0 and axil.age <= 1
    return is_top or sum(organ.class_name in ("fruit", "flower") for organ in plant.organs) < _MOST_FLOWERS
