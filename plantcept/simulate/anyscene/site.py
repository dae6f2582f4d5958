"""What clutter needs to know of a plant, simulated or real."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from plantcept.simulate.mesh import Mesh, lengths
from plantcept.simulate.paths import heading

Things = list[tuple[str, Mesh]]  # each with the name of its class

_AXIS_STEPS = 12


@dataclass(frozen=True, eq=False)
class Site:
    """Some points of an upright plant and of its stems, and its `foot`, where it leaves the soil at z = 0."""

    coord: np.ndarray
    stem: np.ndarray
    foot: np.ndarray

    @cached_property
    def reach(self) -> np.ndarray:
        """Each point's distance from the vertical through the foot."""
        return lengths(self.coord[:, :2] - self.foot[:2])

    @cached_property
    def width(self) -> float:
        return 2 * float(np.percentile(self.reach, 95))

    @cached_property
    def size(self) -> float:
        return max(float(np.ptp(self.coord[:, 2])), self.width)

    @property
    def height(self) -> float:
        """Above the soil. Even the flattest rosette has some."""
        return max(float(self.coord[:, 2].max()), 0.1 * self.size)

    @property
    def room(self) -> float:
        """How far apart such plants stand if they just touch. Slender ones are given more."""
        return max(self.width, 0.3 * self.size)

    @cached_property
    def axis(self) -> np.ndarray:
        """A path from the foot up the main stem, as far as that can be followed."""
        path, step = [self.foot], self.height / _AXIS_STEPS
        for level in step * np.arange(1, _AXIS_STEPS):
            layer = self.stem[np.abs(self.stem[:, 2] - level) < step / 2]
            distance = lengths(layer[:, :2] - path[-1][:2])
            if not len(layer) or distance.min() > 1.5 * step:
                break
            middle = layer[distance <= distance.min() + 0.3 * step].mean(axis=0)
            path.append(np.array([*middle[:2], level]))
        return np.array(path if len(path) > 1 else [self.foot, self.foot + np.array([0, 0, step])])

    @cached_property
    def stem_radius(self) -> float:
        """Near the foot, within the bounds of what is usual."""
        lowest = self.stem[np.argsort(self.stem[:, 2])[:20], :2]
        radius = np.median(lengths(lowest - lowest.mean(axis=0))) if len(lowest) else 0
        return float(np.clip(radius, 0.002 * self.size, 0.025 * self.size))


def towards(azimuth: float) -> np.ndarray:
    """The level direction at this azimuth."""
    return heading(azimuth, 0)[0]


def moved(mesh: Mesh, origin: np.ndarray, azimuth: float = 0.0) -> Mesh:
    """Turned about the vertical, and then moved to `origin`."""
    return mesh.placed(origin, heading(azimuth, 0))
