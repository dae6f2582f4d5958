"""A plant as it truly is: organs, their surfaces and their traits."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from plantcept.simulate.mesh import Mesh


@dataclass(frozen=True)
class Part:
    """One shape, such as a blade or a calyx, with its traits in mm, mm2, mm3 and degrees."""

    mesh: Mesh
    traits: Mapping[str, float]


@dataclass(frozen=True)
class Organ:
    """The parts that share one label. In a scan, `id` is the instance of a counted organ."""

    class_name: str
    id: int
    parts: tuple[Part, ...]
    traits: Mapping[str, float]


@dataclass
class Plant:
    """Organs that stand on soil at z = 0, around the origin."""

    organs: list[Organ] = field(default_factory=list)

    def add(self, class_name: str, main: Part, *others: Part, **traits: float) -> None:
        """Add an organ. It has the traits of its `main` part, except those given here."""
        self.organs.append(Organ(class_name, len(self.organs), (main, *others), {**main.traits, **traits}))

    @property
    def mesh(self) -> Mesh:
        """Every part of every organ, in order."""
        return Mesh.join([part.mesh for organ in self.organs for part in organ.parts])

    @property
    def height(self) -> float:
        """From the soil to the highest point."""
        return max(float(part.mesh.vertices[:, 2].max()) for organ in self.organs for part in organ.parts)
