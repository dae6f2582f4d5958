"""Whole leaves: a blade alone, a blade on a petiole, or leaflets along a rachis."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from plantcept.simulate.blades import blade
from plantcept.simulate.paths import arc, heading, point_along
from plantcept.simulate.plant import Part, Plant
from plantcept.simulate.shoots import Node
from plantcept.simulate.tubes import tube

_LIFTS = np.linspace(1, 0, 11)  # how much of its lean and droop a leaf keeps


class Leaflet(NamedTuple):
    """Where a blade sits on its leaf's stalk."""

    along: float = 1.0  # a fraction of the stalk's length
    spread: float = 0.0  # to the left of the stalk
    size: float = 1.0
    petiolule: float = 0.0  # its own stalk, as a fraction of its length


@dataclass(frozen=True)
class Leaf:
    """A leaf's size and pose. `length` and `width` are those of a blade of size 1."""

    azimuth: float
    lean: float  # from the vertical, where it leaves the stem
    length: float
    width: float
    color: ArrayLike
    form: Mapping[str, Any] = field(default_factory=dict)  # the keywords of `blade`
    stalk: float = 0.0  # the length of petiole and rachis together
    stalk_diameter: float = 2.0
    stalk_color: ArrayLike = (0.45, 0.6, 0.28)
    sag: float = 0.0  # how far the stalk turns down
    hang: float = 0.0  # how far each blade turns down from the stalk
    disorder: float = 8.0  # the standard deviation of each blade's turns
    leaflets: Sequence[Leaflet] = (Leaflet(),)
    clearance: float = 3.0  # above the soil
    stalk_oval: float = 1.0  # see `tube`
    shape: Callable[..., Part] = blade  # or a function like it, which takes the keywords in `form`

    def add_to(
        self,
        plant: Plant,
        node: Node,
        rng: np.random.Generator,
        *,
        stalk_class: str = "stem",
        blade_class: str = "leaf",
    ) -> None:
        """Add the stalk as one organ and each blade as another."""
        stalks, blades = self.build(node, rng)
        if stalks:
            plant.add(stalk_class, *stalks)
        for part in blades:
            plant.add(blade_class, part)

    def build(self, node: Node, rng: np.random.Generator) -> tuple[list[Part], list[Part]]:
        """The stalks, petiole first, and the blades. A leaf that would reach the soil is raised clear of it."""
        turns = rng.normal(0, self.disorder, (len(self.leaflets), 4))
        for kept in _LIFTS:
            stalks, blades = self._posed(node, turns, kept)
            if min(part.mesh.vertices[:, 2].min() for part in stalks + blades) > self.clearance:
                break
        return stalks, blades

    def _posed(self, node: Node, turns: np.ndarray, kept: float) -> tuple[list[Part], list[Part]]:
        elevation, sag = 90 - self.lean * kept, self.sag * kept
        path = arc(node.surface(self.azimuth), self.azimuth, elevation, self.stalk, sag)
        stalks, blades = [], []
        attachment = {
            "attachment_height": float(node.position[2]),
            "attachment_azimuth": self.azimuth % 360,
            "petiole_length": self.stalk * min(leaflet.along for leaflet in self.leaflets),
            **({} if node.distance is None else {"node_distance": float(node.distance)}),
        }
        if self.stalk:
            diameters = self.stalk_diameter * np.linspace(1.15, 0.7, len(path))
            petiole = tube(path, diameters, self.stalk_color, self.stalk_oval)
            traits = {"length": petiole.traits["length"], "angle": node.angle(path[-1] - path[0])}
            stalks.append(Part(petiole.mesh, traits))
        for leaflet, (yaw, pitch, roll, bend) in zip(self.leaflets, turns, strict=True):
            base = point_along(path, leaflet.along)
            frame = heading(leaflet.spread + yaw, pitch - self.hang * kept, 1.5 * roll)
            frame = frame @ heading(self.azimuth, elevation - sag * leaflet.along)
            length, width = self.length * leaflet.size, self.width * leaflet.size
            if leaflet.petiolule:
                ends = np.array([base, base + leaflet.petiolule * length * frame[0]])
                stalks.append(tube(ends, 0.55 * self.stalk_diameter, self.stalk_color))
                base = ends[1]
            form = {**self.form, "droop": (self.form.get("droop", 0) + bend) * kept}
            part = self.shape(base, frame, length, width, self.color, **form)
            chord = heading(part.traits["azimuth"], part.traits["inclination"])[0]
            place = {"angle": node.angle(chord), **attachment}
            if node.distance is not None:
                place["base_angle"] = node.angle(heading(0, -part.traits["base_droop"])[0] @ frame)
            blades.append(Part(part.mesh, {**part.traits, **place}))
        return stalks, blades
