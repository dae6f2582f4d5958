"""What tracking keeps of a scan: a few numbers for each organ, read from the plant's graph."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from scipy.special import expit

from plantcept.graph.plant_graph import Part, PlantGraph
from plantcept.labels.kinds import STALKS
from plantcept.ops.geometry.columns import norms
from plantcept.ops.kdtree import KDTree
from plantcept.shapes.curve import unit
from plantcept.traits import Organ, Specimen
from plantcept.up import up_from_organs

_FEWEST_POINTS = 4

OrganKey = tuple[str, int]  # the table's `organ` and `organ_id`
Tracks = dict[str, np.ndarray]  # of one scan: for each kind, a number for each row of its `Organs`


@dataclass(frozen=True)
class Organs:
    """The blades of a scan, or its fruit or flowers, from the lowest up. Up is +z, and the plant's foot the origin."""

    id: np.ndarray
    order: np.ndarray  # of what bears it, among all that the main stem bears
    place: np.ndarray  # how far along the main stem that is attached
    node: np.ndarray  # the main stem's point there
    is_side: np.ndarray  # a leaflet, but not the terminal one
    base: np.ndarray  # where the blade itself begins
    centre: np.ndarray
    area: np.ndarray
    length: np.ndarray  # along the midrib
    extent: np.ndarray  # the root mean square distance of its points from their centre
    shape: np.ndarray  # N x 4: girth, roll, bend and taper

    def __len__(self) -> int:
        return len(self.id)

    def __getitem__(self, rows: np.ndarray) -> Organs:
        return Organs(*(getattr(self, each.name)[rows] for each in fields(self)))

    @cached_property
    def size(self) -> np.ndarray:
        """The logarithm of a length, which for an oval is the square root of its area."""
        return np.log(self.extent) / 2 + np.log(self.area) / 4 + 0.45

    @cached_property
    def slenderness(self) -> np.ndarray:
        """About -0.3 for a round blade, and 0.5 for that of a grass."""
        return np.log(self.extent) - np.log(self.area) / 2 + 0.6

    @cached_property
    def typical_size(self) -> float:
        return float(np.sqrt(np.exp(2 * self.size).mean()))

    @cached_property
    def smallness(self) -> np.ndarray:
        return np.minimum(self.size.max() - self.size, 3)

    @cached_property
    def weight(self) -> np.ndarray:
        """1, but less for a bud or a scrap, which the next scan may miss."""
        return expit((1.8 - self.smallness) / 0.3)

    @cached_property
    def heading(self) -> np.ndarray:
        return unit(self.centre - self.node)

    @cached_property
    def crown(self) -> np.ndarray:
        """The middle of the bases. Unlike the foot, it stays where it is however much of the stem a scan shows."""
        return self.weight @ self.base / self.weight.sum()

    @cached_property
    def crown_radius(self) -> float:
        return float(np.sqrt(self.weight @ norms(self.base - self.crown) ** 2 / self.weight.sum()))

    @cached_property
    def ranks(self) -> np.ndarray:
        """N x 2: how many are below each, by node and by the height of its base. Those near it count by half."""
        return (self._above * self.weight).sum(axis=2).T

    @cached_property
    def ranks_from_top(self) -> np.ndarray:
        return (self._above * self.weight[:, None]).sum(axis=1).T

    @cached_property
    def youth(self) -> np.ndarray:
        """From 0 to 1, since a shoot grows at its top."""
        return (self.ranks.sum(axis=1) + 0.5) / ((self.ranks + self.ranks_from_top).sum(axis=1) + 1)

    @cached_property
    def _above(self) -> np.ndarray:
        """2 x N x N: how surely one is above another."""
        order, place, height = (each[:, None] - each for each in (self.order, self.place, self.base[:, 2]))
        by_node = (np.heaviside(order, 0.5) + expit(place / (0.1 * self.typical_size))) / 2
        return np.array([by_node, expit(height / (0.15 * self.typical_size))]) * (1 - np.eye(len(self)))


@dataclass(frozen=True)
class Shoot:
    """One scan of a plant.

    organs     By kind. Those of the kind "leaf" are blades.
    blades     The ids of those of each leaf, the terminal one first, and of those that each branch bears itself.
    on_stem    The ids of the leaves of the main stem.
    up         In the scan's own frame.
    lean       The angle between that and the plant's own axis, in degrees.
    """

    organs: Mapping[str, Organs]
    blades: Mapping[OrganKey, Sequence[int]]
    on_stem: Sequence[int]
    up: np.ndarray
    lean: float


def describe_shoot(plant: Specimen, standing: Specimen | None = None) -> Shoot:
    """If it lies, the same plant `standing` shows its organs as the other scans do."""
    graph, plant, organs = plant.graph, standing or plant, {}
    for kind in sorted(plant.kinds):
        own = plant.blades if kind == "leaf" else plant.organs(kind)
        if own := [organ for organ in own if organ.id is not None and len(organ.points) >= _FEWEST_POINTS]:
            described = Organs(*map(np.array, zip(*map(_described, own), strict=True)))
            organs[kind] = described[np.lexsort((-described.area, described.order))]
    axis = up_from_organs(plant.points(*STALKS), plant.points("leaf"), np.empty((0, 3)), degrees=0)
    on_stem = [leaf.id for leaf in graph.stem.borne if leaf.kind == "leaf"]
    return Shoot(organs, _blades(graph), on_stem, plant.up, float(np.degrees(np.arccos(np.clip(axis[2], -1, 1)))))


def _blades(graph: PlantGraph) -> dict[OrganKey, list[int]]:
    blades = {("leaf", leaf.id): [part.id for part in leaf.parts] for leaf in graph.of_kind("leaf")}
    for leaf in graph.of_kind("leaf"):
        if (bearer := graph.bearer(leaf)) and bearer.kind == "branch":
            blades.setdefault(("branch", bearer.id), []).extend(part.id for part in leaf.parts)
    return blades


def _described(organ: Organ) -> tuple:
    """A row of `Organs`. An organ that the graph lacks, such as a numbered petiole, goes by the nearest in it."""
    graph, foot = organ.plant.graph, organ.plant.foot
    part = Part(organ.kind, organ.id or 0, organ.points)
    if lateral := organ.plant.laterals.get((organ.kind, organ.id)):
        part = next(each for each in lateral.parts if each.id == organ.id)
    else:
        lateral = min(graph.laterals, key=lambda each: norms(organ.points - each.position).min(), default=None)
    order, place, base = 0, 0.0, foot
    if lateral:
        bearer = graph.on_stem(lateral)
        order, place, base = graph.stem.borne.index(bearer), bearer.place, lateral.position
    base, length = (part.midrib.points[0], part.midrib.length) if part.midrib else (base, part.size)
    offsets = part.points - part.centre
    extent = np.sqrt((offsets**2).sum(axis=1).mean())
    is_side = bool(lateral and part in lateral.parts[1:])
    where = graph.stem.curve.at(np.array(place)) - foot, is_side, base - foot, part.centre - foot
    shape = _shape(offsets / extent, unit(part.centre - base))
    return organ.id, order, place, *where, _area(part.points), max(length, extent), extent, shape


def _area(points: np.ndarray) -> float:
    """From the radius of a disc that holds a fixed share of the points, which bending and density hardly change."""
    neighbours = min(max(len(points) // 50, 6), len(points) - 1)
    radius = KDTree(points).nearest(points[:300], neighbours + 1)[0][:, -1]
    return float(np.pi * np.median(radius) ** 2 * len(points) / neighbours)


def _shape(offsets: np.ndarray, forwards: np.ndarray) -> np.ndarray:
    """Moments about the line from base to centre. Roll and bend have a side, which tells two cotyledons apart."""
    leftwards = unit(np.cross([0, 0, 1], forwards))
    along, left, up = np.array([forwards, leftwards, np.cross(forwards, leftwards)]) @ offsets.T
    girth = (left**2 + up**2).mean()
    roll = 2 * (left * up).mean() / (girth + 1e-9)
    return np.array([np.log(girth + 0.01) / 2, roll, (along**2 * left).mean(), (along**3).mean()])
