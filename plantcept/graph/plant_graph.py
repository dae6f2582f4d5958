"""The types of the graph. Its lengths are those of the points that it was built from, with +z up."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from plantcept.ops.geometry.columns import norms
from plantcept.shapes.curve import Curve, principal_axes, unit


@dataclass(frozen=True, eq=False)
class Part:
    """One labelled blade, fruit or flower. A blade has a `midrib`, from base to tip, if one could be fitted."""

    kind: str
    id: int
    points: np.ndarray
    midrib: Curve | None = None

    @cached_property
    def centre(self) -> np.ndarray:
        return self.points.mean(axis=0)

    @property
    def base(self) -> np.ndarray:
        return self.midrib.points[0] if self.midrib else self.centre

    @cached_property
    def size(self) -> float:
        """About its length."""
        return float(np.sqrt(14 * ((self.points - self.centre) ** 2).sum(axis=1).mean())) + 1e-300

    @cached_property
    def axes(self) -> np.ndarray:
        return principal_axes(self.points)


@dataclass(eq=False)
class Axis:
    """The main stem, a branch or tiller, or the stalk of a leaf, fruit or flower.

    kind     stem, branch, petiole (with the rachis of a compound leaf) or peduncle.
    curve    Its centre line, from where it leaves its parent.
    radii    At each point of the curve.
    is_seen  At each point of the curve. Where it is not, the curve bridges a gap.
    rows     Which of the graph's stalk points are its own.
    borne    What is attached to it, from the base up.
    """

    kind: str
    curve: Curve
    radii: np.ndarray
    is_seen: np.ndarray
    rows: np.ndarray
    borne: list[Lateral] = field(default_factory=list)

    @property
    def scale(self) -> float:
        """The geometric mean of its radius and length, which is about the length of an internode."""
        return float(np.sqrt(np.median(self.radii) * self.curve.length))

    def radius(self, place: np.ndarray | float) -> np.ndarray:
        return np.interp(place, self.curve.places, self.radii)

    def direction(self, place: float) -> np.ndarray:
        """Of the stretch about `place` that a protractor would lie along. It is moved inwards at the ends."""
        half = min(8 * float(np.median(self.radii)), self.curve.length / 2)
        start, stop = self.curve.at(np.clip(place, half, self.curve.length - half) + np.array([-half, half]))
        return unit(stop - start)


@dataclass(eq=False)
class Lateral:
    """A leaf, fruit, flower or branch, and where it is attached.

    id        A simple leaf, fruit or flower has that of its part, and a compound leaf one that no part has.
    place     How far along the parent it is attached.
    position  Where it leaves the parent.
    heading   The unit vector in which it faces, along its stalk or else towards its outermost part.
    axis      The branch itself, or the organ's stalk if it has one.
    parts     Its blades, the terminal one first, or its one fruit or flower.
    node      Counts the parent's nodes from 0. Opposite leaves share one, as do a leaf and the branch in its axil.
    """

    kind: str
    id: int
    parent: Axis
    place: float
    position: np.ndarray
    heading: np.ndarray
    axis: Axis | None = None
    parts: list[Part] = field(default_factory=list)
    node: int = 0

    @property
    def reach(self) -> float:
        """How far from its parent it ends."""
        ends = [part.centre for part in self.parts] if self.parts or self.axis is None else self.axis.curve.points
        return float(norms(np.array(ends) - self.position).max())


@dataclass(frozen=True, eq=False)
class PlantGraph:
    """One plant as a botanist sees it.

    stem        The root of the tree. A rosette's is as short as its crown, or a point if the scan shows none.
    stalks      The points of stems, branches and petioles.
    is_rosette  Its leaves spring from the foot, so their places on the stem say little.
    """

    stem: Axis
    stalks: np.ndarray
    is_rosette: bool

    @property
    def laterals(self) -> list[Lateral]:
        """Those of the main stem from the base up, and then those of each branch in the same way."""
        laterals = list(self.stem.borne)
        for lateral in laterals:  # which grows meanwhile
            laterals += lateral.axis.borne if lateral.axis else ()
        return laterals

    @property
    def axes(self) -> list[Axis]:
        return [self.stem, *(lateral.axis for lateral in self.laterals if lateral.axis)]

    def of_kind(self, kind: str) -> list[Lateral]:
        return [lateral for lateral in self.laterals if lateral.kind == kind]

    def bearer(self, lateral: Lateral) -> Lateral | None:
        """The branch or truss that it grows on, or None if it is on the main stem."""
        return self._by_axis.get(lateral.parent)

    def on_stem(self, lateral: Lateral) -> Lateral:
        """Itself, or the branch of the main stem that carries it."""
        while bearer := self.bearer(lateral):
            lateral = bearer
        return lateral

    @cached_property
    def _by_axis(self) -> dict[Axis, Lateral]:
        return {lateral.axis: lateral for lateral in self.laterals if lateral.axis}
